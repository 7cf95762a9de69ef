"""The reviewer's frozen copy, with what it needs to be searched and not obeyed."""

import os
import re
from functools import partial

import msgspec

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import decode
from xreview_tui.snapshot.bulk import blob_id
from xreview_tui.snapshot.changes import Item
from xreview_tui.snapshot.content import Content, Progress, no_progress
from xreview_tui.snapshot.copy import Copy
from xreview_tui.snapshot.copy_git import GitFolder
from xreview_tui.snapshot.git import SUBMODULE
from xreview_tui.snapshot.manifest import Manifest
from xreview_tui.snapshot.masks import Masking
from xreview_tui.snapshot.policy import MATERIAL, workspace_name, workspace_names
from xreview_tui.snapshot.selection import Selection

# A repository of its own stops both the parent's history and its ignore rules at the edge.
# .rgignore then lets a search find tracked files that the project's own .gitignore names.
_SEARCHABLE = {b".rgignore": b"!*\n/.git/\n/.xreview/\n"}
_SCAFFOLD = _SEARCHABLE | {b".git/HEAD": b"ref: refs/heads/main\n"}
# A reviewer's CLI would otherwise change the copy. `git status` renews the index unless that is
# locked, and OpenCode writes an id to .git/opencode unless that is a folder.
_UNWRITABLE = {b".git/index.lock": b"", b".git/opencode/keep": b""}


class Workspace(Copy):
    empty_folders = (b".git/objects", b".git/refs/heads")

    def freeze(
        self, selection: Selection, material: dict[str, bytes], hardlink: bool, progress: Progress
    ) -> str:
        """Fills the copy with the selection and the prepared material.

        Returns the manifest's hash.
        """
        written = _SEARCHABLE | _UNWRITABLE
        written |= {os.fsencode(name): data for name, data in material.items()}
        sources = workspace_names(selection.files)
        if len(sources) != len(selection.files) or sources.keys() & written.keys():
            raise XreviewError(
                "name_clash",
                "A file of the project has a name that the workspace needs for its own use.",
                "Rename the file that ends in .as-text, or the project's external/ folder.",
            )
        return self.fill(selection, sources, written, hardlink, progress, partial(_git, selection))

    def create(self, files: dict[str, str]) -> str:
        """Make a workspace of only these texts. Return the manifest's hash."""
        written = _SCAFFOLD | {name.encode(): text.encode() for name, text in files.items()}
        nothing = Selection(Content(self.path, {}), {}, {}, [], [], [], {}, Masking())
        return self.fill(nothing, {}, written, False, no_progress)

    def read(self, file: str) -> str | None:
        """Returns a file's text by its name in the project, or None if the copy lacks it."""
        try:
            name = _undone_escapes(file, self._top)
            name = name if name.startswith(f"{MATERIAL}/".encode()) else workspace_name(name)
            real = os.path.realpath(self._top + name)
            if not real.startswith(os.path.realpath(self._top) + b"/") or not os.path.isfile(real):
                return None
        except ValueError:  # A NUL in the name.
            return None
        with open(real, "rb") as source:
            return decode(source.read())


def _git(selection: Selection, manifest: Manifest, touched: set[bytes]) -> dict[bytes, bytes]:
    """Return the files with which git shows the selection's change, as it is masked."""
    algorithm, present = manifest.algorithm, manifest.copies
    new = {workspace_name(path): data for path, _, data in selection.new_versions}
    changed: dict[bytes, Item | None] = dict.fromkeys(new)
    old = [*selection.links.values()]
    for path, mode, data in selection.old_versions:
        if mode == SUBMODULE:
            continue
        name = workspace_name(path)
        # The diff is of LF where git converts line endings, and the copy has the CRLF of the disk.
        if name in present and b"\n" in (text := new.get(name, b"")) and b"\r" not in data:
            on_disk = blob_id(text.replace(b"\n", b"\r\n"), algorithm)
            if present[name].oid == on_disk:
                data = data.replace(b"\n", b"\r\n")
        changed[name] = mode, blob_id(data, algorithm)
        old.append(data)
    try:
        git = msgspec.msgpack.decode(manifest.git, type=GitFolder)
    except msgspec.DecodeError:  # There is none yet, so all of it is made.
        git = GitFolder()
    files = git.update(algorithm, present, changed, old, touched)
    manifest.git = msgspec.msgpack.encode(git)
    return files


def _undone_escapes(file: str, top: bytes) -> bytes:
    name = file.encode()
    if b"\\x" not in name or os.path.lexists(top + name):
        return name
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda found: bytes.fromhex(found[1].decode()), name)
