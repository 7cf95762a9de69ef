"""A log of any size, read by offset. No call loads more than a megabyte of it."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

_BLOCK = 8192
_CHUNK = 1 << 20


class LogFile:
    """Reads a log in pieces: lines, or blocks of a very long line. Call `refresh` first."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, 0
        self.problem: str | None = None
        self._identity: tuple[int, int] | None = None

    def refresh(self) -> bool:
        """Looks at the file again. Returns whether it was replaced, cut short or removed."""
        before, size, self.problem = self._identity, self.size, None
        try:
            found = self.path.lstat()
            # Another tool's sandbox can contain a pipe, or a link to anything.
            if not stat.S_ISREG(found.st_mode):
                self.problem = "it is not a regular file"
            elif not os.access(self.path, os.R_OK):
                self.problem = "permission denied"
        except FileNotFoundError:
            self.problem = "there is no such file"
        except OSError as error:
            self.problem = str(error.strerror).lower()
        self._identity = None if self.problem else (found.st_dev, found.st_ino)
        self.size = 0 if self.problem else found.st_size
        return self._identity != before or self.size < size

    def read(self, start: int, end: int) -> bytes:
        """Returns a range of bytes. Raises OSError if the file has gone since `refresh`."""
        start, end = max(start, 0), min(end, self.size)
        if start >= end:
            return b""
        file = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return os.pread(file, end - start, start)
        finally:
            os.close(file)

    def piece_at(self, offset: int) -> tuple[int, bytes]:
        """Returns the start and the bytes of the piece at `offset`, with its line end."""
        base = max(offset // _BLOCK - 3, 0) * _BLOCK
        data, at = self.read(base, offset + 3 * _BLOCK), offset - base
        start = data.rfind(b"\n", 0, at) + 1
        end = data.find(b"\n", at) + 1 or len(data)
        # A line breaks after each whole block that it covers, so no piece needs its line's start.
        for edge in range(-(-start // _BLOCK) * _BLOCK + _BLOCK, end, _BLOCK):
            cut = edge
            while cut < min(edge + 3, end) and data[cut] & 0xC0 == 0x80:  # Inside a character.
                cut += 1
            if cut > at:
                end = cut
                break
            start = cut
        return base + start, data[start:end]

    def find(
        self, needle: bytes, start: int, backward: bool, wanted: Callable[[], bool]
    ) -> int | None:
        """Returns the offset of the nearest match from `start`, ignoring the case of ASCII letters.

        It goes round the end of the file, and gives up once it is no longer `wanted`.
        """
        needle, size = needle.lower(), self.size
        spans = [(0, start), (start, size)] if backward else [(start, size), (0, start)]
        for low, high in spans:
            edges = range(low, high, _CHUNK)
            for edge in reversed(edges) if backward else edges:
                if not wanted():
                    return None
                data = self.read(edge, min(edge + _CHUNK, high) + len(needle) - 1).lower()
                if (at := data.rfind(needle) if backward else data.find(needle)) >= 0:
                    return edge + at
        return None
