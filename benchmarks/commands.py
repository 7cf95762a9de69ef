"""The commands that agents call all the time, and how they grow with the history."""

import argparse
import os
import re
import shutil
from collections.abc import Iterator
from random import Random

from msgspec.structs import replace

from benchmarks.harness import BARE_PYTHON, XREVIEW, Row, command, interleaved, scratch_project
from tests.rig.project import Project
from tests.rig.scripts import CALC, FAILS, finding, says
from xreview_tui.config.home import state_dir

RUNS = 21


def _beside_python(
    project: Project,
    work: str,
    argv: list[str],
    target: float | None,
    stdin: bytes = b"",
    runs: int = RUNS,
) -> Row:
    ours, bare = (
        command([XREVIEW, *argv], project.root, 0, stdin),
        command(BARE_PYTHON, project.root),
    )
    samples, baseline = interleaved(runs, ours, bare)
    return Row(work, samples, "ms", "python -c pass", baseline, target)


def _grow_history(project: Project, total: int) -> None:
    """Copies of the review `closed`, ten to a completed task."""
    ctx = project.context()
    model = ctx.ledger.review_named(ctx.project_id, "closed")
    assert model and model.task_id
    (turn,), (found,) = ctx.ledger.turns(model.uid), ctx.ledger.findings(model.uid)
    task = ended = ctx.ledger.task(model.task_id)
    with ctx.ledger.writing():
        for count, number in enumerate(range(len(ctx.ledger.reviews(ctx.project_id)), total)):
            if count % 10 == 0:
                task = ctx.ledger.save_task(replace(ended, id=0))
            old = replace(
                model, uid=0, review_id=f"old{number}", alias=f"o{number}", task_id=task.id
            )
            ctx.ledger.save_turn(ctx.ledger.save_review(old).uid, turn)
            ctx.ledger.save_finding(ctx.project_id, replace(found, review_id=old.review_id))


def _with_history(project: Project) -> Iterator[Row]:
    """Two copies of one ledger, so that both sizes can be timed in turn."""
    small, large = state_dir().with_name("small"), state_dir()
    _grow_history(project, 100)
    shutil.copytree(large, small)
    _grow_history(project, 10_000)
    for name in ("status", "findings", "list"):
        runs = (
            command(["env", f"XREVIEW_HOME={home}", XREVIEW, name], project.root)
            for home in (large, small)
        )
        samples, baseline = interleaved(RUNS, *runs)
        work = f"`{name}`, 10,000 reviews of ended tasks"
        yield Row(work, samples, "ms", "with 100", baseline, None if name == "list" else 1.5)


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        del os.environ["XREVIEW_HOME"]  # Users have none, and finding the state folder takes time.
        project.codex.plays(FAILS)
        project.start("closed", "--close")
        project.json("mark", "closed", "F-01", "refuted", "--note", "No.", person=True)
        project.json("override", "--reason", "A history is needed.", person=True)
        project.json("complete")
        project.write("calc.py", CALC + "# The next task.\n")
        yield _beside_python(project, "`checkpoint`, nothing open", ["checkpoint"], 2)
        yield _beside_python(project, "`hook stop`, nothing open", ["hook", "stop"], 3, b"{}")
        project.start("open")
        yield _beside_python(project, "`status`", ["status", "open"], 5)
        start = ["start", "--author", "claude", "--close", "--cold"]
        yield _beside_python(project, "`start`, small project, instant reviewer", start, 20)
        yield from _with_history(project)
    with scratch_project() as project:
        yield _with_remembered(project)


def _with_remembered(project: Project) -> Row:
    """A bad case: all are about one line, in words that overlap, and none repeats another."""
    chance, words = Random(1), sorted(set(re.findall(r"[a-z]{4,}", argparse.__doc__ + re.__doc__)))

    def reports(count: int) -> list[dict[str, object]]:
        texts = (" ".join(chance.sample(words, 25)) for _ in range(count))
        return [finding(text[:40], explanation=text[40:]) for text in texts]

    project.codex.plays(says("FAIL", *reports(1)))
    project.start("old", "--close")
    project.json("mark", "old", "F-01", "refuted", "--note", "No.", person=True)
    project.json("task", "abandon", "--reason", "The next one remembers it.", person=True)
    empty, full, ctx = state_dir().with_name("empty"), state_dir(), project.context()
    shutil.copytree(full, empty)
    (model,) = ctx.ledger.findings(ctx.ledger.reviews(ctx.project_id)[0].uid)
    with ctx.ledger.writing():
        for number, said in enumerate(reports(2_999), 2):
            source = replace(model.sources[0], title=said["title"], explanation=said["explanation"])
            ctx.ledger.save_finding(
                ctx.project_id, replace(model, id=f"F-{number:02}", sources=(source,))
            )
    project.codex.plays(says("FAIL", *reports(100)))
    start = [XREVIEW, "start", "--author", "claude", "--close"]
    runs = (command(["env", f"XREVIEW_HOME={h}", *start], project.root) for h in (full, empty))
    samples, baseline = interleaved(5, *runs)
    work = "`start` that records 100 findings against 3,000 remembered ones"
    return Row(work, samples, "ms", "with one", baseline, 1.2)
