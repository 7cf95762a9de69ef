"""Reading the working tree as git would store it, without trusting git's own shortcuts.

Git calls a file clean on `assume-unchanged`, or on timestamps a second wide. Here a file is hashed
again unless its size, mtime, ctime and inode are all as they were when it was last hashed.
In a large project git does that comparing for most files, through `own_index.py`.
"""

import os
import shlex
import stat
import time
from pathlib import Path

import msgspec

from xreview_tui.config.roots import has_git
from xreview_tui.core.errors import XreviewError, over_limit_error
from xreview_tui.core.languages import syntax_of
from xreview_tui.core.settings import Limits
from xreview_tui.core.text import path_text, quoted
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot import bulk, caches, own_index
from xreview_tui.snapshot.content import (
    UNREADABLE,
    Content,
    FileEntry,
    Progress,
    no_progress,
    touches,
)
from xreview_tui.snapshot.conversion import causes_of, convert_as_git_would, differing_from
from xreview_tui.snapshot.git import EXECUTABLE, FILE, LINK, SUBMODULE, Git, Tree
from xreview_tui.snapshot.last_digest import LastDigest, setup_of
from xreview_tui.snapshot.policy import BUILD_FOLDERS, is_output, outputs_among
from xreview_tui.snapshot.repository import common_dir
from xreview_tui.system import FINDER_FILE

_TRIES = 3
_UNINDEXED_SHARE = 50  # The own index is written anew once it lacks one file in so many.


class _Cache(msgspec.Struct):
    known: dict[bytes, FileEntry] = {}  # as on disk, before any conversion
    token: bytes = b""  # of the own index that goes with it


class FilesChanging(XreviewError):
    def __init__(self, paths: list[bytes]) -> None:
        super().__init__(
            "files_changing",
            f"Files kept changing while they were read: {short_list([*map(path_text, paths)])}.",
            "Stop whatever writes them, or have git ignore them, then try again.",
        )


def survey(
    root: Path,
    limits: Limits,
    cache: Path | None = None,
    outputs: frozenset[bytes] = frozenset(),
    progress: Progress = no_progress,
    only: tuple[str, ...] = (),
    nested: bool = False,
    scan: bool = False,
) -> Content:
    """Lists and hashes the working tree's files.

    `cache` remembers hashes between calls. `outputs` are left out, as is all outside `only`.

    With `scan`, each file that is read is also searched for secrets, which saves reading it again.
    """
    git = Git(root) if has_git(str(root)) else None
    skipped: dict[bytes, str] = {}
    began, setup = time.time_ns(), setup_of(root, outputs, limits)
    own = cache.with_suffix(".index") if git and cache and not only else None
    find_touched = own_index.find_touched(root, own) if own else list
    find_others = git.find_untracked() if git else lambda: (_walk(root, limits, skipped), [])
    try:  # Git looks at the files meanwhile.
        index, sparse = git.index() if git else ({}, set())
        stored = caches.load(cache, _Cache) or _Cache()
    finally:
        touched, (untracked, unreadable) = find_touched(), find_others()
    content = Content(root, {}, _algorithm(git, index), skipped)
    if only:
        index = {path: item for path, item in index.items() if touches(path, only)}
    reader, is_first = _Reader(content, stored.known, outputs), not stored.known
    if has_own_index := stored.token in touched:
        reader.take_untouched(touched)
    skipped |= dict.fromkeys(unreadable, UNREADABLE)
    others = [
        path.rstrip(b"/")
        for path in untracked
        if touches(path, only) and path.rpartition(b"/")[2] != FINDER_FILE
    ]
    _check_count(len(index) + len(others), limits)
    reader.look_at([*index, *others])
    reader.hash_unknown(limits, progress, scan)
    _require_tracked_readable(skipped, index)
    for path in reader.folders:
        _add_repository(content, path, index.get(path), limits)
    for path in sparse - outputs:
        if path in index and path not in content.entries and not is_output(path):
            content.entries[path] = FileEntry(*index[path], raw_oid=index[path][1])
    differing = differing_from(index, content) if git else []
    can_recur = has_own_index and not (skipped or reader.folders or reader.has_seen_change(began))
    causes = causes_of(git, differing, {}) if git and can_recur else {}
    if git:
        reader.learned |= convert_as_git_would(git, content, index, differing, nested)
    if own and not is_first and _renew_own_index(own, stored, content, has_own_index, began):
        reader.learned = True
    elif own and can_recur and bulk.has_settled((setup.users_index or (0, 0, 0))[2], began):
        last = LastDigest(content.digest(), setup, touched, untracked, reader.looked_at, causes)
        caches.save(own.with_suffix(".digest"), last)
    if cache and reader.learned:
        for path in () if only else stored.known.keys() - content.entries.keys():
            del stored.known[path]
        caches.save(cache, stored)
    return content


