"""What the control room's benchmarks share. They drive the installed program in a terminal."""

import sys
import time

import psutil

from benchmarks.harness import XREVIEW
from tests.rig.project import Project
from tests.rig.scripts import finding, says
from tests.ui.terminal import Terminal

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("ready")

    def on_mount(self):
        self.set_interval(1, lambda: None)

Empty().run()
"""

# The stand-in reviewer reads files whose names say when it read them.
_STREAM = """
import itertools, random, time
cli = DIALECTS[NAME]()
for _ in itertools.islice(itertools.count(), {events}):
    cli.read(f"s{{time.monotonic_ns()}}", f"t{{time.monotonic_ns()}}.py", True)
    time.sleep(random.uniform(0.5, 1.5) / {per_second})
"""


def room(project: Project) -> Terminal:
    return Terminal([XREVIEW], project.root)


def empty_app(project: Project) -> Terminal:
    return Terminal([sys.executable, "-c", _EMPTY_APP], project.root)


def stream(per_second: float, events: int | None = None) -> list[object]:
    return ["python", _STREAM.format(per_second=per_second, events=events)]


def start_running(project: Project, count: int, *steps: list[object], prefix: str = "run") -> None:
    project.codex.plays([["read", "calc.py"], *steps, project.latch().step])
    for number in range(count):
        project.start(f"{prefix}-{number}", "--detach")


def start_answered(project: Project, name: str, findings: int) -> None:
    found = [
        finding(f"Problem {number} of {name}", "WARN", explanation=f"<{name}:{number}> " * 12)
        for number in range(findings)
    ]
    project.codex.plays(says("FAIL", *found))
    project.start(name)


def cpu_percent(terminals: list[Terminal], seconds: float) -> list[float]:
    """Of one core, for each program, over the same stretch of time."""

    def used() -> list[float]:
        return [sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in terminals]

    before, began = used(), time.monotonic()
    while time.monotonic() - began < seconds:
        for terminal in terminals:
            terminal.drains(0.1)
    spent = time.monotonic() - began
    return [100 * (after - first) / spent for first, after in zip(before, used(), strict=True)]


def resident_megabytes(terminal: Terminal) -> float:
    return psutil.Process(terminal.process.pid).memory_info().rss / 1e6


def percentile_95(samples: list[float]) -> list[float]:
    return [sorted(samples)[int(0.95 * (len(samples) - 1))]]
