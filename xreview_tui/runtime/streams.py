"""A reviewer's three streams, none of which may block the others."""

import array
import fcntl
import os
import termios

CHUNK = 1 << 16


class LineTooLong(Exception):
    pass


class Lines:
    """Splits bytes into lines at newlines alone: U+2028 and its like occur inside JSON strings."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        *lines, rest = data.split(b"\n")
        if lines and self._pending:
            lines[0] = bytes(self._pending) + lines[0]
            self._pending.clear()
        self._pending += rest
        may_exceed = lines if len(data) > self._limit else lines[:1]
        if len(self._pending) > self._limit or any(len(line) > self._limit for line in may_exceed):
            self._pending.clear()
            raise LineTooLong
        return lines

    def rest(self) -> bytes:
        return bytes(self._pending)


class Feed:
    """The prompt's pipe.

    A small prompt fits in the pipe's buffer, so a finished write proves nothing. The reading end
    stays open here too, and what is still in it after the reviewer has exited was never read.
    """

    def __init__(self, data: bytes) -> None:
        self.reader, writer = os.pipe()
        os.set_blocking(writer, False)
        self.writer: int | None = writer
        self._left = memoryview(data)

    def push(self) -> bool:
        """Write what fits. True when all is written and the pipe may be ended."""
        assert self.writer is not None
        try:
            self._left = self._left[os.write(self.writer, self._left[:CHUNK]) :]
        except BlockingIOError:
            return False
        return not self._left

    def end(self) -> None:
        if self.writer is not None:
            os.close(self.writer)
            self.writer = None

    def unread(self) -> int:
        """Return how many bytes of the prompt the reviewer has not read."""
        waiting = array.array("i", [0])
        fcntl.ioctl(self.reader, termios.FIONREAD, waiting)
        return waiting[0] + len(self._left)

    def close(self) -> None:
        self.end()
        os.close(self.reader)
