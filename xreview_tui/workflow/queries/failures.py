"""Why a review's latest turn gave no answer, in the user's words."""

from msgspec.structs import replace

from xreview_tui.core.outcomes import FALLS_THROUGH, fix_for
from xreview_tui.core.receipts import Attempt, discrepancies, is_eligible
from xreview_tui.core.reviews import Turn
from xreview_tui.core.steps import Step
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import Failure
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import Record


def failure_of(ctx: Context, record: Record) -> Failure | None:
    """Return why the review's latest turn gave no answer, if it gave none.

    It must not be running.
    """
    turn = record.latest
    review = record.review
    # Launching it is what would have given it a task.
    was_declined = review.status == "closed" and not (turn or review.task_id) and ctx.has_tasks
    if review.status == "proposed" or was_declined:
        return None
    lost = fix_for("supervisor_lost", review.handle)
    if turn is None:
        return Failure("supervisor_lost", "It ended before a reviewer was launched.", lost)
    if turn.ended_at is None:
        last_log_line = ctx.run_files(record.review).last_log_line()
        message = f"The supervisor died without leaving a receipt. {last_log_line}".strip()
        return Failure("supervisor_lost", message, lost)
    return turn_failure(record, turn)


def turn_failure(record: Record, turn: Turn) -> Failure | None:
    """Return why a turn that has ended failed, if it did."""
    failure, review = _unanswered(record, turn), record.review
    if not turn.finding_ids:
        return failure
    step = Step(kind_of(turn.kind).again, review.review_id, review.handle)
    again = f"Run `{step.command()}` to try again."
    if turn.cancelled:
        return Failure("cancelled", "Cancelled on request.", again)
    if turn.lost:
        return Failure("supervisor_lost", "The supervisor died before it had finished.", again)
    return (
        replace(failure, hint=again) if failure and "recheck" in failure.hint.lower() else failure
    )


def _unanswered(record: Record, turn: Turn) -> Failure | None:
    """Return a failure if a member has no answer that counts, or no receipt backs the verdict."""
    finals = record.final_attempts(turn)
    failed = [
        member.name
        for member in turn.members
        if member.name not in finals or not is_eligible(finals[member.name])
    ]
    if not failed and turn.verdict and not record.backs(turn):
        cause = "The receipts do not bear out the verdict."
        return Failure("receipt_invalid", cause, "See `xreview verify`, then recheck.")
    if not failed:
        return None
    candidates = [
        a for a in record.attempts if a.started.turn == turn.number and a.started.member in failed
    ]
    # Of a reviewer that was asked again, the last attempt says why.
    latest = {(a.started.member, a.started.reviewer): a for a in candidates}
    reasons = [attempt_failure(attempt, record.review.handle) for attempt in latest.values()]
    if not reasons:
        code = "cancelled" if turn.cancelled else "supervisor_lost"
        lost = fix_for("supervisor_lost", record.review.handle)
        return Failure(code, "It ended before a reviewer was launched.", lost)
    untried = turn.passed_over if reasons[-1].code in FALLS_THROUGH else ()
    if len(reasons) == 1 and not untried:
        return reasons[0]
    lines = [*(f"{reason.message} {reason.hint}" for reason in reasons), *untried]
    return Failure(reasons[-1].code, "\n".join(lines), "See `xreview doctor`.")


def attempt_failure(attempt: Attempt, handle: str = "last") -> Failure:
    """Return why an attempt does not count. `handle` is its review's, which a job has not."""
    name, ended = attempt.started.reviewer, attempt.ended
    if ended is None or ended.outcome == "completed":
        problems = "; ".join(discrepancies(attempt)) or "it has no terminal receipt"
        return Failure(
            "receipt_invalid", f"{name}: {problems}.", "See `xreview verify`, then recheck."
        )
    also = [
        f.message
        for f in ended.faults
        if f.outcome == "invalid_output" and ended.outcome == "nonzero_exit"
    ]
    message = " ".join([(ended.message or "").strip(), *also[:1]]).rstrip(".")
    hint = fix_for(ended.outcome, handle)
    return Failure(ended.outcome, f"{name}: {ended.outcome}: {message}.", hint)
