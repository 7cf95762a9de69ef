"""A copy of given content in a given place: making it, refreshing it, and proving it unchanged."""

import os
import stat
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path

import msgspec

from xreview_tui import system
from xreview_tui.config.files import write_atomically
from xreview_tui.core.text import path_text
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import FileEntry, Progress, read_stored
from xreview_tui.snapshot.git import EXECUTABLE, FILE, LINK
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.selection import Selection
from xreview_tui.snapshot.spelling import respelled
from xreview_tui.snapshot.survey import FilesChanging


class CopiedFile(msgspec.Struct, array_like=True, gc=False):
    mode: int
    oid: str
    signature: bulk.Signature


class Manifest(msgspec.Struct):
    algorithm: str
    copies: dict[bytes, CopiedFile]


def _scan(top: bytes) -> tuple[dict[bytes, bulk.Signature], set[bytes]]:
    """Returns the signature of everything under `top` that is not a folder, and the folders."""
    files: dict[bytes, bulk.Signature] = {}
    folders, pending = set(), [b""]
    while pending:
        folder = pending.pop()
        # By descriptor, each stat looks up one name and not a whole path.
        opened = os.open(top + folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for name in os.listdir(top + folder):
                status = os.lstat(name, dir_fd=opened)
                if stat.S_ISDIR(status.st_mode):
                    folders.add(folder + name)
                    pending.append(folder + name + b"/")
                else:
                    files[folder + name] = bulk.signature(status)
        finally:
            os.close(opened)
    return files, folders


def _folders_of(paths: Iterable[bytes], empty: tuple[bytes, ...]) -> set[bytes]:
    folders: set[bytes] = set()
    for folder in {*(path.rpartition(b"/")[0] for path in paths), *empty}:
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition(b"/")[0]
    return folders


def _is_intact(path: bytes, signature: bulk.Signature, copy: CopiedFile, algorithm: str) -> bool:
    # A file system with whole-second timestamps could hide a quick write.
    if signature == copy.signature and signature[2] % 1_000_000_000:
        return True
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return copy.mode == LINK and bulk.blob_id(os.readlink(path), algorithm) == copy.oid
    mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
    if (mode, status.st_size) != (copy.mode, copy.signature[0]):
        return False
    hashed = bulk.hash_file(path, algorithm)
    return hashed is not None and hashed[0] == copy.oid


class Copy:
    empty_folders: tuple[bytes, ...] = ()  # that it has beside its files

    def __init__(self, path: Path, manifest_path: Path) -> None:
        self.path = path
        self._top = os.fsencode(path) + b"/"
        self._manifest_path = manifest_path

    def manifest(self, expected_sha256: str | None = None) -> Manifest | None:
        """Reads the copy's manifest. None if it is missing, damaged, or not the expected one."""
        try:
            data = self._manifest_path.read_bytes()
            manifest = msgspec.msgpack.decode(data, type=Manifest)
        except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            return None
        return manifest if expected_sha256 in (None, sha256(data).hexdigest()) else None

    def differences(self, expected_sha256: str) -> list[str]:
        """Lists how the copy differs from what was frozen."""
        manifest = self.manifest(expected_sha256)
        if manifest is None or self.path.is_symlink():
            return ["the sandbox or its manifest is gone or altered"]
        try:
            files, folders = _scan(self._top)
            finders = {path for path in files if path.rpartition(b"/")[2] == system.FINDER_FILE}
            found = [
                f"changed {path_text(path)}"
                for path, signature in files.items()
                if (copy := manifest.copies.get(path))
                and path not in finders
                and not _is_intact(self._top + path, signature, copy, manifest.algorithm)
            ]
        except OSError as error:
            return [f"the workspace cannot be read ({error.strerror})"]
        added = (files.keys() - manifest.copies.keys() - finders) | (
            folders - _folders_of(manifest.copies, self.empty_folders)
        )
        found += [f"added {path_text(path)}" for path in added]
        found += [f"deleted {path_text(path)}" for path in manifest.copies.keys() - files.keys()]
        return sorted(found)

    def fill(
        self,
        selection: Selection,
        sources: dict[bytes, bytes],
        written: dict[bytes, bytes],
        hardlink: bool,
        progress: Progress,
        last: Callable[[dict[bytes, CopiedFile]], dict[bytes, bytes]] = lambda copied: {},
    ) -> str:
        """Makes the copy contain exactly these files, and returns the manifest's hash.

        Each name in `sources` gets that file of the selection, and each in `written` those bytes.
        `last` is given the copies of `sources`, and returns more files to write.
        """
        algorithm = selection.content.algorithm
        self._make_folder()
        if system.ignores_case(self.path):
            places = respelled([*sources, *written])
            sources = {places[name]: path for name, path in sources.items()}
            written = {places[name]: data for name, data in written.items()}
        files, replaced = selection.files, selection.masking.files | selection.links
        ids = {path: bulk.blob_id(data, algorithm) for path, data in replaced.items()}
        wanted = {name: (FILE, bulk.blob_id(data, algorithm)) for name, data in written.items()}
        for name, path in sources.items():
            entry = files[path]
            wanted[name] = entry.mode, ids.get(path, entry.raw_oid)
        copies = self._keep(wanted, algorithm)
        missing = {name: path for name, path in sources.items() if name not in copies}
        signatures = {
            n: self._write(n, data, FILE) for n, data in written.items() if n not in copies
        }
        signatures |= self._copy_missing(selection, missing, hardlink, progress)
        copies |= {
            name: CopiedFile(*wanted[name], signature) for name, signature in signatures.items()
        }
        for name, data in last({name: copies[name] for name in sources}).items():
            os.makedirs(os.path.dirname(self._top + name), exist_ok=True)
            signature = self._write(name, data, FILE)
            copies[name] = CopiedFile(FILE, bulk.blob_id(data, algorithm), signature)
        return self._save(Manifest(algorithm, copies))

    def fill_with(self, written: dict[bytes, bytes]) -> str:
        """Make the copy exactly these files, of no project. Return the manifest's hash."""
        self._make_folder()
        wanted = {name: (FILE, bulk.blob_id(data, "sha1")) for name, data in written.items()}
        copies = self._keep(wanted, "sha1")
        for name in written.keys() - copies.keys():
            copies[name] = CopiedFile(*wanted[name], self._write(name, written[name], FILE))
        return self._save(Manifest("sha1", copies))

    def _save(self, manifest: Manifest) -> str:
        data = msgspec.msgpack.encode(manifest)
        write_atomically(self._manifest_path, data)
        return sha256(data).hexdigest()

    def _make_folder(self) -> None:
        if self.path.is_symlink() or self.path.is_file():
            self.path.unlink()
        self.path.mkdir(exist_ok=True)

    def _keep(
        self, wanted: dict[bytes, tuple[int, str]], algorithm: str
    ) -> dict[bytes, CopiedFile]:
        """Deletes all but the files that are still right, makes the folders, and returns those
        files.
        """
        manifest = self.manifest()
        earlier = manifest.copies if manifest else {}
        files, folders = _scan(self._top)
        kept = {}
        for name, signature in files.items():
            copy = earlier.get(name)
            still_wanted = copy and wanted.get(name) == (copy.mode, copy.oid)
            if copy and still_wanted and _is_intact(self._top + name, signature, copy, algorithm):
                copy.signature = signature
                kept[name] = copy
            else:
                os.unlink(self._top + name)
        needed = _folders_of(wanted, self.empty_folders)
        for folder in sorted(folders - needed):
            remove(self.path / os.fsdecode(folder))
        for folder in sorted(needed - folders):
            os.mkdir(self._top + folder)
        return kept

    def _write(self, name: bytes, data: bytes, mode: int) -> bulk.Signature:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(self._top + name, flags, mode & 0o777), "wb") as file:
            file.write(data)
        return bulk.signature(os.lstat(self._top + name))

    def _copy_missing(
        self, selection: Selection, missing: dict[bytes, bytes], hardlink: bool, progress: Progress
    ) -> dict[bytes, bulk.Signature]:
        """Write, link or copy the missing files into the copy. Return their signatures."""
        root = os.fsencode(selection.content.root) + b"/"
        signatures: dict[bytes, bulk.Signature] = {}
        stored: dict[bytes, FileEntry] = {}
        on_disk: dict[bytes, FileEntry] = {}
        for name, path in missing.items():
            entry = selection.files[path]
            if path in selection.links:
                os.symlink(selection.links[path], self._top + name)
                signatures[name] = bulk.signature(os.lstat(self._top + name))
            elif path in selection.masking.files:
                signatures[name] = self._write(name, selection.masking.files[path], entry.mode)
            elif entry.signature is None:
                stored[name] = entry
            elif hardlink and (linked := self._link(root + path, name, entry)):
                signatures[name] = linked
            else:
                on_disk[name] = entry
        largest = max((entry.size for entry in stored.values()), default=0)
        blobs = read_stored(selection.content, list(stored.values()), largest)
        for (name, entry), blob in zip(stored.items(), blobs, strict=True):
            signatures[name] = self._write(name, blob or b"", entry.mode)
        jobs = [
            (root + missing[name], self._top + name, entry.signature, entry.mode & 0o777)
            for name, entry in on_disk.items()
        ]
        results = bulk.run("bulk.copy_file", jobs, lambda *count: progress("copying", *count))
        signatures |= dict(zip(on_disk, results, strict=True))
        if moving := [missing[name] for name, signature in signatures.items() if signature is None]:
            raise FilesChanging(moving)
        return signatures

    def _link(self, source: bytes, name: bytes, entry: FileEntry) -> bulk.Signature | None:
        """Hard-links a file into the copy. None if that is impossible or the file has changed."""
        try:
            if bulk.signature(os.lstat(source)) != entry.signature:
                return None
            os.link(source, self._top + name, follow_symlinks=False)
        except OSError:
            return None
        return bulk.signature(os.lstat(self._top + name))