def _renew_own_index(
    path: Path, stored: _Cache, content: Content, is_there: bool, now: int
) -> bool:
    """Writes the own index if it would spare many looks. Returns whether it has."""
    if len(content.entries) < own_index.FROM_FILES:
        return False
    known, is_old = stored.known, own_index.is_old_enough
    lacking = sum(is_old(e, now) for e in known.values() if not (is_there and e.is_indexed))
    if lacking * _UNINDEXED_SHARE <= len(content.entries):
        return False
    for name, entry in known.items():
        present = content.entries.get(name)
        is_current = present is not None and present.signature == entry.signature
        entry.is_indexed = is_current and is_old(entry, now)
    stored.token = os.urandom(16).hex().encode()
    if files := {name: entry for name, entry in known.items() if entry.is_indexed}:
        caches.save(path, own_index.index_of(content.root, content.algorithm, files, stored.token))
    return True


def _require_tracked_readable(skipped: dict[bytes, str], index: Tree) -> None:
    """Raises if a tracked file cannot be read, since it would seem to be deleted."""
    for path in (path for path, why in skipped.items() if why == UNREADABLE):
        if path in index or any(name.startswith(path + b"/") for name in index):
            name = path_text(path)
            raise XreviewError(
                "unreadable",
                f"You have no permission to read {quoted(name)}, which git tracks.",
                f"Run `chmod -R u+rX {shlex.quote('./' + name)}`, or have its owner do so.",
            )


def _check_count(count: int, limits: Limits) -> None:
    if count > limits.snapshot_files:
        raise over_limit_error(
            "The number of files", count, "limits.snapshot_files", limits.snapshot_files
        )


def _algorithm(git: Git | None, index: Tree) -> str:
    if index:
        return "sha256" if len(next(iter(index.values()))[1]) == 64 else "sha1"
    return git.run("rev-parse", "--show-object-format").decode().strip() if git else "sha1"


