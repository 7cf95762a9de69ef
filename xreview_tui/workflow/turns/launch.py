"""From a turn's plan to its supervisor: the frozen copy, the turn's record, and the handover."""

import os

import msgspec
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task, require_round_allowed
from xreview_tui.core.reviews import Review, SnapshotRecord, Turn
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.diagnostics import is_verbose
from xreview_tui.runtime.locks import OwnedLock
from xreview_tui.snapshot.survey import FilesChanging
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.assignments import Assignment, assign, material
from xreview_tui.workflow.prepare.attachments import keep_attachments
from xreview_tui.workflow.prepare.baselines import criteria_of
from xreview_tui.workflow.prepare.plan import TRIES, TurnPlan, plan_turn
from xreview_tui.workflow.prepare.snapshots import freeze
from xreview_tui.workflow.proofs.rules.evidence import needs_retest
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.tasks.callers import note_caller
from xreview_tui.workflow.tasks.lifecycle import ensure_saved, known_to
from xreview_tui.workflow.turns.detach import hand_over
from xreview_tui.workflow.turns.job import Job


def begin_turn(ctx: Context, review: Review, plan: TurnPlan, observer: Observer) -> Job:
    """Begin a turn of any kind: make its copy and its prompts, record it, and return its job.

    The caller owns the review's lock, and passes the job on to a supervisor.
    """
    kind = plan.input.kind
    note_caller(ctx)
    if kind.new_snapshot:
        plan, frozen = freeze_workspace(ctx, review, plan, observer)
    else:
        frozen = ctx.ledger.turns(review.uid)[-1].snapshot
    if kind.gives_verdict:
        plan = _retested(ctx, review, plan, frozen)
    assignments, now = [], clock.now()  # A request that comes later goes to the next round.
    if kind.asks_model and not kind.gives_edits:
        assignments = assign(ctx, plan.input, plan.roster)
    for member, _ in plan.roster:
        ctx.sandbox(review.review_id).member_folder(member.name).mkdir(parents=True, exist_ok=True)
    _record_turn(ctx, review, plan, frozen, now, assignments)
    return Job(
        root=os.fsencode(ctx.root),
        home=os.fsencode(ctx.home),
        settings=ctx.settings,
        caller=ctx.caller,
        review_uid=review.uid,
        rule=plan.choice.rule,
        candidates={member.name: order for member, order in plan.roster},
        assignments=assignments,
        changed=list(plan.input.diff),
        close=plan.input.asked.close,
        verbose=is_verbose(),
    )


def require_gate_free(ctx: Context, task: Task, own_uid: int = 0) -> None:
    """Refuse a round if the task allows none, or if another of its gates is running.

    Several at once could outrun the count of rounds, and shop for a PASS.
    """
    require_round_allowed(task)
    for other in ctx.ledger.task_reviews(task.id):
        if other.gives_rounds and other.uid != own_uid and other.status == "open":
            latest = read_record(ctx, other.uid).latest
            judging = latest and latest.ended_at is None and kind_of(latest.kind).gives_verdict
            if judging and ctx.run_files(other).is_locked():
                raise XreviewError(
                    "gate_running",
                    f"The gate review {other.handle} is still running for this task.",
                    f"Run `xreview wait {other.handle}`.",
                )


class _Cancellable(Observer):
    """An observer that ends the copying when the review is cancelled."""

    def __init__(self, ctx: Context, review: Review, inner: Observer) -> None:
        self._run, self._inner = ctx.run_files(review), inner

    def progress(self, phase: str, done: int, total: int) -> None:
        if done < total and self._run.cancel_requested():
            raise XreviewError(
                "cancelled", "Cancelled while the snapshot was taken.", "Start it again."
            )
        self._inner.progress(phase, done, total)


