"""Reading the working tree as git would store it, without trusting git's own shortcuts.

Git calls a file clean on `assume-unchanged`, or on timestamps a second wide. Here a file is hashed
again unless its size, mtime, ctime and inode are all as they were when it was last hashed.
"""

import os
import shlex
import stat
import time
from pathlib import Path

import msgspec

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder
from xreview_tui.config.roots import has_git
from xreview_tui.core.errors import XreviewError, over_limit_error
from xreview_tui.core.languages import syntax_of
from xreview_tui.core.settings import Limits
from xreview_tui.core.text import path_text, quoted
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import (
    UNREADABLE,
    Content,
    FileEntry,
    Progress,
    no_progress,
    touches,
)
from xreview_tui.snapshot.conversion import convert_as_git_would
from xreview_tui.snapshot.git import EXECUTABLE, FILE, LINK, SUBMODULE, Git, Tree
from xreview_tui.snapshot.policy import BUILD_FOLDERS, is_output, outputs_among
from xreview_tui.snapshot.repository import common_dir
from xreview_tui.system import FINDER_FILE

_Known = dict[bytes, FileEntry]  # as on disk, before any conversion
_CACHE_FORMAT = b"3"
_TRIES = 3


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
    find_others = git.find_untracked() if git else lambda: (_walk(root, limits, skipped), [])
    try:  # Git looks for those while the tracked files are looked at here.
        index, sparse = git.index() if git else ({}, set())
        content = Content(root, {}, _algorithm(git, index), skipped)
        if only:
            index = {path: item for path, item in index.items() if touches(path, only)}
        reader = _Reader(content, _load(cache), outputs)
        _check_count(len(index), limits)
        reader.look_at([*index])
    finally:
        untracked, unreadable = find_others()
    skipped |= dict.fromkeys(unreadable, UNREADABLE)
    others = [
        path.rstrip(b"/")
        for path in untracked
        if touches(path, only) and path.rpartition(b"/")[2] != FINDER_FILE
    ]
    _check_count(len(index) + len(others), limits)
    reader.look_at(others)
    reader.hash_unknown(limits, progress, scan)
    _require_tracked_readable(skipped, index)
    for path in reader.folders:
        _add_repository(content, path, index.get(path), limits)
    for path in sparse - outputs:
        if path in index and path not in content.entries and not is_output(path):
            content.entries[path] = FileEntry(*index[path], raw_oid=index[path][1])
    if git:
        reader.learned |= convert_as_git_would(git, content, index, nested)
    if cache and reader.learned:
        _save(
            cache, {p: known for p, known in reader.known.items() if only or p in content.entries}
        )
    return content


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


def _load(cache: Path | None) -> _Known:
    try:
        data = cache.read_bytes() if cache else b""
        return msgspec.msgpack.decode(data[1:], type=_Known) if data[:1] == _CACHE_FORMAT else {}
    except (OSError, msgspec.DecodeError):
        return {}  # Without the cache every file is hashed, which is only slower.


def _save(cache: Path, known: _Known) -> None:
    try:
        make_private_folder(cache.parent)
        write_atomically(cache, _CACHE_FORMAT + msgspec.msgpack.encode(known))
    except OSError:
        return  # `check` must work from a read-only home; the next call hashes again.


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

    def __init__(self, content: Content, known: _Known, outputs: frozenset[bytes]) -> None:
        self.content, self.known, self.outputs = content, known, outputs
        self.top = os.fsencode(content.root) + b"/"
        self.folders: list[bytes] = []
        self.unknown: list[bytes] = []
        self.learned = False
        self._real_folders = {b"": True}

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
                signature = bulk.signature(status)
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
