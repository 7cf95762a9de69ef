"""Writing an attempt's logs and live state into its sandbox."""

import errno
import os
import threading
import time
from collections import deque
from itertools import pairwise
from pathlib import Path

import msgspec

from xreview_tui.config.files import write_atomically
from xreview_tui.core.activity import Activity
from xreview_tui.core.outcomes import Fault
from xreview_tui.runtime import sandbox
from xreview_tui.runtime.live import GROWTH_STEP_SEC, GROWTH_STEPS, LiveState

_MIN_GAP_SEC = 0.03
_encode_lines = msgspec.json.Encoder().encode_lines


class Recorder:
    """Writes an attempt's logs and live state. A failed write sets `fault`, which stops it."""

    def __init__(self, folder: Path, live: LiveState) -> None:
        self.live = live
        self.fault: Fault | None = None
        self._folder = folder
        self._logs: dict[str, int] = {}
        self._marks = deque([0], maxlen=GROWTH_STEPS)  # stdout's size as each step began
        self._step = 0
        self._changed, self._closing = threading.Event(), threading.Event()
        self._writer = threading.Thread(target=self._keep_current, daemon=True)

    def __enter__(self) -> "Recorder":
        for name in (sandbox.STDOUT, sandbox.STDERR):
            self.append(name, b"")
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._changed.set()
        self._writer.join()
        self._write_live()
        for file in self._logs.values():
            os.close(file)

    def append(self, name: str, data: bytes) -> None:
        try:
            if name not in self._logs:
                flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
                self._logs[name] = os.open(self._folder / name, flags, 0o600)
            view = memoryview(data)
            while view:
                view = view[os.write(self._logs[name], view) :]
        except OSError as error:
            self._failed(error)

    def flush(self, activity: list[Activity]) -> None:
        if activity:
            self.append(sandbox.ACTIVITY, _encode_lines(activity))
            activity.clear()
        if not self._changed.is_set():
            self._changed.set()

    def _keep_current(self) -> None:
        while not self._closing.is_set():
            self._changed.clear()
            self._write_live()
            self._closing.wait(_MIN_GAP_SEC)
            if not self._closing.is_set():
                self._changed.wait(1 - _MIN_GAP_SEC)

    def _write_live(self) -> None:
        step = int((time.monotonic() - self.live.began) / GROWTH_STEP_SEC)
        shown = self._marks[-1] + (self.live.growth[-1] if self.live.growth else 0)
        self._marks.extend([shown] * min(step - self._step, GROWTH_STEPS))
        self._step = step
        sizes = [*self._marks, self.live.stdout_bytes]
        self.live.growth = [after - before for before, after in pairwise(sizes)]
        try:
            if self._folder.is_symlink():
                raise NotADirectoryError(errno.ENOTDIR, "it is a link")
            write_atomically(self._folder / sandbox.RUNTIME, msgspec.json.encode(self.live))
        except OSError as error:
            self._failed(error)

    def _failed(self, error: OSError) -> None:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            self.fault = self.fault or Fault("mutation", "the sandbox was deleted during the run")
        else:
            self.fault = self.fault or Fault(
                "output_overflow", f"cannot keep the logs: {error.strerror}"
            )
