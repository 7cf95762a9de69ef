"""What differs between Linux and macOS.

Snapshot workers import this without site-packages, so psutil is imported only where it is used.
"""

import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

IS_MAC = sys.platform == "darwin"
FINDER_FILE = b".DS_Store"  # Finder writes one into any folder that it shows.

_FICLONE = 0x40049409
_PR_SET_CHILD_SUBREAPER = 36
_AT_FDCWD_MAC, _CLONE_NOOWNERCOPY = -2, 2
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class ProcessFacts(NamedTuple):
    started: str  # the same for as long as it lives, whatever the clock does
    parent: int
    name: str


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None)


@cache
def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()[:8]


def live_process(pid: int) -> ProcessFacts | None:
    return _from_psutil(pid) if IS_MAC else _from_proc(pid)


def _from_proc(pid: int) -> ProcessFacts | None:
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
    return ProcessFacts(f"{_boot()}:{fields[19].decode()}", int(fields[1]), name)


def _from_psutil(pid: int) -> ProcessFacts | None:
    import psutil

    try:
        process: Any = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # The public create_time() shifts with the boot time. This is the kernel's own stamp.
        started = process._proc.create_time(monotonic=True)
        return ProcessFacts(repr(started), process.ppid(), process.name())
    except psutil.NoSuchProcess:
        return None


def children_finder() -> Callable[[int], list[int]]:
    """Returns a function that lists a process's children. Ask for a new one for each look."""
    if not IS_MAC and os.path.exists("/proc/thread-self/children"):
        return _listed_children
    import psutil

    children: dict[int, list[int]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children.setdefault(psutil.Process(pid).ppid(), []).append(pid)
    return lambda pid: children.get(pid, [])


def _listed_children(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(FileNotFoundError, ProcessLookupError):
                listing = Path(f"/proc/{pid}/task/{thread}/children").read_bytes()
                children += map(int, listing.split())
    return children


def adopt_orphans() -> bool:
    """Makes a descendant that detaches itself come to this process, not to init. Linux only."""
    return not IS_MAC and _libc().prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def clone_file(source: int, target: bytes, mode: int) -> bool:
    """Makes a copy that shares the source's blocks. False, with no target, if the disk cannot."""
    if IS_MAC:
        # A clone inherits the source's flags, and a locked one could not be removed.
        if getattr(os.fstat(source), "st_flags", 0):
            return False
        if _libc().fclonefileat(source, _AT_FDCWD_MAC, target, _CLONE_NOOWNERCOPY):
            return False
        os.chmod(target, mode)
        return True
    writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        fcntl.ioctl(writer, _FICLONE, source)
    except OSError:
        os.unlink(target)
        return False
    finally:
        os.close(writer)
    return True


def confiner() -> tuple[Literal["bubblewrap", "sandbox-exec"], str, str]:
    """Returns this system's sandbox tool, its program, and how to get that."""
    if IS_MAC:
        return "sandbox-exec", "sandbox-exec", "Put /usr/bin on PATH."
    return "bubblewrap", "bwrap", "Install the package bubblewrap."


def why_confinement_fails() -> str:
    """The likely cause of a failed probe, and its fix."""
    if IS_MAC:
        return "sandbox-exec does not work inside another sandbox: run xreview outside it."
    if _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return (
            "Ubuntu restricts the user namespaces that bubblewrap needs. An administrator can give "
            "bwrap an AppArmor profile that grants `userns`, or run "
            "`sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
        )
    return "It needs user namespaces, which a container or the kernel's settings can forbid."


def ignores_case(folder: Path) -> bool:
    """Whether its disk takes `A` and `a` for one name, as a Mac's does unless told otherwise."""
    twin = folder.with_name(folder.name.swapcase())
    return twin.exists() and twin.samefile(folder)


def most_watched_folders() -> int:
    """Return how many folders one program may watch, leaving room for the user's editor."""
    try:
        return int(Path("/proc/sys/fs/inotify/max_user_watches").read_bytes()) // 4
    except (OSError, ValueError):
        return 2000
