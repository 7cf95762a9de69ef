"""Beginning a turn: the steps that `start`, `recheck`, `ask`, `debate` and `sync` share."""

import os
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.errors import Refusal
from xreview_tui.core.gate import Task, require_round_allowed
from xreview_tui.core.reviews import CheckResult, Request, Review, Snapshot, Subject, Turn, TurnKind
from xreview_tui.core.text import some
from xreview_tui.prompts.compose import Document
from xreview_tui.runtime import clock
from xreview_tui.runtime.locks import Hold
from xreview_tui.snapshot.survey import Unsteady
from xreview_tui.workflow.context import Context, Observer
from xreview_tui.workflow.prepare import evidence
from xreview_tui.workflow.prepare.assignments import (
    Agenda,
    Places,
    part_diffs,
    places_for,
    seats_for,
)
from xreview_tui.workflow.prepare.reviewer_choice import Choice
from xreview_tui.workflow.prepare.scopes import Look, look
from xreview_tui.workflow.prepare.snapshots import freeze, since
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.tasks import checks, lifecycle
from xreview_tui.workflow.turns.job import Job, launch

_TRIES = 3


class Draft(Struct, frozen=True, kw_only=True):
    """A turn with a fresh look at the project. Making one changes nothing."""

    agenda: Agenda
    seen: Look
    places: Places
    checks: tuple[CheckResult, ...] = ()

    @property
    def documents(self) -> list[Document]:
        return [*self.agenda.documents, *part_diffs(self.agenda, self.places)]

    @property
    def notices(self) -> list[str]:
        notices = []
        if hidden := [str(w) for w in self.agenda.withheld if w.changed]:
            notices.append(f"Changed, but withheld from the reviewer: {some(hidden)}.")
        if self.agenda.missing:
            notices.append(f"The gate has no evidence for: {'; '.join(self.agenda.missing)}.")
        notices += [
            f"Not covered: {gap}. To include that, pass --base." for gap in self.agenda.left_out
        ]
        if self.agenda.request.mode == "gate" and self.agenda.subject.kind != "task":
            notices.append(
                "This gate does not cover the whole task, so it does not count for completion."
            )
        return notices


def draft(
    ctx: Context,
    kind: TurnKind,
    request: Request,
    subject: Subject,
    task: Task | None,
    record: Record | None,
    choice: Choice | None,
    observer: Observer,
) -> Draft:
    seen = _steadily(lambda: look(ctx, subject, request, observer))
    if task and subject.kind == "task":
        evidence.require_base_view(ctx, task, seen)
    documents = evidence.gather(ctx, request, subject, task, seen)
    last_round = next((t for t in reversed(record.turns) if t.verdict), None) if record else None
    if last_round:
        fixes = since(ctx, last_round.snapshot, subject.base, seen)
        documents[seen.plan is not None : seen.plan is not None] = fixes
    missing: tuple[str, ...] = ()
    if task and subject.kind == "task" and kind in ("start", "recheck"):
        missing = evidence.gaps(request, task, documents, checks.has_checks(ctx, task, request))
    agenda = Agenda(
        kind=kind,
        request=request,
        subject=subject,
        task=task,
        record=record,
        diff=seen.selection.diff,
        withheld=tuple(seen.selection.withheld),
        documents=documents,
        missing=missing,
    )
    return Draft(
        agenda=agenda, seen=seen, places=places_for(ctx, agenda, choice.ladders) if choice else []
    )


def _steadily(read: Callable[[], Look]) -> Look:
    for _ in range(_TRIES - 1):
        with suppress(Unsteady):  # The last try reports it.
            return read()
    return read()


