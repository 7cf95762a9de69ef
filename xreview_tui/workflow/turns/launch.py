"""Beginning a turn: the steps that `start`, `recheck`, `ask`, `debate` and `sync` share."""

import os
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task, require_round_allowed
from xreview_tui.core.reviews import (
    CheckResult,
    Request,
    Review,
    Scope,
    SnapshotRecord,
    Turn,
    TurnKind,
)
from xreview_tui.core.text import short_list
from xreview_tui.prompts.compose import Document
from xreview_tui.runtime import clock
from xreview_tui.runtime.locks import HeldLock
from xreview_tui.snapshot.survey import FilesChanging
from xreview_tui.workflow.context import Context, Observer
from xreview_tui.workflow.prepare import evidence
from xreview_tui.workflow.prepare.assignments import (
    Roster,
    TurnInput,
    assign,
    make_roster,
    part_diffs,
)
from xreview_tui.workflow.prepare.reviewer_choice import ReviewerChoice
from xreview_tui.workflow.prepare.scopes import Snapshot, read_snapshot
from xreview_tui.workflow.prepare.snapshots import changes_since, freeze
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.tasks import checks, lifecycle
from xreview_tui.workflow.turns.job import Job, launch

_TRIES = 3


class TurnPlan(Struct, frozen=True, kw_only=True):
    """A turn with a fresh look at the project. Making one changes nothing."""

    turn_input: TurnInput
    seen: Snapshot
    roster: Roster
    checks: tuple[CheckResult, ...] = ()

    @property
    def documents(self) -> list[Document]:
        return [*self.turn_input.documents, *part_diffs(self.turn_input, self.roster)]

    @property
    def notices(self) -> list[str]:
        notices = []
        if hidden := [str(w) for w in self.turn_input.withheld if w.changed]:
            notices.append(f"Changed, but withheld from the reviewer: {short_list(hidden)}.")
        if self.turn_input.missing:
            notices.append(f"The gate has no evidence for: {'; '.join(self.turn_input.missing)}.")
        notices += [
            f"Not covered: {gap}. To include that, pass --base." for gap in self.turn_input.left_out
        ]
        if self.turn_input.request.mode == "gate" and self.turn_input.scope.kind != "task":
            notices.append(
                "This gate does not cover the whole task, so it does not count for completion."
            )
        return notices


def draft(
    ctx: Context,
    kind: TurnKind,
    request: Request,
    scope: Scope,
    task: Task | None,
    record: Record | None,
    choice: ReviewerChoice | None,
    observer: Observer,
) -> TurnPlan:
    seen = _steadily(lambda: read_snapshot(ctx, scope, request, observer))
    if task and scope.kind == "task":
        evidence.require_base_view(ctx, task, seen)
    documents = evidence.gather(ctx, request, scope, task, seen)
    last_round = next((t for t in reversed(record.turns) if t.verdict), None) if record else None
    if last_round:
        fixes = changes_since(ctx, last_round.snapshot, scope.base, seen)
        documents[seen.plan is not None : seen.plan is not None] = fixes
    missing: tuple[str, ...] = ()
    if task and scope.kind == "task" and kind in ("start", "recheck"):
        missing = evidence.gaps(request, task, documents, checks.has_checks(ctx, task, request))
    turn_input = TurnInput(
        kind=kind,
        request=request,
        scope=scope,
        task=task,
        record=record,
        diff=seen.selection.diff,
        withheld=tuple(seen.selection.withheld),
        documents=documents,
        missing=missing,
    )
    return TurnPlan(
        turn_input=turn_input,
        seen=seen,
        roster=make_roster(ctx, turn_input, choice.fallback_orders) if choice else [],
    )


def _steadily(read: Callable[[], Snapshot]) -> Snapshot:
    for _ in range(_TRIES - 1):
        with suppress(FilesChanging):  # The last try reports it.
            return read()
    return read()


def checked(ctx: Context, drafted: TurnPlan, observer: Observer) -> TurnPlan:
    """Run a gate's checks, and add their output to the evidence."""
    turn_input = drafted.turn_input
    if turn_input.task is None or not (
        turn_input.scope.kind == "task" or turn_input.request.checks
    ):
        return drafted
    whole = drafted.seen.selection.content if turn_input.scope.kind == "task" else None
    results = checks.run_checks(ctx, turn_input.task, turn_input.request, whole, observer)
    documents = [*turn_input.documents, *evidence.check_output(results)]
    return replace(drafted, turn_input=replace(turn_input, documents=documents), checks=results)


