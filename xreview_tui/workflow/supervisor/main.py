"""The supervisor's process. Its imports run while its caller still takes the snapshot."""

import os
import socket
import sys


def _receive() -> tuple[bytes, int]:
    """Wait for the job and the lock, and send stderr to the log. Exit if none comes."""
    with socket.socket(fileno=os.dup(0)) as channel:
        files = socket.recv_fds(channel, 1, 2)[1]
        if not files:
            os._exit(0)
        lock, log = files
        os.dup2(log, 2)
        os.close(log)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        return channel.makefile("rb").read(), lock


def main() -> None:
    """Detach from the caller, wait for a job, and run it."""
    # The first process exits at once, so that ending the caller's process tree spares the review.
    if os.fork():
        os._exit(0)
    os.setsid()
    os.chdir(os.sep)
    for name in os.listdir("/dev/fd"):  # An inherited pipe would keep the caller's caller waiting.
        os.closerange(max(3, int(name)), int(name) + 1)
    from xreview_tui.diagnostics import report_crash

    try:
        try:
            from xreview_tui.workflow.supervisor import runner

            runner.warm_up()
        finally:
            job, lock = _receive()  # Also after a failed import, which then has a log to go to.
        runner.supervise(job, lock)
    except Exception as error:  # noqa: BLE001 - The review shows as dead, with this line.
        print(report_crash(error), file=sys.stderr, flush=True)
    os._exit(0)
