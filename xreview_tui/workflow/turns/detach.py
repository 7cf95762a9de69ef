"""Starting a supervisor, and handing it its job.

Most of a supervisor's start is imports, so a command can `prepare` one before it has a job.
This module imports nothing of xreview's, so that doing so costs the command next to nothing.
"""

import os
import signal
import socket
import sys

PROGRAM = "from xreview_tui.workflow.supervisor.main import main; main()"

_prepared: list[tuple[int, socket.socket]] = []


def _spawn() -> tuple[int, socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        pid = os.posix_spawn(
            sys.executable,
            [sys.executable, "-P", "-c", PROGRAM],  # -P keeps the project off the import path.
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
                (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
            setpgroup=0,
            setsigmask=(),
            # While SIGCHLD is ignored, which is inherited, every exit status reads as 0.
            setsigdef=(signal.SIGCHLD,),
        )
    return pid, ours


def prepare() -> None:
    """For a command that will probably launch a turn. If it does not, the spare ends with it."""
    _prepared.append(_spawn())


def hand_over(job: bytes, lock: int, log: int) -> None:
    """The lock is held even while it is in transit, so the review never looks dead."""
    pid, channel = _prepared.pop() if _prepared else _spawn()
    try:
        with channel:
            socket.send_fds(channel, [b"\0"], [lock, log])
            channel.sendall(job)
    except ConnectionError:
        os.write(log, b"The supervisor ended before it was given the review.\n")
    try:
        os.waitpid(pid, 0)
    except ChildProcessError:
        return  # The caller ignores SIGCHLD, so the kernel has reaped it.
