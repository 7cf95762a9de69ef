"""What was said in a review, and what it was shown. All of it outlives the sandbox."""

from xreview_tui.core.receipts import Attempt, is_eligible, total_usage
from xreview_tui.core.results import Reply, ReviewTotals, TurnEntry
from xreview_tui.core.views import ReportedView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import record_named, stored_diff
from xreview_tui.workflow.queries.signals import sum_progress
from xreview_tui.workflow.queries.staleness import Digests, PresentDigests, compared
from xreview_tui.workflow.views import as_views


def _reply(ctx: Context, attempt: Attempt, with_prompt: bool) -> Reply:
    started, ended = attempt.started, attempt.ended
    answer = ended.answer if ended else None
    unparsed = ended.answer_text if ended else ""
    return Reply(
        member=started.member,
        reviewer=started.reviewer,
        outcome=ended.outcome if ended else None,
        eligible=is_eligible(attempt),
        text=answer.message if answer else unparsed,
        error=ended.message if ended else None,
        findings=as_views(answer.findings if answer else (), ReportedView),
        session_id=ended.session_id if ended else None,
        prompt=ctx.ledger.blob(started.prompt_sha256).decode() if with_prompt else None,
    )


def conversation(
    ctx: Context, name: str, with_prompts: bool = False, now: Digests | None = None
) -> list[TurnEntry]:
    """Return each turn of the review, with its replies."""
    record = record_named(ctx, name)
    entries = [
        TurnEntry(
            number=turn.number,
            kind=turn.kind,
            at=turn.started_at,
            by=str(turn.by),
            text=turn.summary,
            finding_id=turn.finding_id,
            verdict=record.verdict_of(turn),
            committed=record.review.request.committed,
            judged_digest=record.whole_digest(turn),
            notices=turn.notices,
            replies=[
                _reply(ctx, a, with_prompts)
                for a in record.attempts
                if a.started.turn == turn.number
            ],
        )
        for turn in record.turns
    ]
    now = now or PresentDigests(ctx)
    return [compared(entry, now) for entry in entries]


def reviewed_diff(ctx: Context, name: str) -> dict[str, str]:
    """Return each changed file's part of the latest snapshot's diff; for a plan, its text."""
    turns = ctx.ledger.turns(get_review(ctx, name, "read").uid)
    return stored_diff(ctx, turns[-1].snapshot) if turns else {}


def totals(ctx: Context, name: str) -> ReviewTotals:
    """Add up a review's time, tokens and tool calls. Failed attempts count: they were paid for."""
    record = record_named(ctx, name)
    ended = [a.ended for a in record.attempts if a.ended and a.ended.termination != "lost"]
    return ReviewTotals(
        len(record.turns),
        len(record.attempts),
        round(sum(e.elapsed_sec or 0 for e in ended), 3) if ended else None,
        total_usage([e.usage for e in ended]),
        sum_progress([e.progress for e in ended]) if ended else None,
    )