def checked(ctx: Context, drafted: Draft, observer: Observer) -> Draft:
    """Run a gate's checks, and add their output to the evidence."""
    agenda = drafted.agenda
    if agenda.task is None or not (agenda.subject.kind == "task" or agenda.request.checks):
        return drafted
    whole = drafted.seen.selection.content if agenda.subject.kind == "task" else None
    results = checks.run_checks(ctx, agenda.task, agenda.request, whole, observer)
    documents = [*agenda.documents, *evidence.check_output(results)]
    return replace(drafted, agenda=replace(agenda, documents=documents), checks=results)


def frozen(
    ctx: Context, review: Review, drafted: Draft, choice: Choice | None, observer: Observer
) -> tuple[Draft, Snapshot]:
    """Take the snapshot. If files move, look again, unless checks vouch for the old look."""
    watching = _Cancellable(ctx, review, observer)
    for _ in range(_TRIES - 1):
        try:
            return drafted, freeze(ctx, review, drafted.seen, drafted.documents, watching)
        except Unsteady:
            old, agenda = drafted, drafted.agenda
            new = draft(
                ctx,
                agenda.kind,
                agenda.request,
                agenda.subject,
                agenda.task,
                agenda.record,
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
        self._run, self._inner = ctx.run(review), inner

    def progress(self, phase: str, done: int, total: int) -> None:
        if done < total and self._run.cancel_requested():
            raise Refusal("cancelled", "Cancelled while the snapshot was taken.", "Start it again.")
        self._inner.progress(phase, done, total)


def require_gate_free(ctx: Context, task: Task, own_uid: int = 0) -> None:
    """One round at a time, or several at once could outrun the count and shop for a PASS."""
    require_round_allowed(task)
    for other in ctx.ledger.task_reviews(task.id) if task.id else ():
        if other.gives_rounds and other.uid != own_uid and other.status == "open":
            latest = read_record(ctx, other.uid).latest
            judging = latest and latest.ended_at is None and latest.kind in ("start", "recheck")
            if judging and ctx.run(other).is_held():
                raise Refusal(
                    "gate_running",
                    f"The gate review {other.review_id} is still running for this task.",
                    f"Run `xreview wait {other.review_id}`.",
                )


def record_sync(ctx: Context, review: Review, snapshot: Snapshot, notices: list[str]) -> None:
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
    hold: Hold,
    agenda: Agenda,
    places: Places,
    snapshot: Snapshot,
    choice: Choice,
    *,
    results: tuple[CheckResult, ...] = (),
    notices: list[str],
    timeout_sec: float | None,
    close: bool,
) -> None:
    """Record the turn and hand it to a supervisor. `review` is saved as it is given."""
    seats, now = seats_for(ctx, agenda, places), clock.now()
    sandbox = ctx.sandbox(review.review_id)
    for member, _ in places:
        sandbox.member_folder(member.name).mkdir(parents=True, exist_ok=True)
    with ctx.ledger.writing():
        events = 0
        if agenda.task and agenda.kind in ("start", "recheck"):
            task = lifecycle.saved(ctx, agenda.task)
            if review.gives_rounds:
                require_gate_free(ctx, task, review.uid)
            events = len(task.events)
            authors = tuple(dict.fromkeys((*task.authors, *review.authors)))
            ctx.ledger.save_task(replace(task, authors=authors))
        turn = Turn(
            number=len(ctx.ledger.turns(review.uid)) + 1,
            kind=agenda.kind,
            by=ctx.actor,
            started_at=now,
            text=agenda.text or (agenda.request.question if agenda.kind == "start" else None),
            finding_id=agenda.debated.id if agenda.debated else None,
            timeout_sec=timeout_sec or review.request.timeout_sec or ctx.settings.timeout_sec,
            snapshot=snapshot,
            members=tuple(member for member, _ in places),
            checks=results,
            not_assessed=(
                *agenda.left_out,
                *(f"no evidence was supplied for {gap}" for gap in agenda.missing),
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
        guard=choice.guard,
        seats=seats,
        changed=list(agenda.diff),
        close=close,
    )
    launch(job, ctx.run(review), hold)
