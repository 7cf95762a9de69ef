"""Listing, hashing and copying many files.

Threads gain little on small files, so big batches are shared with plain Python processes that run
this very module. It therefore imports as little as it can.
"""

import errno
import hashlib
import marshal
import os
import stat
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from operator import attrgetter
from typing import Any

from xreview_tui.system import clone_file

# Size, mtime, ctime and inode. No program can put a file's ctime back.
Signature = tuple[int, int, int, int]
signature: Callable[[os.stat_result], Signature] = attrgetter(
    "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino"
)

_BATCH = 200
_SHARE_FROM = 2000
_SECOND = 1_000_000_000
_CHUNK = 1 << 20
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def has_settled(ctime_ns: int, now_ns: int) -> bool:
    """Whether a file's last change is old enough for its timestamps to be trusted.

    They move in ticks, and a second write within the tick would look like none.
    """
    tick = 2 * _SECOND if ctime_ns % _SECOND == 0 else _SECOND // 20
    return ctime_ns + tick < now_ns


def blob_id(data: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


def is_private_key(data: bytes) -> bool:
    """Whether the data is a private key's file. Source code that mentions a key is none."""
    head = data[:8192]
    if b"PRIVATE KEY" not in head and not head.startswith(b"PuTTY-User-Key-File"):
        return False
    first = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    is_account = first.startswith(b"{") and b'"private_key"' in head
    return is_account or first.startswith((b"-----BEGIN ", b"PuTTY-", b"Bag Attributes"))


def open_file(path: bytes) -> int | None:
    """Opens a file for reading. Returns None if it has gone, or has become a link."""
    try:
        return os.open(path, _READ)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def hash_file(
    path: bytes, algorithm: str, take: Callable[[bytes], None] | None = None
) -> tuple[str, bool, Signature] | None:
    """Hashes a file. Returns its git id, whether it is a private key, and its signature.

    None if the file is changing. The id is empty if the user may not read it. `take` is given the
    bytes of a file that fits into one read.
    """
    try:
        file = open_file(path)
    except PermissionError:
        return "", False, signature(os.lstat(path))
    if file is None:
        return None
    try:
        before = os.fstat(file)
        if not stat.S_ISREG(before.st_mode):
            return None
        digest = hashlib.new(algorithm, b"blob %d\0" % before.st_size)
        chunk = os.read(file, min(before.st_size + 1, _CHUNK))
        is_key, total = is_private_key(chunk), 0
        if take and len(chunk) == before.st_size:
            take(chunk)
        while chunk:
            digest.update(chunk)
            total += len(chunk)
            chunk = os.read(file, _CHUNK) if total < before.st_size else b""
        steady = total == before.st_size and signature(os.fstat(file)) == signature(before)
        return (digest.hexdigest(), is_key, signature(before)) if steady else None
    finally:
        os.close(file)


_can_clone = True  # until the disk has refused once


def _transfer(source: int, target: int, size: int) -> None:
    while size > 0 and (chunk := memoryview(os.read(source, min(size, _CHUNK)))):
        size -= len(chunk)
        while chunk:
            chunk = chunk[os.write(target, chunk) :]


def copy_file(source: bytes, target: bytes, expected: Signature, mode: int) -> Signature | None:
    """Copies a file and returns the copy's signature, or None if the source has changed."""
    global _can_clone
    if (reader := open_file(source)) is None:
        return None
    try:
        if _can_clone := _can_clone and clone_file(reader, target, mode):
            return signature(os.lstat(target)) if signature(os.fstat(reader)) == expected else None
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        try:
            _transfer(reader, writer, expected[0])
            steady = signature(os.fstat(reader)) == expected
            return signature(os.fstat(writer)) if steady else None
        finally:
            os.close(writer)
    finally:
        os.close(reader)


def list_folder(path: bytes) -> tuple[list[tuple[bytes, Signature]], list[bytes]]:
    """Returns the name and signature of all in a folder but its folders, and the names of those."""
    files, folders = [], []
    # By descriptor, each stat looks up one name and not a whole path.
    opened = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(path):
            status = os.lstat(name, dir_fd=opened)
            if stat.S_ISDIR(status.st_mode):
                folders.append(name)
            else:
                files.append((name, signature(status)))
    finally:
        os.close(opened)
    return files, folders


def stamp_of(files: list[tuple[bytes, Signature]]) -> bytes:
    # From version 3 on, marshal's bytes depend on which values are one object.
    return hashlib.sha256(marshal.dumps(sorted(files), 2)).digest()


def stamp_folder(path: bytes) -> tuple[bytes, list[bytes]] | None:
    """Returns the stamp of a folder's files, and its folders. None if it cannot be listed."""
    try:
        files, folders = list_folder(path)
    except OSError:
        return None
    return stamp_of(files), folders


def _work(name: str, batch: list[tuple[Any, ...]]) -> list[Any]:
    module, _, function_name = name.partition(".")
    function = getattr(import_module(f"{__package__}.{module}"), function_name)
    return [function(*arguments) for arguments in batch]


def run(
    name: str,
    jobs: list[tuple[Any, ...]],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Any]:
    """Calls a function of this package, such as `bulk.hash_file`, for each job.

    Many jobs are shared with worker processes. The results keep the jobs' order.
    """
    batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    workers = min(os.cpu_count() or 1, 8) - 1
    if len(jobs) >= _SHARE_FROM and workers:
        from xreview_tui.snapshot.pool import share

        done = share(name, batches, workers, partial(_work, name))
    else:
        done = ((number, _work(name, batch)) for number, batch in enumerate(batches))
    results: list[Any] = [None] * len(jobs)
    count = 0
    try:
        for number, batch in done:
            results[number * _BATCH : number * _BATCH + len(batch)] = batch
            count += len(batch)
            progress(count, len(jobs))
    finally:
        done.close()
    return results


def serve() -> None:
    while size := int.from_bytes(sys.stdin.buffer.read(8), "big"):
        reply: list[Any] | tuple[Any, ...]
        try:
            reply = _work(*marshal.loads(sys.stdin.buffer.read(size)))
        except OSError as error:
            reply = (error.errno, error.strerror, error.filename)
        data = marshal.dumps(reply)
        sys.stdout.buffer.write(len(data).to_bytes(8, "big") + data)
        sys.stdout.buffer.flush()
