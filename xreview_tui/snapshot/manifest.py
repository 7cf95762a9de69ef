"""The record of what a copy contains, and finding where the copy is no longer so.

Each file is looked at every time. A folder's stamp only spares comparing its files one by one.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.git import EXECUTABLE, FILE, LINK


class CopiedFile(Struct, array_like=True, gc=False):
    mode: int
    oid: str
    signature: bulk.Signature


class Scan(Struct):
    """A copy's folders, and the files of those that do not have their stamp."""

    folders: set[bytes] = set()
    files: dict[bytes, bulk.Signature] = {}
    missing: set[bytes] = set()


class Manifest(Struct):
    algorithm: str
    copies: dict[bytes, CopiedFile] = {}
    stamps: dict[bytes, bytes] = {}  # by folder, of the names and signatures of its copies
    git: bytes = b""  # a workspace's `GitFolder`

    def scan(self, top: bytes) -> Scan:
        """Looks at everything under `top`, and follows no link."""
        jobs = [(top + folder,) for folder in self.stamps]
        stamped = dict(zip(self.stamps, bulk.run("bulk.stamp_folder", jobs), strict=True))
        scan, sound, pending = Scan(), set(), [b""]
        for folder in pending:
            above = folder and folder + b"/"
            stamp, inner = stamped.get(folder) or (None, [])
            if stamp and stamp == self.stamps[folder]:
                sound.add(folder)
            else:
                files, inner = bulk.list_folder(top + folder)
                scan.files |= {above + name: signature for name, signature in files}
            pending += [above + name for name in inner]
        scan.folders = set(pending[1:])
        doubted = (name for name in self.copies if name.rpartition(b"/")[0] not in sound)
        scan.missing = {name for name in doubted if name not in scan.files}
        return scan

    def restamp(self, touched: Iterable[bytes]) -> None:
        """Renews the stamps of these files' folders, from the record and not from the disk."""
        folders = {name.rpartition(b"/")[0] for name in touched}
        listed = defaultdict(list)
        for name, copy in self.copies.items():
            folder, _, last = name.rpartition(b"/")
            if folder in folders:
                listed[folder].append((last, copy.signature))
        self.stamps = {name: stamp for name, stamp in self.stamps.items() if name not in folders}
        for folder, files in listed.items():
            if all(_is_exact(signature) for _, signature in files):
                self.stamps[folder] = bulk.stamp_of(files)

    def is_intact(self, top: bytes, name: bytes, signature: bulk.Signature) -> bool:
        """Whether the file that has this signature is one of the copies, with its content."""
        if (copy := self.copies.get(name)) is None:
            return False
        if signature == copy.signature and _is_exact(signature):
            return True
        status = os.lstat(path := top + name)
        if stat.S_ISLNK(status.st_mode):
            return copy.mode == LINK and bulk.blob_id(os.readlink(path), self.algorithm) == copy.oid
        mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
        if (mode, status.st_size) != (copy.mode, copy.signature[0]):
            return False
        hashed = bulk.hash_file(path, self.algorithm)
        return hashed is not None and hashed[0] == copy.oid


def _is_exact(signature: bulk.Signature) -> bool:
    """Whether it shows any write. Whole-second timestamps could hide a quick one."""
    return signature[2] % 1_000_000_000 != 0


def folders_of(files: Iterable[bytes], folders: Iterable[bytes] = ()) -> set[bytes]:
    """Returns these folders, those of these files, and all above them but the top."""
    found: set[bytes] = set()
    for folder in {*(path.rpartition(b"/")[0] for path in files), *folders}:
        while folder and folder not in found:
            found.add(folder)
            folder = folder.rpartition(b"/")[0]
    return found
