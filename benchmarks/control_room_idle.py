"""The control room's first frame, and what it costs while nothing happens."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from benchmarks import control_room_rig as rig
from benchmarks.harness import Row, scratch_project
from tests.rig.project import Project
from tests.ui.terminal import Terminal

_HISTORY, _WORKSPACE_FILES = 10_000, 50_000
_CHURN = """
import itertools, time
for number in itertools.count():
    open(f"node_modules/{number % 200}.js", "w").write(str(number))
    time.sleep(0.005)
"""


def _add_history(project: Project) -> None:
    """One real review of an ended task, with its findings, copied until the ledger is long."""
    rig.start_answered(project, "old", 3)
    project.json("close", "old")
    project.json("task", "abandon", "--reason", "It is history.", person=True)
    ctx = project.context()
    (old,) = ctx.ledger.reviews(ctx.project_id)
    findings = ctx.ledger.findings(old.uid)
    with ctx.ledger.writing():
        for name in (f"old-{number}" for number in range(_HISTORY - 1)):
            ctx.ledger.save_review(replace(old, uid=0, review_id=name))
            for found in findings:
                ctx.ledger.save_finding(ctx.project_id, replace(found, review_id=name))


def _times_to(launch: Callable[[], Terminal], *texts: str) -> list[float]:
    began, times = time.perf_counter(), []
    with launch() as terminal:
        for text in texts:
            terminal.sees(text)
            times.append((time.perf_counter() - began) * 1000)
    return times


def _first_frame(project: Project) -> Iterator[Row]:
    runs = [
        _times_to(lambda: rig.empty_app(project), "ready")
        + _times_to(lambda: rig.room(project), "checkpoint", "Problem 0 of open-0")
        for _ in range(10)
    ][1:]
    empty, frame, filled = (list(samples) for samples in zip(*runs, strict=True))
    work, baseline = f"control room's first frame, {_HISTORY:,} reviews", "an empty Textual app"
    yield Row(work, frame, "ms", baseline, empty, 1.5)
    yield Row("the same, until its reviews and findings are drawn", filled, "ms", baseline, empty)


def _fill(workspace: Path) -> None:
    for folder in (workspace / f"d{number}" for number in range(_WORKSPACE_FILES // 100)):
        folder.mkdir()
        (folder / "0.py").touch()
        for number in range(1, 100):
            os.link(folder / "0.py", folder / f"{number}.py")


def _watches_inside(terminal: Terminal, entry: Path, workspaces: list[Path]) -> int:
    """By the kernel's own list of what the process watches."""
    listed = "".join(p.read_text() for p in Path(f"/proc/{terminal.process.pid}/fdinfo").iterdir())
    watched = {int(word[4:], 16) for word in listed.split() if word.startswith("ino:") and word[4:]}
    if entry.stat().st_ino not in watched:
        raise RuntimeError("the sandbox itself is not watched, so this count would mean nothing")
    folders = (folder for top in workspaces for folder, _, _ in os.walk(top))
    return sum(os.stat(folder).st_ino in watched for folder in folders)


def _idle(project: Project) -> Iterator[Row]:
    workspaces = [project.workspace(name) for name in project.sandboxes()]
    for workspace in workspaces:
        _fill(workspace)
    project.write(".gitignore", "node_modules/\n")
    (project.root / "node_modules").mkdir()
    churn = subprocess.Popen([sys.executable, "-c", _CHURN], cwd=project.root)
    try:
        with rig.room(project) as room, rig.empty_app(project) as empty:
            room.sees("Problem 0 of open-0")
            rig.cpu_percent([room, empty], 3)
            ours, theirs = rig.cpu_percent([room, empty], 20)
            yield Row("idle control room, five 50,000-file workspaces", [ours], "% CPU", target=1)
            work = "the same, above an empty app with a one-second timer"
            yield Row(work, [ours - theirs], "% CPU", target=0.5)
            yield Row("control room's memory", [rig.resident_megabytes(room)], "MB", target=100)
            if sys.platform == "linux":
                inside = _watches_inside(room, project.sandbox(project.sandboxes()[0]), workspaces)
                yield Row("file watches inside a workspace", [inside], "watches", target=0)
    finally:
        churn.kill()
        churn.wait()


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        _add_history(project)
        for number in range(5):
            rig.start_answered(project, f"open-{number}", 3)
        yield from _first_frame(project)
        yield from _idle(project)
