"""The files through which a running attempt can be watched."""

import os
import stat
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from xreview_tui.core.activity import Activity
from xreview_tui.core.receipts import Progress, Usage

_ACTIVITY_BYTES = 200_000

GROWTH_STEP_SEC = 2
GROWTH_STEPS = 32
MAX_LIVE_BYTES = 8_000_000


class LiveState(Struct, kw_only=True):
    """An attempt's runtime.json: numbers and names, never its words. Times are monotonic."""

    turn: int
    reviewer: str
    phase: Literal["starting", "running", "checking", "ended"] = "starting"
    pid: int | None = None
    began: float
    last_output: float | None = None
    timeout_sec: float
    stdout_bytes: int = 0
    stderr_bytes: int = 0
    growth: list[int] = field(default_factory=list)  # stdout bytes in each step, oldest first
    progress: Progress = field(default_factory=Progress)
    usage: Usage = Usage()
    files_read: list[str] = field(default_factory=list)  # of the changed files
    waiting: str | None = None  # the retry that the CLI is in


def read_small(path: Path, offset: int = 0, limit: int = MAX_LIVE_BYTES) -> bytes:
    """Read part of a regular file in a sandbox, following no link and waiting on no pipe."""
    careful = os.O_NOFOLLOW | os.O_NONBLOCK
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"{path.name} is not a regular file")
        file.seek(offset)
        return file.read(max(0, min(limit, status.st_size - offset)))


def read_live(path: Path) -> LiveState | None:
    """Read a runtime.json, or None if there is none yet. Raises OSError or ValueError."""
    try:
        return msgspec.json.decode(read_small(path), type=LiveState)
    except FileNotFoundError:
        return None


def read_activity(path: Path, offset: int | None) -> tuple[list[Activity], int]:
    """Return the activity since `offset`, or the end of that if long, and the next offset."""
    try:
        size = path.lstat().st_size
        wanted = offset if offset is not None and offset <= size else 0
        start = max(wanted, size - _ACTIVITY_BYTES)
        data = read_small(path, start, _ACTIVITY_BYTES)
    except FileNotFoundError:
        return [], 0
    whole = data[: data.rfind(b"\n") + 1]
    lines = whole.split(b"\n")[start > wanted : -1]
    return [_activity(line) for line in lines], start + len(whole)


_decode_activity = msgspec.json.Decoder(Activity).decode


def _activity(line: bytes) -> Activity:
    try:
        return _decode_activity(line)
    except ValueError:
        return Activity(0, "retry", status="a damaged line of the activity log")
