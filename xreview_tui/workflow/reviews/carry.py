"""`gate --reuse`: carrying a PASS over to the same change. The checks run, and no model does."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.actors import Actor
from xreview_tui.core.gate import GateEvent, Task, gate_state
from xreview_tui.core.reviews import Closure, Request, Review, Scope, Turn
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.authors import authors_found, authors_named
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.queries.unconfirmed import has_unconfirmed_block
from xreview_tui.workflow.tasks import checks, lifecycle
from xreview_tui.workflow.tasks.gate_scope import task_and_scope, work_for
from xreview_tui.workflow.tasks.remembered import with_remembered
from xreview_tui.workflow.tasks.reuse import change_id_of, reusable_pass
from xreview_tui.workflow.tasks.work import Work
from xreview_tui.workflow.turns.launch import require_gate_free


class Carriable(Struct, frozen=True):
    """A PASS that applies to some work, with that work's task, scope and authors."""

    task: lifecycle.FoundTask
    scope: Scope
    source: Record
    turn: Turn
    authors: tuple[str, ...]


def pass_to_carry(work: Work, request: Request) -> Carriable | None:
    """Return the PASS that `carry` would take over, if there is one. It changes nothing."""
    ctx = work.ctx
    task, scope = task_and_scope(work, request)
    if not scope or scope.partial or not (found := reusable_pass(work, task)):
        return None
    if has_unconfirmed_block(ctx, task):
        return None
    source, turn = found
    present = (*authors_named(ctx, request.authors), *authors_found(ctx, scope, task))
    authors = tuple(dict.fromkeys((*task.authors, *source.review.authors, *present)))
    if any(a.started.family in authors for a in source.final_attempts(turn).values()):
        return None
    return Carriable(task, scope, source, turn, authors)


def carry(
    ctx: Context, review: Review, save_new: Callable[[Context, Review], Review], observer: Observer
) -> Review | None:
    """Record `review` as closed, with a PASS carried from an earlier one. None if none applies."""
    request, work = review.request, work_for(ctx, review.request)
    if not (found := pass_to_carry(work, request)):
        return None
    task, scope, source, turn = found.task, found.scope, found.source, found.turn
    require_gate_free(ctx, task)
    request = with_remembered(ctx, task, request, scope)
    task = lifecycle.seen_with(replace(task, authors=found.authors), work)
    # The PASS rested on its review's checks too, and the base may have broken them.
    request = replace(
        request, checks=tuple(dict.fromkeys((*source.review.request.checks, *request.checks)))
    )
    results = checks.run_checks(ctx, task, request, work.content, observer, work.commit)
    now = clock.now()
    carried = Turn(
        number=1,
        kind="start",
        by=ctx.actor,
        started_at=now,
        ended_at=now,
        snapshot=replace(turn.snapshot, content_digest=work.digest),
        checks=results,
        verdict="PASS",
        verdict_reason=_reason(source, turn),
        iteration=gate_state(task).fails + 1,
        not_assessed=turn.not_assessed,
        coverage=turn.coverage,
        change_id=change_id_of(work, task.start),
        carried_from=(source.review.uid, turn.number),
    )
    with ctx.project_lock(), ctx.ledger.writing():
        saved = lifecycle.ensure_saved(ctx, task)
        require_gate_free(ctx, saved)
        if len(saved.events) != len(task.events):  # A round ended while the checks ran.
            return None
        review = replace(
            review,
            request=request,
            task_id=saved.id,
            status="closed",
            closure=Closure(now, ctx.actor, reason="it needed no sandbox"),
            scope=scope,
            title=source.review.title,
            authors=found.authors,
            reviewer=source.review.reviewer,
        )
        review = save_new(ctx, review)
        _record(ctx, saved, review, carried)
    return review


def _reason(source: Record, turn: Turn) -> str:
    return (
        f"The PASS was carried from round {turn.iteration} of {source.review.handle}, "
        "which judged the same change. No model was asked."
    )


def _record(ctx: Context, task: Task, review: Review, turn: Turn) -> None:
    """Save the carried turn, and add its round to the task."""
    ctx.ledger.save_turn(review.uid, turn)
    event = GateEvent(
        kind="round",
        at=turn.started_at,
        by=Actor("reviewer", review.reviewer),
        content_digest=turn.snapshot.content_digest,
        verdict="PASS",
        review_id=review.review_id,
        turn=turn.number,
        text=turn.verdict_reason,
        base=review.scope.base,
        change_id=turn.change_id,
        carried=True,
    )
    ctx.ledger.save_task(replace(task, events=(*task.events, event), unreviewed=None))