def frozen(
    ctx: Context,
    review: Review,
    drafted: TurnPlan,
    choice: ReviewerChoice | None,
    observer: Observer,
) -> tuple[TurnPlan, SnapshotRecord]:
    """Take the snapshot. If files move, look again, unless checks vouch for the old look."""
    watching = _Cancellable(ctx, review, observer)
    for _ in range(_TRIES - 1):
        try:
            return drafted, freeze(ctx, review, drafted.seen, drafted.documents, watching)
        except FilesChanging:
            old, turn_input = drafted, drafted.turn_input
            new = draft(
                ctx,
                turn_input.kind,
                turn_input.request,
                turn_input.scope,
                turn_input.task,
                turn_input.record,
                choice,
                watching,
            )
            if new.seen.digest == old.seen.digest:
                drafted = replace(old, seen=new.seen)
            elif old.checks:
                raise
            else:
                drafted = new
    return drafted, freeze(ctx, review, drafted.seen, drafted.documents, watching)


class _Cancellable(Observer):
    def __init__(self, ctx: Context, review: Review, inner: Observer) -> None:
        self._run, self._inner = ctx.run_files(review), inner

    def progress(self, phase: str, done: int, total: int) -> None:
        if done < total and self._run.cancel_requested():
            raise XreviewError(
                "cancelled", "Cancelled while the snapshot was taken.", "Start it again."
            )
        self._inner.progress(phase, done, total)


def require_gate_free(ctx: Context, task: Task, own_uid: int = 0) -> None:
    """One round at a time, or several at once could outrun the count and shop for a PASS."""
    require_round_allowed(task)
    for other in ctx.ledger.task_reviews(task.id) if task.id else ():
        if other.gives_rounds and other.uid != own_uid and other.status == "open":
            latest = read_record(ctx, other.uid).latest
            judging = latest and latest.ended_at is None and latest.kind in ("start", "recheck")
            if judging and ctx.run_files(other).is_held():
                raise XreviewError(
                    "gate_running",
                    f"The gate review {other.review_id} is still running for this task.",
                    f"Run `xreview wait {other.review_id}`.",
                )


def record_sync(ctx: Context, review: Review, snapshot: SnapshotRecord, notices: list[str]) -> None:
    now = clock.now()
    with ctx.ledger.writing():
        number = len(ctx.ledger.turns(review.uid)) + 1
        turn = Turn(
            number=number,
            kind="sync",
            by=ctx.actor,
            started_at=now,
            ended_at=now,
            snapshot=snapshot,
            notices=tuple(notices),
        )
        ctx.ledger.save_turn(review.uid, turn)
        ctx.ledger.save_review(replace(review, touched_at=now))
    publish(ctx, review)


def begin(
    ctx: Context,
    review: Review,
    lock: HeldLock,
    turn_input: TurnInput,
    roster: Roster,
    snapshot: SnapshotRecord,
    choice: ReviewerChoice,
    *,
    results: tuple[CheckResult, ...] = (),
    notices: list[str],
    timeout_sec: float | None,
    close: bool,
) -> None:
    """Record the turn and hand it to a supervisor. `review` is saved as it is given."""
    assignments, now = assign(ctx, turn_input, roster), clock.now()
    sandbox = ctx.sandbox(review.review_id)
    for member, _ in roster:
        sandbox.member_folder(member.name).mkdir(parents=True, exist_ok=True)
    with ctx.ledger.writing():
        events = 0
        if turn_input.task and turn_input.kind in ("start", "recheck"):
            task = lifecycle.ensure_saved(ctx, turn_input.task)
            if review.gives_rounds:
                require_gate_free(ctx, task, review.uid)
            events = len(task.events)
            authors = tuple(dict.fromkeys((*task.authors, *review.authors)))
            ctx.ledger.save_task(replace(task, authors=authors))
        turn = Turn(
            number=len(ctx.ledger.turns(review.uid)) + 1,
            kind=turn_input.kind,
            by=ctx.actor,
            started_at=now,
            text=turn_input.text
            or (turn_input.request.question if turn_input.kind == "start" else None),
            finding_id=turn_input.debated.id if turn_input.debated else None,
            timeout_sec=timeout_sec or review.request.timeout_sec or ctx.settings.timeout_sec,
            snapshot=snapshot,
            members=tuple(member for member, _ in roster),
            checks=results,
            not_assessed=(
                *turn_input.left_out,
                *(f"no evidence was supplied for {gap}" for gap in turn_input.missing),
            ),
            notices=tuple(notices),
            events_before=events,
            passed_over=choice.passed_over,
        )
        ctx.ledger.save_turn(review.uid, turn)
        ctx.ledger.save_review(replace(review, touched_at=now))
    publish(ctx, review)
    job = Job(
        root=os.fsencode(ctx.root),
        home=os.fsencode(ctx.home),
        settings=ctx.settings,
        caller=ctx.caller,
        review_uid=review.uid,
        rule=choice.rule,
        assignments=assignments,
        changed=list(turn_input.diff),
        close=close,
    )
    launch(job, ctx.run_files(review), lock)
