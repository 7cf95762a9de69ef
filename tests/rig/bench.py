"""A gate review under fault injection, and what must be true however it ends."""

import os
import signal
import sys
from pathlib import Path

import pytest

from tests.rig.project import Reviewer, until
from tests.rig.scripts import answer
from tests.rig.stand_ins import stand_in
from xreview_tui.reviewers.profiles import cli_named
from xreview_tui.runtime.identity import identify

CLIS = ("claude", "codex", "kimi", "gemini", "opencode", "copilot")
REVIEWERS = (*CLIS, "command")
_PLAIN = Path(__file__).with_name("plain_cli.py")
_COMMAND_PROFILE = 'profiles.command = {command = ["command"], family = "mistral"}'

READ = ["read", "calc.py"]
PASS = ["answer", answer("PASS")]
FOREVER = ["python", "signal.pause()"]
NO_GRACE = """
from xreview_tui.runtime import agent_process
agent_process.GRACE_SEC = agent_process._LEFTOVER_GRACE_SEC = 0.02
"""


def columns(names):
    """`make test` runs the matrix for Codex, and `make test-slow` for the others."""
    return [pytest.param(name, marks=[pytest.mark.slow] * (name != "codex")) for name in names]


def child(detached=False):
    """A step that starts a child, which keeps the pipes and never ends by itself.

    A detached one is in another session, and has dropped the attempt's marker.
    """
    how = "env={'PATH': os.environ['PATH']}, start_new_session=True" if detached else ""
    return ["python", f"write(FOLDER + '/child', str({sleeper(how)}.pid))"]


def sleeper(options="start_new_session=True"):
    """Python that starts a process which never ends. Not every build's posix_spawn has setsid."""
    return f"__import__('subprocess').Popen(['sleep', '9999'], {options})"


def kill(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    until(lambda: not any(map(identify, pids)), "the killed to end")


class Bench:
    """Its review is called `r`."""

    def __init__(self, project, nursery, name):
        self.project, self.nursery, self.name = project, nursery, name
        is_plain = name == "command"
        self.reviewer = Reviewer(project.rig, name, _PLAIN) if is_plain else stand_in(project, name)
        self.sandbox = project.sandbox("r")
        if is_plain:
            self.configure("")
        else:  # Spares each test one start of Python.
            first, rest = self.reviewer.program.read_text().split("\n", 1)
            quick = f'[ "$1" != --version ] || exec echo {cli_named(name).tested_version}'
            self.reviewer.program.write_text(f"{first}\n{quick}\n{rest}")

    def configure(self, toml):
        self.project.configure(f"{toml}\n{_COMMAND_PROFILE}")

    def gate(self, script, *args, **options):
        self.reviewer.plays(script)
        names = ("--review-id", "r", "--author", "human", "--reviewer", self.name)
        return self.project.run("gate", *names, "--json", *args, **options)

    def held(self, before=(), after=(READ, PASS)):
        """Starts a review, and returns the latch at which its reviewer waits between the steps."""
        latch = self.project.latch()
        started = self.gate([*before, latch.step, *after], "--detach")
        assert started.code == 0, started
        latch.reached()
        return latch

    def wait(self):
        return self.project.run("wait", "r", "--json")

    def status(self):
        return self.project.run("status", "r", "--json").json

    def supervisor(self):
        return self.status()["runtime"]["supervisor_pid"]

    def child(self):
        return int((self.project.rig / "child").read_text())

    def expire(self):
        """A step at which the deadline passes."""
        flag = str(self.project.rig / "expired")
        self.nursery.inject(f"""
import itertools, time
from xreview_tui.runtime import agent_process
looks = itertools.count()
late = lambda: next(looks) and os.path.exists({flag!r})
agent_process.deadline_clock = lambda: time.monotonic() + (1e6 if late() else 0)
""")
        return ["write", flag, ""]

    def rounds(self):
        ctx = self.project.context()
        return [event.verdict for task in ctx.ledger.tasks(ctx.project_id) for event in task.events]

    def assert_no_process_is_left(self):
        until(lambda: not self.nursery.descendants(), "every process to end")
        if sys.platform != "linux":  # There the nursery adopts no orphans.
            self.project.assert_no_process_is_left()

    def ends(self, result, outcome):
        """A harmless oddity passes. A fault is typed, gives no verdict and uses no round."""
        review = result.json
        attempt = review["attempts"][-1]
        assert attempt["outcome"] == outcome, attempt["faults"]
        found = (result.code, review["state"], review["verdict"], attempt["eligible"])
        if outcome == "completed":
            assert (*found, self.rounds()) == (0, "answered", "PASS", True, ["PASS"])
        else:
            assert (*found, self.rounds()) == (3, "failed", None, False, [])
            assert review["failure"]["code"] == outcome
        self.assert_no_process_is_left()
        return attempt
