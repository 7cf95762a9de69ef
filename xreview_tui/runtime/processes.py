"""Finding and stopping every process of an attempt, and no other."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from xreview_tui.core.actors import ProcessId
from xreview_tui.runtime.identity import identify

ATTEMPT_MARKER = "XREVIEW_ATTEMPT"
GRACE_SEC = 2.0

_PR_SET_CHILD_SUBREAPER = 36
_GONE = (psutil.NoSuchProcess, psutil.AccessDenied, ProcessLookupError, PermissionError)
# It leads the reviewer's process group, and kills the group when the supervisor's pipe closes.
_WATCHDOG = ("/bin/sh", "-c", "trap '' TERM INT HUP; read _; kill -s KILL 0")


def adopt_orphans() -> bool:
    """Have a descendant that detaches itself come to this process, not to init. Linux only."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def _confirmed(known: Iterable[ProcessId]) -> set[psutil.Process]:
    """psutil checks the start time again before each signal."""
    found = set()
    for process_id in known:
        with suppress(*_GONE):
            process = psutil.Process(process_id.pid)
            if identify(process_id.pid) == process_id:
                found.add(process)
    return found


def _with_descendants(roots: set[psutil.Process]) -> list[psutil.Process]:
    found = set(roots)
    for root in roots:
        with suppress(*_GONE):
            found.update(root.children(recursive=True))
    return [process for process in found if process.pid != os.getpid() and identify(process.pid)]


def _has_marker(process: psutil.Process, attempt_ids: Container[str | None]) -> bool:
    with suppress(*_GONE, OSError):
        return process.environ().get(ATTEMPT_MARKER) in attempt_ids
    return False


def belonging_to(known: Iterable[ProcessId], attempt_ids: set[str]) -> list[psutil.Process]:
    """The live processes that were registered, or carry an attempt's marker, and their children."""
    marked = (
        {p for p in psutil.process_iter() if _has_marker(p, attempt_ids)} if attempt_ids else set()
    )
    return _with_descendants(_confirmed(known) | marked)


def working_in(pid: int, folder: Path) -> list[psutil.Process]:
    """Another tool's reviewer. Its recorded id is believed only if it still works in the sandbox."""
    with suppress(*_GONE, ValueError, OverflowError):
        process = psutil.Process(pid)
        if Path(process.cwd()).is_relative_to(folder):
            return _with_descendants({process})
    return []


def stop(find: Callable[[], list[psutil.Process]], grace: float = GRACE_SEC) -> int:
    """Ask, then insist, until `find` finds nobody. Returns how many there were."""
    asked: set[psutil.Process] = set()
    began = time.monotonic()
    while alive := list({*find(), *(p for p in asked if p.is_running() and identify(p.pid))}):
        waited = time.monotonic() - began
        if waited > grace + 10:
            raise OSError(f"cannot stop process {alive[0].pid}")
        for process in alive:
            with suppress(*_GONE):
                if waited >= grace:
                    process.kill()
                elif process not in asked:
                    process.terminate()
                    process.resume()  # A stopped process would sit on the signal.
        asked.update(alive)
        time.sleep(0.01)
    return len(asked)


class Tree:
    """The processes of one attempt, as its supervisor knows them."""

    def __init__(
        self, attempt_id: str, register: Callable[[ProcessId], None], adopting: bool, alone: bool
    ) -> None:
        """`alone`: the supervisor runs nothing else, so each of its descendants is this attempt's."""
        self.attempt_id = attempt_id
        self._register, self._adopting, self._alone = register, adopting, alone
        self._seen: set[ProcessId] = set()
        self._watchdog = subprocess.Popen(
            _WATCHDOG, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0, env={}
        )
        self.group = self._watchdog.pid

    def note(self, pid: int) -> None:
        if (process := identify(pid)) and process not in self._seen:
            self._seen.add(process)
            self._register(process)

    def members(self) -> list[psutil.Process]:
        everyone = (
            psutil.Process().children(recursive=True) if self._adopting else psutil.process_iter()
        )
        roots = {
            process for process in everyone if process.pid != self.group and self._owns(process)
        }
        self._seen = {process for process in self._seen if identify(process.pid) == process}
        found = _with_descendants(roots | _confirmed(self._seen))
        for process in found:
            self.note(process.pid)
        return found

    def _owns(self, process: psutil.Process) -> bool:
        with suppress(*_GONE):
            if (self._alone and self._adopting) or os.getpgid(process.pid) == self.group:
                return True
        return _has_marker(process, (self.attempt_id,))

    def end(self, grace: float) -> None:
        try:
            stop(self.members, grace)
        finally:
            with suppress(*_GONE):  # The group's id is still ours: its leader is not yet reaped.
                os.killpg(self.group, signal.SIGKILL)
            self._watchdog.communicate()


def end_descendants() -> None:
    """The supervisor's last sweep, for whatever no attempt could be shown to own."""
    stop(lambda: _with_descendants({psutil.Process()}), grace=0)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            continue
