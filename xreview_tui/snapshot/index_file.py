"""Git's index format. Git itself would read every file again to fill an index."""

import hashlib
import struct
from collections.abc import Iterable

from xreview_tui.snapshot.bulk import Signature

_SECOND, _WORD = 1_000_000_000, 0xFFFFFFFF
_EXTENDED, _INTENT_TO_ADD = 0x4000, b"\x20\x00"
_NUMBERS = struct.Struct(">10I")
_ID_BYTES = {"sha1": 20, "sha256": 32}


def with_checksum(algorithm: str, parts: Iterable[bytes]) -> bytes:
    data = b"".join(parts)
    return data + hashlib.new(algorithm, data).digest()


def index_row(
    path: bytes,
    item: tuple[int, str],
    signature: Signature | None,
    owner: tuple[int, int, int] = (0, 0, 0),
    is_intended: bool = False,
) -> bytes:
    """Return the row of a file with this mode and id. Without a signature, git reads the file.

    `owner` is its device, user and group. `is_intended` notes it as `git add -N` does.
    """
    (mode, oid), (size, mtime, ctime, inode) = item, signature or (0, 0, 0, 0)
    device, user, group = owner
    numbers = _NUMBERS.pack(
        ctime // _SECOND & _WORD,
        ctime % _SECOND,
        mtime // _SECOND & _WORD,
        mtime % _SECOND,
        device & _WORD,
        inode & _WORD,
        mode,
        user,
        group,
        size & _WORD,
    )
    length = min(len(path), 0xFFF)
    flags = (length | _EXTENDED).to_bytes(2) + _INTENT_TO_ADD if is_intended else length.to_bytes(2)
    row = numbers + bytes.fromhex(oid) + flags + path
    return row + bytes(8 - len(row) % 8)


def read_row(algorithm: str, row: bytes) -> tuple[bytes, tuple[int, str] | None]:
    """Return a row's path, and its mode and id. A file that is only intended has none."""
    end = _NUMBERS.size + _ID_BYTES[algorithm]
    if int.from_bytes(row[end : end + 2]) & _EXTENDED:
        return row[end + 4 :].rstrip(b"\0"), None
    mode, oid = _NUMBERS.unpack_from(row)[6], row[_NUMBERS.size : end].hex()
    return row[end + 2 :].rstrip(b"\0"), (mode, oid)


def index_file(algorithm: str, rows: list[bytes]) -> bytes:
    """Return an index of these rows, which must be in the order of their paths."""
    return with_checksum(algorithm, (struct.pack(">4sII", b"DIRC", 3, len(rows)), *rows))
