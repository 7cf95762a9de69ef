"""A program in a pseudo-terminal: keys in, bytes out."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

from tests.rig.project import DEADLINE_SEC


class Terminal:
    def __init__(self, argv, cwd, size=(120, 40), env=None):
        self._fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.output, self._seen = bytearray(), 0
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})},
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def read(self, patience):
        """What comes within `patience` seconds, or None once the program has ended."""
        if not select.select([self._fd], [], [], patience)[0]:
            return b""
        try:
            data = os.read(self._fd, 1 << 20)
        except OSError:
            return None
        self.output += data
        return data or None

    def sees(self, text):
        """Waits for it to be written after the last keys were."""
        give_up, wanted, start = time.monotonic() + DEADLINE_SEC, text.encode(), self._seen
        while self.output.find(wanted, start) < 0:
            start = max(start, len(self.output) - len(wanted))
            is_over = self.read(1) is None or time.monotonic() > give_up
            assert not is_over, f"{text!r} never came:\n{bytes(self.output[-3000:])!r}"

    def drains(self, seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            assert self.read(left) is not None, "the program has ended"

    def presses(self, keys):
        self._seen = len(self.output)
        os.write(self._fd, keys.encode())

    def hangs_up(self):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._fd)

    def ends(self):
        give_up = time.monotonic() + DEADLINE_SEC
        while self.read(1) is not None:
            assert time.monotonic() < give_up, "the program did not end"
        return self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)
