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
    """Start a supervisor that waits for its job. Return its pid, and the socket to it."""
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
    """Start a supervisor ahead of its job. If it is given none, it ends with the command."""
    _prepared.append(_spawn())


def hand_over(job: bytes, lock: int, log: int) -> None:
    """Send a supervisor its job, the lock and the log. The lock stays taken in transit."""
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
