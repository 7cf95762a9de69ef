"""Telling a process from a later one with the same number."""

from xreview_tui.core.actors import ProcessId
from xreview_tui.system import live_process


def describe(pid: int) -> tuple[ProcessId, int, str] | None:
    """A live process, its parent's pid and its name."""
    found = live_process(pid)
    return (ProcessId(pid, found.started), found.parent, found.name) if found else None


def identify(pid: int) -> ProcessId | None:
    found = describe(pid)
    return found[0] if found else None


def is_alive(process: ProcessId) -> bool:
    return identify(process.pid) == process
