"""Objections from attempts that failed. They never became findings, so a later round is due."""

from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Review
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import read_record


def unconfirmed_findings(
    ctx: Context, task: Task | None, review: Review | None = None
) -> list[ReportedFinding]:
    """Return failed attempts' BLOCKs and WARNs that no gate, nor their review, has judged since."""
    reviews = ctx.ledger.task_reviews(task.id) if task and task.id else [*filter(None, [review])]
    records = [read_record(ctx, one.uid) for one in reviews]
    verdicts = [
        (record.review, turn.started_at)
        for record in records
        for turn in record.turns
        if turn.verdict and not turn.carried_from
    ]
    found: dict[tuple[str, str | None, str], ReportedFinding] = {}
    for record in records:
        judged_at = [
            at
            for other, at in verdicts
            if other is record.review or (other.gives_rounds and not other.scope.partial)
        ]
        for turn in record.turns:
            is_judged_since = any(at > (turn.ended_at or at) for at in judged_at)
            if is_judged_since or kind_of(turn.kind).gives_opinions:
                continue
            for said in record.unconfirmed(turn):
                if said.severity != "INFO" and said.status in ("new", "stands"):
                    found[said.severity, said.file, said.title] = said
    return sorted(found.values(), key=lambda said: not said.blocks)


def has_unconfirmed_block(ctx: Context, task: Task) -> bool:
    return any(said.blocks for said in unconfirmed_findings(ctx, task))
