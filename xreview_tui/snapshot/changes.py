"""What differs between two states of the project, read for xreview's own use.

Withheld files are included, since none of this reaches a reviewer.
"""

import os
import re
from collections.abc import Callable, Iterable
from hashlib import sha256

from msgspec import Struct

from xreview_tui.core.edits import Edits, line_edits, union, whole_file_edit
from xreview_tui.core.text import path_text
from xreview_tui.snapshot.bulk import blob_id
from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git, GitError, Tree

Item = tuple[int, str]  # a mode and an object id
Pair = tuple[bytes, Item | None, Item | None]  # a path, before and after

# Beyond these a file is known by its object id alone.
_MAX_FILES = 2000
_MAX_BYTES = 1_000_000
_MAX_SEARCHED = 50  # lines, in a whole commit

_POSITIONS = re.compile(r"(?m)^(?:index .*|similarity index .*|@@ [^@]* @@)")


class FileChange(Struct, frozen=True):
    path: bytes
    old: Item | None
    new: Item | None
    texts: tuple[bytes, bytes] | None  # None unless both sides are plain text, or absent


def differing(old: Tree, new: Tree) -> list[Pair]:
    paths = {path for path, _ in old.items() ^ new.items()}
    return [(path, old.get(path), new.get(path)) for path in sorted(paths)]


def commit_pairs(git: Git, commits: list[str], *filters: str) -> list[Pair]:
    """Returns each path that these commits changed, with both its versions. Merges are skipped."""
    feed = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--stdin", "--root", "-r", "-z", "--raw", "--no-renames", "--no-commit-id")
    fields = git.run("diff-tree", *options, *filters, feed=feed).split(b"\0") if commits else []
    pairs: list[Pair] = []
    for row, path in zip(fields[::2], fields[1::2], strict=False):
        words = row.removeprefix(b":").decode().split()
        old, new = ((int(words[side], 8), words[side + 2]) for side in (0, 1))
        pairs.append((path, old if old[0] else None, new if new[0] else None))
    return pairs


def _plain(data: bytes | None) -> bytes | None:
    """Returns the data if it is plain UTF-8 text, which a diff shows byte for byte, else None."""
    if data is None or b"\0" in data or data.count(b"\r") != data.count(b"\r\n"):
        return None
    return data if data.decode(errors="replace").encode() == data else None


def _on_disk(content: Content, path: bytes) -> bytes | None:
    """Reads a file as git would store it. None if that takes more than changing line ends."""
    entry = content.entries[path]
    try:
        name = os.fsencode(content.root) + b"/" + path
        with open(os.open(name, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            data = file.read(_MAX_BYTES + 1) or b""
    except OSError:
        return None  # It has gone since the survey, and its object id stands in.
    forms = (data, data.replace(b"\r\n", b"\n"))
    return next((form for form in forms if blob_id(form, content.algorithm) == entry.oid), None)


def read_changes(git: Git, pairs: list[Pair], content: Content | None = None) -> list[FileChange]:
    """Reads both sides of each changed file. `content` has the new side, if that is on disk."""
    read = [
        pair
        for pair in pairs[:_MAX_FILES]
        if all(item is None or item[0] in (FILE, EXECUTABLE) for item in pair[1:])
    ]
    data = {
        new[1]: _on_disk(content, path)
        for path, _, new in read
        if content and new and content.entries[path].signature
    }
    stored = list({item[1] for pair in read for item in pair[1:] if item} - data.keys())
    data |= zip(stored, git.blobs(stored, _MAX_BYTES), strict=True)
    texts = {}
    for pair in read:
        old, new = (_plain(data[item[1]]) if item else b"" for item in pair[1:])
        if old is not None and new is not None:
            texts[pair] = old, new
    return [FileChange(*pair, texts.get(pair)) for pair in pairs]


def edits_of(changes: Iterable[FileChange], is_secret: Callable[[bytes], bool]) -> Edits:
    """Returns a hash of each changed line, by file.

    A secret file is hashed whole, since a short secret could be guessed from its line's hash.
    """

    def edits(change: FileChange) -> frozenset[int]:
        lines = change.texts and not is_secret(change.path) and line_edits(*change.texts)
        return lines or whole_file_edit(change.new)

    return union({path_text(change.path): edits(change)} for change in changes)


def text_diff(changes: list[FileChange]) -> dict[str, str]:
    """Returns the unified diff of the changes that are plain text, by file."""
    from xreview_tui.snapshot.diff import unified

    old = [(c.path, c.old[0], c.texts[0]) for c in changes if c.texts and c.old]
    new = [(c.path, c.new[0], c.texts[1]) for c in changes if c.texts and c.new]
    return unified(old, new) if old or new else {}


def lines_not_in(git: Git, commit: str | None, lines: set[str]) -> set[str]:
    """Returns those of the longest of these stripped lines that no file of the commit has."""
    worded = (line for line in sorted(lines) if re.search(r"\w", line))
    wanted = set(sorted(worded, key=len)[-_MAX_SEARCHED:])
    if not (commit and wanted):
        return wanted
    plain = ("--no-line-number", "--no-column", "--no-color", "--no-recurse-submodules")
    feed = "".join(f"{line}\n" for line in wanted).encode()
    try:
        found = git.maybe("grep", "-hIF", *plain, "-f", "-", commit, "--", feed=feed) or b""
    except GitError:  # A partial clone lacks files. Taking each line for new lets no BLOCK slip.
        return wanted
    return wanted - {line.strip() for line in found.decode(errors="replace").split("\n")}


def change_id(changes: list[FileChange]) -> str:
    """Returns a hash of the diff and its context, which stays the same when only its lines move."""
    diff = {path: _POSITIONS.sub("@", section) for path, section in text_diff(changes).items()}
    exact = [(change.path, change.old, change.new) for change in changes if change.texts is None]
    return sha256(ascii((sorted(diff.items()), exact)).encode()).hexdigest()
