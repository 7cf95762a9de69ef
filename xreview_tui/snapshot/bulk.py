"""Hashing and copying many files.

Threads gain little on small files, so big batches are shared with plain Python processes that run
this very module. It therefore imports no installed package.
"""

import errno
import hashlib
import marshal
import os
import re
import stat
import sys
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from xreview_tui.system import clone_file

# Size, mtime, ctime and inode. No program can put a file's ctime back.
Signature = tuple[int, int, int, int]
signature: Callable[[os.stat_result], Signature] = attrgetter(
    "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino"
)

_BATCH = 400
_SHARE_FROM = 2000
_SECOND = 1_000_000_000
_CHUNK = 1 << 20
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
# Part of each key that core/masking.py knows. With one first byte, one quick pass finds them all.
_KEY_CUE = re.compile(rb"-(?:BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|Lines: |SECRET-KEY-)")
_WIDE_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")


def has_settled(ctime_ns: int, now_ns: int) -> bool:
    """Timestamps move in ticks, and a second write within the tick would look like none."""
    tick = 2 * _SECOND if ctime_ns % _SECOND == 0 else _SECOND // 20
    return ctime_ns + tick < now_ns


def blob_id(data: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


def holds_private_key(head: bytes) -> bool:
    """A key file under any name. Source code that only mentions a key stays reviewable."""
    if b"PRIVATE KEY" not in head and not head.startswith(b"PuTTY-User-Key-File"):
        return False
    first = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    is_account = first.startswith(b"{") and b'"private_key"' in head
    return is_account or first.startswith((b"-----BEGIN ", b"PuTTY-", b"Bag Attributes"))


def may_hold_key(head: bytes) -> bool:
    """A quick test that spares nearly every file a search. `head` is all of it, or 1 MiB."""
    return len(head) >= _CHUNK or head.startswith(_WIDE_BOMS) or bool(_KEY_CUE.search(head))


def hash_file(path: bytes, algorithm: str) -> tuple[str, bool, Signature, bool] | None:
    """Git's id for the bytes on disk, whether they are a key, and whether they may hold one.

    None if the file is changing. The id is empty if the user may not read it.
    """
    try:
        file = os.open(path, _READ)
    except PermissionError:
        return "", False, signature(os.lstat(path)), False
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise
    try:
        before = os.fstat(file)
        if not stat.S_ISREG(before.st_mode):
            return None
        digest = hashlib.new(algorithm, b"blob %d\0" % before.st_size)
        chunk = os.read(file, min(before.st_size + 1, _CHUNK))
        suspect, total = may_hold_key(chunk), 0
        is_key = holds_private_key(chunk[:8192])
        while chunk:
            digest.update(chunk)
            total += len(chunk)
            chunk = os.read(file, _CHUNK) if total < before.st_size else b""
        steady = total == before.st_size and signature(os.fstat(file)) == signature(before)
        return (digest.hexdigest(), is_key, signature(before), suspect) if steady else None
    finally:
        os.close(file)


_can_clone = True  # until the disk has refused once


def _transfer(source: int, target: int, size: int) -> None:
    while size > 0 and (chunk := memoryview(os.read(source, min(size, _CHUNK)))):
        size -= len(chunk)
        while chunk:
            chunk = chunk[os.write(target, chunk) :]


def copy_file(source: bytes, target: bytes, expected: Signature, mode: int) -> Signature | None:
    """The copy's signature. None if the source is no longer the file that was hashed."""
    global _can_clone
    try:
        reader = os.open(source, _READ)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise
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


_WORK: dict[str, Callable[..., Any]] = {"hash": hash_file, "copy": copy_file}


def _work(name: str, batch: list[tuple[Any, ...]]) -> list[Any]:
    function = _WORK[name]
    return [function(*arguments) for arguments in batch]


def run(name: str, jobs: list[tuple[Any, ...]], progress: Callable[[int, int], None]) -> list[Any]:
    """The results of `hash_file` or `copy_file` for each tuple of arguments, in order."""
    batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    workers = min(os.cpu_count() or 1, 8)
    if len(jobs) >= _SHARE_FROM and workers > 1:
        from xreview_tui.snapshot.pool import share

        done = share(name, batches, workers)
    else:
        done = (_work(name, batch) for batch in batches)
    results: list[Any] = []
    try:
        for batch in done:
            results += batch
            progress(len(results), len(jobs))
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
