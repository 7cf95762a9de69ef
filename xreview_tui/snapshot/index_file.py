"""Git's index format. Git itself would read every file again to fill an index."""

import hashlib
import os
import struct
from collections.abc import Collection, Iterable, Mapping

from xreview_tui.snapshot.bulk import Signature

_SECOND, _WORD = 1_000_000_000, 0xFFFFFFFF
_EXTENDED, _INTENT_TO_ADD = 0x4000, b"\x20\x00"


def with_checksum(algorithm: str, parts: Iterable[bytes]) -> bytes:
    data = b"".join(parts)
    return data + hashlib.new(algorithm, data).digest()


def index_file(
    algorithm: str,
    files: Mapping[bytes, tuple[int, str, Signature]],
    owner: os.stat_result | None = None,
    intended: Collection[bytes] = (),
) -> bytes:
    """Return an index of files with their mode, id and signature. `intended` are as by `add -N`."""
    device, user, group = (owner.st_dev & _WORD, owner.st_uid, owner.st_gid) if owner else (0, 0, 0)
    pack, parts = struct.Struct(">10I").pack, [struct.pack(">4sII", b"DIRC", 3, len(files))]
    for path in sorted(files):
        mode, oid, (size, mtime, ctime, inode) = files[path]
        flags = min(len(path), 0xFFF)
        more = (flags | _EXTENDED).to_bytes(2) + _INTENT_TO_ADD if path in intended else None
        numbers = pack(
            ctime // _SECOND & _WORD,
            ctime % _SECOND,
            mtime // _SECOND & _WORD,
            mtime % _SECOND,
            device,
            inode & _WORD,
            mode,
            user,
            group,
            size & _WORD,
        )
        entry = numbers + bytes.fromhex(oid) + (more or flags.to_bytes(2)) + path
        parts.append(entry + bytes(8 - len(entry) % 8))
    return with_checksum(algorithm, parts)
