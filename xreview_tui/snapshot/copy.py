"""A copy of given content in a given place: making it, refreshing it, and proving it unchanged."""

import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

import msgspec

from xreview_tui import system
from xreview_tui.config.files import write_atomically
from xreview_tui.core.text import path_text
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.content import FileEntry, Progress, read_stored
from xreview_tui.snapshot.git import FILE
from xreview_tui.snapshot.manifest import CopiedFile, Manifest, folders_of
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.selection import Selection
from xreview_tui.snapshot.spelling import respelled
from xreview_tui.snapshot.survey import FilesChanging

# Given the manifest of the selection's files alone, and the names that may not be as in the last
# one, it returns more files to write.
LastFiles = Callable[[Manifest, set[bytes]], dict[bytes, bytes]]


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
            scan = manifest.scan(self._top)
            found = [
                f"{'changed' if path in manifest.copies else 'added'} {path_text(path)}"
                for path, signature in scan.files.items()
                if path.rpartition(b"/")[2] != system.FINDER_FILE
                and not manifest.is_intact(self._top, path, signature)
            ]
        except OSError as error:
            return [f"the workspace cannot be read ({error.strerror})"]
        added = scan.folders - folders_of(manifest.copies, self.empty_folders)
        found += [f"added {path_text(path)}" for path in added]
        found += [f"deleted {path_text(path)}" for path in scan.missing]
        return sorted(found)

    def fill(
        self,
        selection: Selection,
        sources: dict[bytes, bytes],
        written: dict[bytes, bytes],
        hardlink: bool,
        progress: Progress,
        last: LastFiles = lambda manifest, touched: {},
    ) -> str:
        """Makes the copy contain exactly these files, and returns the manifest's hash.

        Each name in `sources` gets that file of the selection, and each in `written` those bytes.
        """
        algorithm = selection.content.algorithm
        self._make_folder()
        if system.ignores_case(self.path):
            places = respelled([*sources, *written])
            sources = {places[name]: path for name, path in sources.items()}
            written = {places[name]: data for name, data in written.items()}
        manifest = self.manifest()
        if manifest is None or manifest.algorithm != algorithm:
            manifest = Manifest(algorithm)
        touched, folders = self._drop_altered(manifest)
        files, replaced = selection.files, selection.masking.files | selection.links
        ids = {path: bulk.blob_id(data, algorithm) for path, data in replaced.items()}
        wanted = {name: (FILE, bulk.blob_id(data, algorithm)) for name, data in written.items()}
        copies, missing = manifest.copies, {}
        own = {}  # the copies that are not of the selection's files
        for name, path in sources.items():
            entry, copy = files[path], copies.get(name)
            if not copy or copy.mode != entry.mode or copy.oid != ids.get(path, entry.raw_oid):
                missing[name] = path
        for name in (copies.keys() - sources.keys()) | (copies.keys() & missing.keys()):
            copy = copies.pop(name)
            touched.add(name)
            if (copy.mode, copy.oid) == wanted.get(name):
                own[name] = copy
            else:
                os.unlink(self._top + name)
        self._fit_folders(folders, folders_of([*sources, *written], self.empty_folders))
        for name, signature in self._copy_missing(selection, missing, hardlink, progress).items():
            entry = files[path := missing[name]]
            copies[name] = CopiedFile(entry.mode, ids.get(path, entry.raw_oid), signature)
        touched.update(missing)
        for name, data in (written | last(manifest, touched)).items():
            if name not in own:
                os.makedirs(os.path.dirname(self._top + name), exist_ok=True)
                signature = self._write(name, data, FILE)
                own[name] = CopiedFile(FILE, bulk.blob_id(data, algorithm), signature)
        copies |= own
        manifest.restamp([*touched, *own])
        data = msgspec.msgpack.encode(manifest)
        write_atomically(self._manifest_path, data)
        return sha256(data).hexdigest()

    def _make_folder(self) -> None:
        if self.path.is_symlink() or self.path.is_file():
            self.path.unlink()
        self.path.mkdir(exist_ok=True)

    def _drop_altered(self, manifest: Manifest) -> tuple[set[bytes], set[bytes]]:
        """Takes whatever the two disagree on out of the copy and the manifest.

        Returns the names that were in doubt, and the copy's folders.
        """
        scan = manifest.scan(self._top)
        for name in scan.missing:
            del manifest.copies[name]
        for name, signature in scan.files.items():
            if manifest.is_intact(self._top, name, signature):
                manifest.copies[name].signature = signature
            else:
                os.unlink(self._top + name)
                manifest.copies.pop(name, None)
        return {*scan.missing, *scan.files}, scan.folders

    def _fit_folders(self, folders: set[bytes], needed: set[bytes]) -> None:
        for folder in sorted(folders - needed):
            remove(self.path / os.fsdecode(folder))
        for folder in sorted(needed - folders):
            os.mkdir(self._top + folder)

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
