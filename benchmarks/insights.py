"""The log on a large ledger, and what a turn review costs the agent."""

from collections.abc import Iterator
from datetime import date, timedelta

from benchmarks.harness import XREVIEW, Row, command, interleaved, milliseconds, scratch_project
from tests.insights.seeding import seed
from tests.rig.project import until
from xreview_tui.insights.turns import review_turn

REVIEWS = 10_000
MARKS = ["resolved"] * 4 + ["refuted", "withdrawn", "debt", "agree", None, None]


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        ctx = project.context()
        with ctx.ledger.writing():
            for n in range(REVIEWS):
                day = date(2025, 1, 1) + timedelta(days=n * 365 // REVIEWS)
                reviewer = ("codex", "kimi")[n % 2]
                seed(ctx, MARKS, reviewer=reviewer, day=str(day), cli_version=f"1.{day.month}")
        ctx.ledger.close()
        assert project.json("insights")["totals"]["findings"] == 100_000
        variants = ["insights", "insights --json --by direction,subject,project,period"]
        works = [command([XREVIEW, *words.split()], project.root) for words in variants]
        for words, samples in zip(variants, interleaved(7, *works), strict=True):
            yield Row(f"`{words}`, 100,000 findings in 10,000 reviews", samples, target=1000)
    with scratch_project() as project:
        project.configure('author = "claude"')
        ctx, samples = project.context(), []
        for n in range(5):
            samples.append(milliseconds(lambda n=n: review_turn(ctx, f"Task {n}.", "Done.", "s")))
            until(lambda n=n: len(project.codex.calls) > n, "the review")
            project.assert_no_process_is_left()
        assert project.json("insights")["totals"]["answered"] == 5
        yield Row("handing an agent's turn to a background review", samples)
