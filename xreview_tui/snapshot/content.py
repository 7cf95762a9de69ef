"""The content of a project at one moment, and its digest."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from xreview_tui.core.text import path_text
from xreview_tui.snapshot.bulk import Signature
from xreview_tui.snapshot.git import SUBMODULE, Git, Tree
from xreview_tui.snapshot.policy import outputs_among

# Called with a phase, how much of it is done, and its total.
Progress = Callable[[str, int, int], None]

UNREADABLE = "you have no permission to read it"


def no_progress(phase: str, done: int, total: int) -> None:
    """Ignores a report of progress."""


class FileEntry(Struct, array_like=True, gc=False):
    mode: int
    oid: str  # as git would store it
    size: int = 0
    raw_oid: str = ""  # of the bytes on disk, which line-ending conversion makes differ
    signature: Signature | None = None  # None for what is read from git, not from the disk
    is_key: bool = False
    # Of a large file: a hash of what decided how git stores it, and the resulting mode and id.
    conversion: tuple[str, int, str] | None = None
    is_indexed: bool = False  # in xreview's own index


class Content(Struct, dict=True):
    """Once it is made, its `entries` stay as they are. `replace` makes one with others."""

    root: Path
    entries: dict[bytes, FileEntry]
    algorithm: str = "sha1"
    skipped: dict[bytes, str] = field(default_factory=dict)  # what git could not store, and why
    nested: dict[bytes, FileEntry] = field(default_factory=dict)  # the files inside submodules
    # What the search for secrets found while files were hashed, by their paths.
    scanned: dict[bytes, Any] = field(default_factory=dict)
    is_stored: bool = False  # it is a commit's or the index's
    object_folders: list[Path] = field(default_factory=list)  # of the submodules that are read

    def git(self) -> Git:
        """Returns a `Git` for this content, which can read its submodules' objects too."""
        quoted = (json.dumps(str(folder), ensure_ascii=False) for folder in self.object_folders)
        folders = os.pathsep.join(quoted)
        return Git(self.root, {"GIT_ALTERNATE_OBJECT_DIRECTORIES": folders} if folders else None)

    def digest(self) -> str:
        return self._digest

    @cached_property
    def _digest(self) -> str:
        rows = [b"%b\0%o %b\n" % (path, e.mode, e.oid.encode()) for path, e in self.entries.items()]
        return hashlib.sha256(b"".join(sorted(rows))).hexdigest()

    def tree(self) -> Tree:
        return {path: (entry.mode, entry.oid) for path, entry in self.entries.items()}


def within(path: bytes, folders: tuple[str, ...]) -> bool:
    """Whether the path is in one of the folders. No folders means everywhere."""
    if not folders or "." in folders:
        return True
    text = path_text(path)
    return any(text == folder or text.startswith(folder + "/") for folder in folders)


def touches(path: bytes, folders: tuple[str, ...]) -> bool:
    """Whether the path is in one of the folders, or is a submodule that contains one."""
    return within(path, folders) or any(f.startswith(path_text(path) + "/") for f in folders)


def without_outputs(tree: Tree, outputs: frozenset[bytes]) -> Tree:
    unwanted = outputs_among(tree) | (tree.keys() & outputs)
    return {path: item for path, item in tree.items() if path not in unwanted} if unwanted else tree


def stored_content(root: Path, tree: Tree, outputs: frozenset[bytes] = frozenset()) -> Content:
    """Returns the content of a commit or of the index, with the digest that it has on disk."""
    kept = without_outputs(tree, outputs)
    entries = {path: FileEntry(mode, oid, raw_oid=oid) for path, (mode, oid) in kept.items()}
    is_sha256 = any(len(entry.oid) == 64 for entry in entries.values())
    return Content(root, entries, "sha256" if is_sha256 else "sha1", is_stored=True)


def measure_stored(content: Content, absent: Collection[bytes] = ()) -> None:
    """Fills in the sizes of the files that will be read from git."""
    files = chain(content.entries.items(), content.nested.items())
    stored = [
        e for p, e in files if e.signature is None and e.mode != SUBMODULE and p not in absent
    ]
    if stored:
        for entry, size in zip(stored, content.git().sizes([e.oid for e in stored]), strict=True):
            entry.size = size


def read_stored(content: Content, entries: list[FileEntry], limit: int) -> Iterator[bytes | None]:
    return content.git().blobs([entry.oid for entry in entries], limit)