def _walk(root: Path, limits: Limits, skipped: dict[bytes, str]) -> list[bytes]:
    top = os.fsencode(root) + b"/"
    paths: list[bytes] = []
    folders = [b""]
    while folders:
        folder = folders.pop()
        if folder and not os.access(top + folder, os.R_OK | os.X_OK):
            skipped[folder[:-1]] = UNREADABLE
            continue
        with os.scandir(top + folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if entry.name in (b".git", FINDER_FILE) or is_output(path):
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    paths.append(path)
                elif entry.name in BUILD_FOLDERS:
                    skipped[path] = "build or dependency folder"
                else:
                    folders.append(path + b"/")
        _check_count(len(paths), limits)
    return paths


class _Reader:
    """Turns paths into entries, and hashes only the files that the cache does not cover."""

    def __init__(
        self, content: Content, known: dict[bytes, FileEntry], outputs: frozenset[bytes]
    ) -> None:
        self.content, self.known, self.outputs = content, known, outputs
        self.top = os.fsencode(content.root) + b"/"
        self.folders: list[bytes] = []
        self.unknown: list[bytes] = []
        self.learned = False
        self.looked_at: dict[bytes, bulk.Signature | None] = {}  # None is a missing file
        self._untouched: dict[bytes, FileEntry] = {}
        self._real_folders = {b"": True}

    def take_untouched(self, touched: list[bytes]) -> None:
        """Takes git's word for each file in the own index but these."""
        self._untouched = {path: entry for path, entry in self.known.items() if entry.is_indexed}
        for path in (*touched, *self.outputs):
            self._untouched.pop(path, None)

    def has_seen_change(self, now: int) -> bool:
        """Whether a file was written so lately that another write might not show."""
        seen = filter(None, self.looked_at.values())
        return not all(bulk.has_settled(signature[2], now) for signature in seen)

    def _is_real(self, folder: bytes) -> bool:
        """Whether no link lies on the way to a folder. One could lead out of the project."""
        if (real := self._real_folders.get(folder)) is None:
            above = self._is_real(folder.rpartition(b"/")[0])
            real = self._real_folders[folder] = above and not os.path.islink(self.top + folder)
        return real

    def _wanted(self, paths: list[bytes]) -> list[bytes]:
        folders = {path.rpartition(b"/")[0] for path in paths}
        if linked := {folder for folder in folders if not self._is_real(folder)}:
            paths = [path for path in paths if path.rpartition(b"/")[0] not in linked]
        unwanted = outputs_among(paths) | self.outputs
        return [path for path in paths if path not in unwanted] if unwanted else paths

    def look_at(self, paths: list[bytes]) -> None:
        entries, known, lstat = self.content.entries, self.known.get, os.lstat
        if untouched := self._untouched:
            entries |= {path: untouched[path] for path in paths if path in untouched}
            paths = [path for path in paths if path not in untouched]
        self.looked_at |= dict.fromkeys(p for p in paths if p not in self.outputs)
        root = os.open(self.top, os.O_RDONLY)
        try:
            for path in self._wanted(paths):
                try:
                    status = lstat(path, dir_fd=root)
                except (FileNotFoundError, NotADirectoryError):
                    continue  # Deleted, and git has not been told yet.
                except PermissionError:
                    self.content.skipped[path] = UNREADABLE
                    continue
                signature = self.looked_at[path] = bulk.signature(status)
                if (entry := known(path)) is not None and entry.signature == signature:
                    entries[path] = entry
                else:
                    self._add(path, status.st_mode, signature)
        finally:
            os.close(root)

    def _add(self, path: bytes, mode: int, signature: bulk.Signature) -> None:
        if stat.S_ISREG(mode):
            mode = EXECUTABLE if mode & stat.S_IXUSR else FILE
            self.content.entries[path] = FileEntry(mode, "", signature[0], "", signature)
            self.unknown.append(path)
        elif stat.S_ISLNK(mode):
            oid = bulk.blob_id(os.readlink(self.top + path), self.content.algorithm)
            self.content.entries[path] = FileEntry(LINK, oid, signature[0], oid, signature)
        elif stat.S_ISDIR(mode):
            self.folders.append(path)
        else:
            self.content.skipped[path] = "device, socket or pipe"

    def hash_unknown(self, limits: Limits, progress: Progress, scan: bool) -> None:
        entries = self.content.entries
        size = sum(entry.size for entry in entries.values() if entry.size <= limits.file_bytes)
        if size > limits.snapshot_bytes:
            raise over_limit_error(
                "The size in bytes", size, "limits.snapshot_bytes", limits.snapshot_bytes
            )
        algorithm = self.content.algorithm
        work = "scan_jobs.hash_and_scan" if scan else "bulk.hash_file"
        for _ in range(_TRIES):
            paths, self.unknown = self.unknown, []
            began = time.time_ns()
            jobs: list[tuple[object, ...]] = [(self.top + path, algorithm) for path in paths]
            if scan:
                jobs = [(*job, syntax_of(path)) for job, path in zip(jobs, paths, strict=True)]
            results = bulk.run(work, jobs, lambda *count: progress("reading", *count))
            moving = []
            for path, result in zip(paths, results, strict=True):
                entry = entries[path]
                if result is None or result[2] != entry.signature:
                    del entries[path]
                    moving.append(path)
                    continue
                if not result[0]:
                    del entries[path]
                    self.content.skipped[path] = UNREADABLE
                    continue
                entry.oid = entry.raw_oid = result[0]
                entry.is_key = result[1]
                if scan and result[3] is not None:
                    self.content.scanned[path] = result[3]
                if bulk.has_settled(result[2][2], began):
                    self.known[path], self.learned = entry, True
            self.look_at(moving)
            if not self.unknown:
                return
        raise FilesChanging(self.unknown)


def _add_repository(
    content: Content, path: bytes, staged: tuple[int, str] | None, limits: Limits
) -> None:
    """Adds a submodule or nested repository: its commit, and anything uncommitted inside it."""
    folder = content.root / os.fsdecode(path)
    is_submodule = staged is not None and staged[0] == SUBMODULE
    if not has_git(str(folder)):
        if staged and is_submodule:
            content.entries[path] = FileEntry(*staged)
        return
    if not is_submodule and common_dir(folder) == common_dir(content.root):
        return  # Another worktree of this repository, with work of its own.
    git = Git(folder)
    head, inside = git.commit("HEAD"), survey(folder, limits, nested=True)
    is_clean = inside.tree() == {p: item for p, item in git.tree(head).items() if not is_output(p)}
    oid = head if head and is_clean else f"{head or 'unborn'}-dirty-{inside.digest()}"
    content.entries[path] = FileEntry(SUBMODULE, oid)
    if is_submodule:
        for name, entry in (inside.entries | inside.nested).items():
            if entry.signature is not None:
                content.nested[path + b"/" + name] = entry
