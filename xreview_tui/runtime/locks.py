"""Locks that show what is alive: the kernel frees one when its owner dies, which no pid can do."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from xreview_tui.config.home import make_private_folder
from xreview_tui.core.actors import ProcessId
from xreview_tui.core.redaction import redact_with
from xreview_tui.core.text import one_line

_POLL_SEC = 0.01


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Wait for a lock, and keep it until the block ends."""
    make_private_folder(path.parent)
    file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
    finally:
        os.close(file)


class OwnedLock:
    """A review's lock that this process owns. A child that inherits `fd` owns it too."""

    def __init__(self, fd: int) -> None:
        self.fd = fd

    def beat(self) -> None:
        """Write the time into the lock's file, as a sign of life."""
        # The monotonic clock is shared by all processes, and stands still while a laptop sleeps.
        os.pwrite(self.fd, b"%020.3f" % time.monotonic(), 0)

    def release(self) -> None:
        os.close(self.fd)

    def __enter__(self) -> "OwnedLock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class RunFiles:
    """The files beside the ledger through which one review's processes find each other."""

    def __init__(self, folder: Path, uid: int) -> None:
        self._whose = folder / f"{uid}.sandbox"
        self._lock = folder / f"{uid}.lock"
        self._cancel = folder / f"{uid}.cancel"
        self._processes = folder / f"{uid}.pids"
        self.scratch = folder / f"{uid}.scratch"
        self.log = folder / f"{uid}.log"
        self.commands = folder / f"{uid}.commands"  # what a supervisor ran, under --verbose

    def acquire(self, patience: float = 0) -> OwnedLock | None:
        """Take the lock. None if another process still has it after `patience` seconds."""
        make_private_folder(self._lock.parent)
        file = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        give_up = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                # Onlookers take the lock for an instant, shared. Only a real owner is a no.
                if self.is_locked() and time.monotonic() >= give_up:
                    os.close(file)
                    return None
                time.sleep(_POLL_SEC / 10)
        os.ftruncate(file, 0)
        self._cancel.unlink(missing_ok=True)
        return OwnedLock(file)

    def is_locked(self) -> bool:
        try:
            with self._lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return False
        return False

    def wait_until_free(self, patience: float, poll: float = _POLL_SEC) -> bool:
        give_up = time.monotonic() + patience
        while self.is_locked():
            if time.monotonic() >= give_up:
                return False
            time.sleep(poll)
        return True

    def beat_age(self) -> float | None:
        """Return the seconds since the supervisor's last beat. None before its first."""
        try:
            return max(0.0, time.monotonic() - float(self._lock.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def last_log_line(self) -> str:
        """The last line that a supervisor wrote to its stderr."""
        try:
            line = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
        except FileNotFoundError:
            return ""
        return one_line(redact_with(line, os.environ), 1000)

    def request_cancel(self) -> None:
        self._cancel.touch(0o600)

    def cancel_requested(self) -> bool:
        return self._cancel.exists()

    def register_supervisor(self, process: ProcessId, sandbox: Path) -> None:
        """Record the supervisor and its sandbox, by which it is found if the ledger is lost."""
        self._whose.write_bytes(os.fsencode(sandbox))
        self.register(process)

    def serves(self, sandbox: Path) -> bool:
        """Whether the registered supervisor works in this sandbox."""
        try:
            return self._whose.read_bytes() == os.fsencode(sandbox)
        except FileNotFoundError:
            return False

    def register(self, process: ProcessId) -> None:
        with self._processes.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(process))

    def registered(self) -> list[ProcessId]:
        """Return the processes that were registered, the supervisor first."""
        try:
            lines = self._processes.read_bytes().split()
        except FileNotFoundError:
            return []
        known = []
        for line in lines:
            with suppress(ValueError):  # Cut by a crash. The attempt's marker still finds it.
                known.append(msgspec.json.decode(line, type=ProcessId))
        return known

    def forget_processes(self) -> None:
        self._processes.unlink(missing_ok=True)

    def tidy(self) -> None:
        """Remove the run's files, except the lock and the commands, which others may read."""
        from xreview_tui.snapshot.removal import remove

        for path in (self.scratch, self.log, self._processes, self._whose):
            remove(path)


def runs_of(folder: Path, sandbox: Path) -> list[RunFiles]:
    """Find the run files of a sandbox's supervisors, without the ledger."""
    runs = (RunFiles(folder, int(file.stem)) for file in folder.glob("[0-9]*.pids"))
    return [run for run in runs if run.serves(sandbox)]
