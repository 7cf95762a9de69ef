"""Forks real supervisors from a process that has their imports done.

That makes hundreds of reviews affordable, and lets a test inject a fault into the supervisor. It
also adopts whatever they leave behind, so no leak escapes notice by changing its environment.
"""

import contextlib
import ctypes
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil

from xreview_tui.runtime.identity import identify
from xreview_tui.workflow.supervisor.main import main


class Nursery:
    def __init__(self):
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env={})
        self._turn = threading.Lock()
        self.injected = ""

    def inject(self, code):
        """Python that each coming supervisor runs first."""
        self.injected += code + "\n"

    def spawn(self):
        ours, theirs = socket.socketpair()
        with theirs, self._turn:
            order = json.dumps([dict(os.environ), self.injected]).encode() + b"\n"
            socket.send_fds(self._control, [order], [theirs.fileno()])
            return int(self._control.recv(20)), ours

    def descendants(self):
        pid = self._process.pid
        listed = Path(f"/proc/{pid}/task/{pid}/children")
        if listed.exists() and not any(identify(int(n)) for n in listed.read_text().split()):
            return []  # It adopts every orphan, so this spares a scan of all processes.
        found = psutil.Process(pid).children(recursive=True)
        return [process for process in found if identify(process.pid)]

    def close(self):
        self._control.close()
        self._process.wait()


def serve():
    from xreview_tui.core.redaction import redact
    from xreview_tui.reviewers.profiles import built_in, cli_named
    from xreview_tui.workflow.supervisor.runner import warm_up

    if sys.platform == "linux":  # PR_SET_CHILD_SUBREAPER, without relying on the code under test.
        assert ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) == 0
    warm_up()
    redact("token")  # Compiles the patterns.
    for name in (*built_in(), "command"):
        cli_named(name)
    gc.freeze()
    control = socket.socket(fileno=0)
    while (received := socket.recv_fds(control, 1 << 16, 1))[1]:
        order, (channel,) = received[:2]
        while not order.endswith(b"\n"):
            order += control.recv(1 << 16)
        if (pid := os.fork()) == 0:
            os.dup2(channel, 0)
            environment, code = json.loads(order)
            os.environ.update(environment)
            exec(code, {"os": os, "signal": signal})
            main()
        os.close(channel)
        control.send(b"%d" % pid)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                continue


if __name__ == "__main__":
    serve()
