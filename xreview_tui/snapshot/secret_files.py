"""Following a withheld file to wherever it is moved or copied.

A file is a copy if it has a withheld file's very content, or if it is new in the change and largely
made of that file's lines. The withheld file may be in the snapshot, at the base, ignored by git,
deleted by a recent commit, or remembered from an earlier review.
"""

import os
import re
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress

from xreview_tui.core.secrets.memory import Origin, SecretMemory
from xreview_tui.snapshot.bulk import blob_id
from xreview_tui.snapshot.changes import commit_pairs
from xreview_tui.snapshot.content import Content, FileEntry, read_stored
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git, GitError, Tree
from xreview_tui.snapshot.policy import Policy, is_sample

_SMALLEST = 8  # An empty `.env` is no reason to withhold every empty file.
_MAX_READ, _MAX_BYTES = 300, 300_000
_RECENT_COMMITS = 100
_SHARED = rb"\A#|\{\{|[:{\[]\Z"


def _lines(data: bytes) -> set[bytes]:
    """Returns a file's distinctive lines. Unrelated files share comments and headings."""
    lines = (line.strip().removeprefix(b"export ") for line in data.splitlines())
    return {line for line in lines if len(line) >= _SMALLEST and not re.search(_SHARED, line)}


class SecretFiles:
    """The withheld files that a project has or had, and the copies of them that are found."""

    def __init__(self, content: Content, policy: Policy, memory: SecretMemory) -> None:
        self._content, self._policy, self._memory = content, policy, memory
        self.contents: dict[str, Origin] = {}
        self.texts: list[tuple[Origin, bytes]] = []
        self.copies: dict[bytes, Origin] = {}
        self.newest_commit = memory.newest_commit

    def add_present(self, files: dict[bytes, FileEntry], encrypted: Collection[bytes]) -> None:
        """Records the snapshot's own withheld files."""
        stored: dict[Origin, FileEntry] = {}
        for path, entry in files.items():
            origin = Origin(path, path in encrypted)
            if entry.mode not in (FILE, EXECUTABLE) or not self._counts(origin):
                continue
            if entry.size >= _SMALLEST:
                self.contents[entry.raw_oid] = origin
            if entry.signature:
                self._read_from_disk(origin)
            elif entry.size and len(stored) < _MAX_READ:
                stored[origin] = entry
        blobs = read_stored(self._content, list(stored.values()), _MAX_BYTES)
        self.texts += [(origin, blob) for origin, blob in zip(stored, blobs, strict=True) if blob]

    def add_from_disk(self, paths: Iterable[bytes]) -> None:
        for path in filter(self._policy.has_secrets, paths):
            self._read_from_disk(Origin(path))

    def add_earlier(self, tree: Tree) -> None:
        """Records the secret files that a commit has."""
        wanted = {
            path: oid
            for path, (mode, oid) in tree.items()
            if mode in (FILE, EXECUTABLE) and self._policy.has_secrets(path)
        }
        git = self._content.git()
        absent = git.missing(wanted.values())  # from a partial clone
        read = [path for path, oid in wanted.items() if oid not in absent][:_MAX_READ]
        blobs = dict(zip(read, git.blobs([wanted[path] for path in read], _MAX_BYTES), strict=True))
        for path, oid in wanted.items():
            self._add(Origin(path), oid, blobs.get(path))

    def add_deleted_lately(self) -> None:
        """Records the secret files that recent commits deleted, since they may have been moved."""
        git = Git(self._content.root)
        # A project may have no commit yet, and a partial clone no old trees.
        with suppress(GitError):
            recent = git.run("rev-list", f"--max-count={_RECENT_COMMITS}", "HEAD", "--").decode()
            if commits := recent.partition(self.newest_commit or "?")[0].split():
                pairs = commit_pairs(git, commits, "--diff-filter=D")
                self.add_earlier({path: old for path, old, _ in pairs if old})
                self.newest_commit = commits[0]

    def _read_from_disk(self, origin: Origin) -> None:
        if len(self.texts) >= _MAX_READ:
            return
        name = os.fsencode(self._content.root) + b"/" + origin.path
        # What its user cannot read, or what has gone, nobody has just copied.
        with suppress(OSError):
            status = os.stat(name)
            if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_BYTES:
                with open(name, "rb") as file:
                    data = file.read(_MAX_BYTES)
                self._add(origin, blob_id(data, self._content.algorithm), data)

    def _add(self, origin: Origin, oid: str, data: bytes | None) -> None:
        """Records one secret file. Without `data` it is known by its id alone, and not by lines."""
        if oid != blob_id(b"", self._content.algorithm) and (
            data is None or len(data) >= _SMALLEST
        ):
            self.contents[oid] = origin
        if data:
            self.texts.append((origin, data))

    def _counts(self, origin: Origin) -> bool:
        """Whether a remembered file is still secret under the present settings."""
        if origin.is_encrypted:
            return not self._policy.allows(origin.path)
        return self._policy.has_secrets(origin.path)

    def origin_of(self, path: bytes, oid: str) -> Origin | None:
        """The withheld file of which this one is a copy, by its content or by its path.

        A sample is passed over, since it is usually `.env` that was copied from it.
        """
        origin = self._memory.copies.get(path)
        if origin is None and not is_sample(path):
            origin = self.contents.get(oid) or self._memory.contents.get(oid)
        if origin is None or origin.path == path or self._policy.allows(path):
            return None
        return origin if self._counts(origin) else None

    def find_identical(self, files: dict[bytes, FileEntry]) -> None:
        ids, paths = {*self.contents, *self._memory.contents}, self._memory.copies
        for path, entry in files.items() if ids or paths else ():
            oid = entry.raw_oid if entry.raw_oid in ids else entry.oid
            if (oid in ids or path in paths) and (origin := self.origin_of(path, oid)):
                self.copies[path] = origin

    def find_alike(self, added: Iterable[tuple[bytes, bytes]]) -> None:
        originals = [(origin, lines) for origin, data in self.texts if (lines := _lines(data))]
        for path, data in added:
            if path in self.copies or len(data) > 2 * _MAX_BYTES or self._policy.allows(path):
                continue
            lines = _lines(data)
            for origin, theirs in originals:
                shared = len(lines & theirs)
                if origin.path != path and shared >= max(len(lines) / 2, len(theirs) * 2 / 3):
                    self.copies[path] = origin
