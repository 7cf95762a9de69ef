"""How much of the machine a model's command may use, and watching that it does.

Each cap is watched rather than set in the kernel. A test that only got an error from the system
would seem to have failed, where in truth it has shown nothing.
"""

import os
from contextlib import suppress
from pathlib import Path

from xreview_tui.runtime.processes import below
from xreview_tui.snapshot.removal import disk_size

PROCESSES = 500
OUTPUT_BYTES = 50_000_000
MEMORY_BYTES = 4_000_000_000  # or half of the machine's
TEMPORARY_BYTES = 1_000_000_000  # in /tmp and the other folders that lie in memory
DISK_BYTES = 1_000_000_000  # or half of what is free
NEW_FILES = 200_000


class Caps:
    """Watches the commands in one scratch folder, which had `size` bytes when it was made."""

    def __init__(self, folder: Path, size: int) -> None:
        self._folder, self._size = folder, size
        self._disk = os.statvfs(folder)
        self.disk_bytes = min(DISK_BYTES, self._disk.f_bavail * self._disk.f_frsize // 2)
        self._look_at = self.disk_bytes  # how far the free space must fall before it is measured
        self.has_filled_disk = False
        self._own_devices = set(_memory_mounts(os.getpid()))

    def exceeded(self, pid: int) -> str:
        """Return which cap a running command and its children have passed, or ""."""
        pids = below(pid)
        if len(pids) > PROCESSES:
            return f"it ran over {PROCESSES:,} processes at once"
        return _over_memory(pids) or self._over_temporary(pids) or self.over_disk(pids)

    def _over_temporary(self, pids: list[int]) -> str:
        used: dict[str, int] = {}
        for pid in pids[:3]:  # The command itself is below the sandbox's own one or two.
            for device, place in _memory_mounts(pid).items():
                if device not in self._own_devices:
                    with suppress(OSError):  # It has just ended.
                        used[device] = _used_bytes(f"/proc/{pid}/root{place}", device)
        if sum(used.values()) > TEMPORARY_BYTES:
            return f"it wrote over {TEMPORARY_BYTES:,} bytes of temporary files"
        return ""

    def over_disk(self, pids: list[int]) -> str:
        """Return how the folder has grown too large, or "". Others write to the disk too."""
        now = os.statvfs(self._folder)
        if self._disk.f_ffree - now.f_ffree > NEW_FILES:
            walked = (len(folders) + len(files) for _, folders, files in os.walk(self._folder))
            with suppress(RecursionError):
                if sum(walked) <= NEW_FILES:
                    self._disk = now
                    return ""
            self.has_filled_disk = True
            return f"it made over {NEW_FILES:,} files"
        fallen = (self._disk.f_bavail - now.f_bavail) * now.f_frsize
        if fallen <= self._look_at:
            return ""
        self._look_at = fallen + self.disk_bytes // 10
        try:
            if disk_size(self._folder) + _deleted_bytes(pids) - self._size <= self.disk_bytes:
                return ""
        except FileNotFoundError:
            return ""  # It is deleting files. The next look will tell.
        except OSError:
            pass  # It has made its folder unreadable, so the loss counts as its own.
        self.has_filled_disk = True
        return f"it wrote over {self.disk_bytes:,} bytes to the disk"


def _over_memory(pids: list[int]) -> str:
    import psutil

    def used(shared_once: bool) -> int:
        total = 0
        for pid in pids:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                process = psutil.Process(pid)
                memory = process.memory_full_info() if shared_once else process.memory_info()
                total += getattr(memory, "pss", memory.rss)
        return total

    cap = min(MEMORY_BYTES, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)
    if used(shared_once=False) > cap and used(shared_once=True) > cap:  # The second is slow.
        return f"it used over {cap:,} bytes of memory"
    return ""


def _memory_mounts(pid: int) -> dict[str, str]:
    """Return a place for each file system in memory that a process has, by device. Linux only."""
    try:
        lines = Path(f"/proc/{pid}/mountinfo").read_bytes().splitlines()
    except OSError:
        return {}
    rows = (line.split() for line in lines if b" - tmpfs " in line or b" - overlay " in line)
    return {row[2].decode(): os.fsdecode(row[4].replace(rb"\040", b" ")) for row in rows}


def _used_bytes(place: str, device: str) -> int:
    """Return how full a device is. While a sandbox is being built, `place` may be on another."""
    folder = os.open(place, os.O_PATH | os.O_DIRECTORY)
    try:
        number, found = os.fstat(folder).st_dev, os.fstatvfs(folder)
    finally:
        os.close(folder)
    is_there = device == f"{os.major(number)}:{os.minor(number)}"
    return (found.f_blocks - found.f_bfree) * found.f_frsize if is_there else 0


def _deleted_bytes(pids: list[int]) -> int:
    """Return the size of the files that these processes have deleted and still have open."""
    sizes = {}
    for link in (link for pid in pids for link in Path(f"/proc/{pid}/fd").glob("*")):
        with suppress(OSError):
            if (found := link.stat()).st_nlink == 0:
                sizes[found.st_ino] = found.st_size
    return sum(sizes.values())
