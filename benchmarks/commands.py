"""The commands that agents call all the time, and how they grow with the history."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from benchmarks.harness import BARE_PYTHON, XREVIEW, Row, command, interleaved, scratch_project
from tests.rig.project import Project
from tests.rig.scripts import FAILS, finding, says

RUNS = 21


def _beside_python(
    project: Project, work: str, argv: list[str], target: float | None, stdin: bytes = b""
) -> Row:
    ours, bare = (
        command([XREVIEW, *argv], project.root, 0, stdin),
        command(BARE_PYTHON, project.root),
    )
    samples, baseline = interleaved(RUNS, ours, bare)
    return Row(work, samples, "ms", "python -c pass", baseline, target)


def _grow_history(project: Project, total: int) -> None:
    ctx = project.context()
    model = ctx.ledger.review_named(ctx.project_id, "closed")
    assert model
    (turn,), (found,) = ctx.ledger.turns(model.uid), ctx.ledger.findings(model.uid)
    with ctx.ledger.writing():
        for number in range(len(ctx.ledger.reviews(ctx.project_id)), total):
            old = ctx.ledger.save_review(
                replace(model, uid=0, review_id=f"old{number}", task_id=None)
            )
            ctx.ledger.save_turn(old.uid, turn)
            ctx.ledger.save_finding(ctx.project_id, replace(found, review_id=old.review_id))


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        del os.environ["XREVIEW_HOME"]  # Users have none, and finding the state folder takes time.
        project.codex.plays(FAILS)
        project.start("closed", "--close")
        yield _beside_python(project, "`checkpoint`, nothing open", ["checkpoint"], 2)
        yield _beside_python(project, "`hook stop`, nothing open", ["hook", "stop"], 3, b"{}")
        project.start("open")
        yield _beside_python(project, "`status`", ["status", "open"], 5)
        start = ["start", "--author", "claude", "--close", "--cold"]
        yield _beside_python(project, "`start`, small project, instant reviewer", start, 20)
        for total in (1_000, 10_000):
            _grow_history(project, total)
            yield _beside_python(
                project, f"`status`, {total:,} reviews in the ledger", ["status", "open"], None
            )
            yield _beside_python(
                project, f"`list`, {total:,} reviews in the ledger", ["list"], None
            )
        for count in (100, 1_000):
            project.codex.plays(says("FAIL", *(finding(f"Finding {n}") for n in range(count))))
            yield _beside_python(project, f"`start`, {count:,} findings in the answer", start, None)
