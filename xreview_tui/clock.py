"""Wall-clock time for records. Deadlines and heartbeats use the monotonic clock instead."""

import time
from datetime import UTC, datetime


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def epoch(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


def seconds_since(stamp: str) -> float:
    return max(0.0, time.time() - epoch(stamp))
