"""Objections from attempts that failed. They never became findings, so a later round is told."""

from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.findings import place_text
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Review
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.prompts.compose import Document
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import read_record

_MAX_SHOWN = 30
_TITLE = (
    "unconfirmed findings of an attempt that failed; check each, and raise as new any that holds"
)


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


def unconfirmed_document(findings: list[ReportedFinding]) -> Document:
    """Return a document of every BLOCK, and as many WARNs as there is room for."""
    lines = []
    for said in findings[: max(_MAX_SHOWN, sum(said.blocks for said in findings))]:
        lines.append(f"[{said.severity}] {one_line(said.title, 500)}")
        if place := place_text(said.file, said.line, said.end_line):
            lines.append(f"  at {one_line(place)}: {one_line(said.quote or '')}")
        lines.append(f"  {one_line(said.explanation, 1500)}")
    return Document(_TITLE, f"{MATERIAL}/unconfirmed.txt", "\n".join(lines))