def freeze_workspace(
    ctx: Context, review: Review, plan: TurnPlan, observer: Observer
) -> tuple[TurnPlan, SnapshotRecord]:
    """Fill the review's workspace with the plan's snapshot, and return the plan that it fits.

    If files change meanwhile it plans again, unless checks have already passed on the old content.
    """
    observer, tries_left = _Cancellable(ctx, review, observer), TRIES
    while True:
        turn, snapshot = plan.input, plan.snapshot
        assert snapshot
        try:
            documents = material(ctx, turn, plan.roster)
            return plan, freeze(ctx, review, snapshot, documents, observer)
        except FilesChanging:
            if (tries_left := tries_left - 1) == 0:
                raise
            new = plan_turn(
                ctx, turn.asked, turn.request, turn.scope, turn.task, review, plan.choice, observer
            )
            if new.snapshot and new.snapshot.digest == snapshot.digest:
                plan = replace(plan, snapshot=new.snapshot)
            elif plan.checks:
                raise
            else:
                plan = new


def _record_turn(
    ctx: Context,
    review: Review,
    plan: TurnPlan,
    frozen: SnapshotRecord,
    now: str,
    assignments: list[Assignment],
) -> None:
    """Save the new turn, and what it changes about `review`: request, scope, task and authors."""
    given, asked, kind = plan.input, plan.input.asked, plan.input.kind
    events, private = 0, assignments[0].private if assignments else ()
    with ctx.ledger.writing():
        if given.task and kind.gives_verdict:
            task = ensure_saved(ctx, given.task)
            if review.gives_rounds:
                require_gate_free(ctx, task, review.uid)
                task = replace(task, unreviewed=None)  # The review's request has it now.
            events = len(task.events)
            authors = tuple(dict.fromkeys((*task.authors, *review.authors)))
            ctx.ledger.save_task(replace(task, authors=authors))
        earlier = ctx.ledger.turns(review.uid)
        # The answer that its caller waits for is still that of the turn before.
        kept_notices = earlier[-1].notices if asked.follows else ()
        turn = Turn(
            number=len(earlier) + 1,
            kind=asked.kind,
            by=ctx.actor,
            started_at=now,
            ended_at=None if kind.asks_model else now,
            question=given.request.question if kind.opens_review else asked.question,
            position=asked.position,
            finding_ids=tuple(finding.id for finding in asked.findings),
            finding_id=asked.debated.id if asked.debated else None,
            timeout_sec=asked.timeout_sec or review.request.timeout_sec or ctx.settings.timeout_sec,
            snapshot=frozen,
            members=tuple(member for member, _ in plan.roster),
            checks=plan.checks,
            not_assessed=tuple(given.left_out),
            notices=(*kept_notices, *plan.notices),
            follows=asked.follows,
            events_before=events,
            change_id=given.change_id,
            passed_over=plan.choice.passed_over,
            criteria=criteria_of(given) if kind.gives_verdict else {},
            told={one.member.name: one.told for one in assignments if one.told},
            requests_sha256=ctx.ledger.put_blob(msgspec.json.encode(private)) if private else None,
        )
        ctx.ledger.save_turn(review.uid, turn)
        keep_attachments(ctx, review, plan.attachments)
        ctx.ledger.update_review(
            review.uid,
            request=review.request,
            scope=review.scope,
            task_id=review.task_id,
            authors=review.authors,
            status="open",
            closure=None,
            touched_at=now,
        )
    publish(ctx, review)


def _retested(ctx: Context, review: Review, plan: TurnPlan, frozen: SnapshotRecord) -> TurnPlan:
    """Run again the proved tests that a verdict could settle, and add the results to the plan."""
    findings = known_to(ctx, review)[1] if review.scope.whole else ctx.ledger.findings(review.uid)
    if not (proved := list(filter(needs_retest, findings))):
        return plan
    from xreview_tui.workflow.proofs.execution.retest import retest

    notices = retest(ctx, review, frozen, proved)
    turn = replace(plan.input, record=plan.input.record and read_record(ctx, review.uid))
    return replace(plan, input=turn, notices=[*plan.notices, *notices])


def hand_to_supervisor(ctx: Context, review: Review, lock: OwnedLock, job: Job) -> None:
    """Pass the job and the lock to a supervisor. One that fails to start shows as dead."""
    run = ctx.run_files(review)
    run.forget_processes()
    run.commands.unlink(missing_ok=True)
    with run.log.open("wb") as log:
        hand_over(msgspec.msgpack.encode(job), lock.fd, log.fileno())
