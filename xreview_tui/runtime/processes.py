"""Finding and stopping every process of an attempt, and no other.

psutil is imported only once there is somebody to signal, which most attempts never have.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from xreview_tui.core.actors import ProcessId
from xreview_tui.runtime.identity import identify, is_alive
from xreview_tui.system import children_finder

if TYPE_CHECKING:
    import psutil

ATTEMPT_MARKER = "XREVIEW_ATTEMPT"
GRACE_SEC = 2.0

# It leads the reviewer's process group. When the supervisor's pipe closes it kills that group,
# and the one that the reviewer may have made for itself, as `timeout` and `setsid` do.
_WATCHDOG = (
    "/bin/sh",
    "-c",
    'trap "" TERM INT HUP; read pid && { read _; kill -s KILL -- "-$pid"; }; kill -s KILL 0',
)


def _with_descendants(roots: Iterable[int]) -> set[int]:
    """Return these pids and all below them, with zombies and without this process."""
    found: set[int] = set()
    pending = list(roots)
    if not pending:
        return found
    children = children_finder()
    while pending:
        if (pid := pending.pop()) not in found:
            found.add(pid)
            pending += children(pid)
    return found - {os.getpid()}


def below(pid: int) -> list[int]:
    """Return a process and all its descendants, the oldest ids first."""
    return sorted(_with_descendants([pid]), key=lambda one: (one < pid, one))


def _alive(look: Callable[[], set[int]]) -> set[ProcessId]:
    """Return the live processes that `look` finds. It looks again, since one may fork and exit."""
    before, pids = None, look()
    while not (alive := set(filter(None, map(identify, pids)))) and pids and pids != before:
        before, pids = pids, look()
    return alive


def _handles(processes: set[ProcessId]) -> "list[psutil.Process]":
    """Return psutil's handles, which check a process's start time before each signal."""
    if not processes:
        return []
    import psutil

    found = []
    for process_id in processes:
        with suppress(psutil.Error):
            process = psutil.Process(process_id.pid)
            if is_alive(process_id):
                found.append(process)
    return found


def _all_pids() -> list[int]:
    import psutil

    return psutil.pids()


def _has_marker(pid: int, attempt_ids: Container[str | None]) -> bool:
    import psutil

    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).environ().get(ATTEMPT_MARKER) in attempt_ids
    return False


def belonging_to(known: list[ProcessId], attempt_ids: set[str]) -> "list[psutil.Process]":
    """The live processes that were registered, or have an attempt's marker, and their children."""

    def look() -> set[int]:
        marked = (
            [pid for pid in _all_pids() if _has_marker(pid, attempt_ids)] if attempt_ids else []
        )
        return _with_descendants([*marked, *(p.pid for p in known if is_alive(p))])

    return _handles(_alive(look))


def working_in(pid: int, folder: Path) -> "list[psutil.Process]":
    """Return another tool's reviewer and its children, if that pid still works in the folder."""
    import psutil

    with suppress(psutil.Error, ProcessLookupError, PermissionError, ValueError, OverflowError):
        if Path(psutil.Process(pid).cwd()).is_relative_to(folder):
            return _handles(_alive(lambda: _with_descendants([pid])))
    return []


def stop(find: "Callable[[], list[psutil.Process]]", grace: float = GRACE_SEC) -> int:
    """Terminate, then kill, until `find` finds nobody. Return how many there were."""
    asked: set[psutil.Process] = set()
    began, pause = time.monotonic(), 0.002
    while alive := list({*find(), *(p for p in asked if p.is_running() and identify(p.pid))}):
        from psutil import AccessDenied, NoSuchProcess

        waited = time.monotonic() - began
        if waited > grace + 10:
            raise OSError(f"cannot stop process {alive[0].pid}")
        for process in alive:
            with suppress(NoSuchProcess, AccessDenied):
                if waited >= grace:
                    process.kill()
                elif process not in asked:
                    process.terminate()
                    process.resume()  # A stopped process would sit on the signal.
        asked.update(alive)
        time.sleep(pause)
        pause = min(0.05, pause * 2)
    return len(asked)


class ProcessTree:
    """The processes of one attempt, as its supervisor knows them."""

    def __init__(
        self, attempt_id: str, register: Callable[[ProcessId], None], adopting: bool, alone: bool
    ) -> None:
        """Start the watchdog. With `alone`, all of this process's descendants are the attempt's."""
        self.attempt_id = attempt_id
        self._register, self._adopting, self._alone = register, adopting, alone
        self._seen: set[ProcessId] = set()
        self._watchdog = subprocess.Popen(
            _WATCHDOG,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
            env={},
        )
        self.group = self._watchdog.pid

    def watch(self, pid: int) -> None:
        """Give the reviewer's pid to the watchdog, and register it."""
        assert self._watchdog.stdin
        with suppress(BrokenPipeError):  # The reviewer has killed its own group already.
            self._watchdog.stdin.write(b"%d\n" % pid)
        self._note(set(filter(None, [identify(pid)])))

    def _note(self, alive: set[ProcessId]) -> None:
        for process in alive - self._seen:
            self._register(process)
        self._seen = alive

    def scan(self) -> set[ProcessId]:
        """Return the attempt's live processes, and register each for cleanup after a crash."""
        self._note(_alive(self._look))
        return self._seen

    def _look(self) -> set[int]:
        seen = {process.pid for process in self._seen if is_alive(process)}
        nearby = _with_descendants([os.getpid()]) if self._adopting else set(_all_pids())
        nearby.discard(self.group)
        if self._alone and self._adopting:
            return nearby
        return _with_descendants([*seen, *filter(self._owns, nearby - seen)])

    def _owns(self, pid: int) -> bool:
        with suppress(ProcessLookupError, PermissionError):
            return os.getpgid(pid) == self.group or _has_marker(pid, (self.attempt_id,))
        return False

    def end(self, grace: float) -> None:
        try:
            stop(lambda: _handles(self.scan()), grace)
        finally:
            # The group's id is still ours: its leader is not yet reaped.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.group, signal.SIGKILL)
            self._watchdog.communicate()


def end_descendants() -> None:
    """Kill and reap all of this process's descendants, also those that no attempt owns."""
    stop(lambda: _handles(_alive(lambda: _with_descendants([os.getpid()]))), grace=0)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            continue
