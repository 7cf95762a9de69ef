"""Telling a process from a later one with the same number."""

import sys
from functools import cache
from pathlib import Path

from xreview_tui.core.actors import ProcessId


@cache
def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()[:8]


def describe(pid: int) -> tuple[ProcessId, int, str] | None:
    """A live process, its parent's pid and its name."""
    if sys.platform == "linux":
        # Ticks since boot survive a step of the wall clock, and this needs no psutil.
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                head, _, tail = file.read().rpartition(b") ")
        except (FileNotFoundError, ProcessLookupError):
            return None
        fields = tail.split()
        # A process whose first thread has ended shows as a zombie while its others run on.
        if not fields or (fields[0] in (b"Z", b"X") and int(fields[17]) <= 1):
            return None
        name = head.partition(b"(")[2].decode(errors="replace")
        return ProcessId(pid, f"{_boot()}:{fields[19].decode()}"), int(fields[1]), name
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return ProcessId(pid, repr(process.create_time())), process.ppid(), process.name()
    except psutil.NoSuchProcess:
        return None


def identify(pid: int) -> ProcessId | None:
    found = describe(pid)
    return found[0] if found else None


def is_alive(process: ProcessId) -> bool:
    return identify(process.pid) == process
