"""Looking at reviews. Nothing here changes anything."""

import time

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task, gate_state
from xreview_tui.core.outcomes import FALLS_THROUGH, FIXES
from xreview_tui.core.receipts import Attempt, discrepancies, is_eligible, total_usage
from xreview_tui.core.reviews import VERDICT_TURNS, Review, Turn
from xreview_tui.core.states import RUNNING, State, orphan_reason, running_state
from xreview_tui.core.text import well_formed
from xreview_tui.ledger.database import LedgerUnavailable
from xreview_tui.runtime import clock
from xreview_tui.runtime.identity import is_alive
from xreview_tui.workflow import signals
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.lookup import find_review, unknown_review
from xreview_tui.workflow.views import Failure, MemberView, ReviewView, attempt_view, finding_view


class Record(Struct, frozen=True):
    """All that the ledger holds about one review, at one moment."""

    review: Review
    turns: list[Turn]
    attempts: list[Attempt]
    findings: list[Finding]
    task: Task | None

    @property
    def latest(self) -> Turn | None:
        """The latest turn that ran a reviewer."""
        return next((turn for turn in reversed(self.turns) if turn.kind != "sync"), None)

    @property
    def judged(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.kind in VERDICT_TURNS), None)

    @property
    def unfinished(self) -> bool:
        latest = self.latest
        return self.review.status == "open" and (latest is None or latest.ended_at is None)

    def final_attempts(self, turn: Turn | None) -> dict[str, Attempt]:
        """Each member's last attempt: earlier ones were rungs that failed."""
        return {
            a.started.member: a for a in self.attempts if turn and a.started.turn == turn.number
        }

    def backs(self, turn: Turn) -> bool:
        """Whether the receipts bear out the turn's verdict."""
        own = (self.review.review_id, turn.snapshot.content_digest)
        said = {
            member: attempt.ended.answer.verdict
            for member, attempt in self.final_attempts(turn).items()
            if is_eligible(attempt) and attempt.ended and attempt.ended.answer
            if (attempt.started.review_id, attempt.started.content_digest) == own
        }
        if turn.verdict == "PASS":
            return {said.get(member.name) for member in turn.members} == {"PASS"}
        return bool(said)


def read_record(ctx: Context, uid: int) -> Record:
    ledger = ctx.ledger
    with ledger.reading():
        review = ledger.review(uid)
        task = ledger.task(review.task_id) if review.task_id else None
        return Record(review, ledger.turns(uid), ledger.attempts(uid), ledger.findings(uid), task)


def view(ctx: Context, review: Review) -> ReviewView:
    record, run = read_record(ctx, review.uid), ctx.run(review)
    while record.unfinished and not run.is_held():
        # A supervisor writes its ending before it lets go, so only a second look can tell death.
        before, record = record, read_record(ctx, review.uid)
        if len(record.turns) == len(before.turns):
            return view_of(ctx, record, running=False)
    return view_of(ctx, record, running=record.unfinished)


def view_of(ctx: Context, record: Record, running: bool) -> ReviewView:
    review, turn, judged = record.review, record.latest, record.judged
    sandbox, run = ctx.sandbox(review.review_id), ctx.run(review)
    on_disk = sandbox.exists()
    beat_age = run.beat_age() if running else None
    members, damage = _members(ctx, record, running, beat_age, on_disk)
    runtime = signals.combined([member.runtime for member in members])
    if running:
        supervisor = next(iter(run.registered()), None)
        beat = None if beat_age is None else round(beat_age, 2)
        runtime = replace(
            runtime, heartbeat_age_sec=beat, supervisor_pid=supervisor and supervisor.pid
        )
    failure = None if running else _failure(ctx, record)
    silence = runtime.silent_sec if runtime.pid else None
    state = _state(
        record,
        failure,
        running_state(beat_age, silence, ctx.settings.quiet_after) if running else None,
    )
    if review.status == "open" and not on_disk and turn:
        damage = "its sandbox was deleted"
    elif review.status != "open" and on_disk:
        damage = "a sandbox is left of a review that is not open"
    why_orphan = _orphan_reason(ctx, review, state, damage) if on_disk else None
    finals = record.final_attempts(turn)
    gate = gate_state(record.task) if record.task and review.gives_rounds else None
    escalation = (
        gate.latest_round
        if gate and gate.escalated and record.task and record.task.status == "open"
        else None
    )
    snapshot = record.turns[-1].snapshot if record.turns else None
    return ReviewView(
        review_id=review.review_id,
        status=review.status,
        state=state,
        orphan=why_orphan is not None,
        orphan_reason=why_orphan,
        mode=review.mode,
        author=",".join(review.authors),
        authors=review.authors,
        reviewer="+".join(dict.fromkeys(member.reviewer for member in members)) or review.reviewer,
        verdict=judged.verdict if judged and record.backs(judged) else None,
        verdict_reason=judged.verdict_reason if judged else None,
        iteration=next((t.iteration for t in reversed(record.turns) if t.iteration), 0),
        max_rounds=gate.allowed if gate else None,
        counts_for_completion=review.gives_rounds,
        escalate_to_user=escalation is not None,
        dispute_summary=escalation.text
        if escalation
        else judged.dispute_summary
        if judged
        else None,
        workspace=well_formed(str(sandbox.workspace)),
        on_disk=on_disk,
        subject=str(review.subject),
        purpose=review.request.purpose,
        labels=_labels(record),
        turn=turn.number if turn else 0,
        turn_kind=turn.kind if turn else None,
        message=reply_text(finals),
        failure=failure,
        damage=damage,
        notices=record.turns[-1].notices if record.turns else _proposal_notices(review),
        findings=[finding_view(finding) for finding in record.findings],
        unconfirmed_findings=tuple(
            claim
            for attempt in finals.values()
            if attempt.ended and attempt.ended.answer and not is_eligible(attempt)
            for claim in attempt.ended.answer.findings
        ),
        not_assessed=judged.not_assessed if judged else (),
        withheld=snapshot.withheld if snapshot else (),
        changed_files=snapshot.changed if snapshot else None,
        checks=judged.checks if judged else (),
        runtime=runtime,
        stats=total_usage([attempt.ended.usage for attempt in record.attempts if attempt.ended]),
        attempts=[attempt_view(attempt, lost=not running) for attempt in record.attempts],
        members=members if len(members) > 1 else [],
        task_id=review.task_id,
        owner=review.owner,
        taken_over=review.taken_over,
        created_at=review.created_at,
        touched_at=review.touched_at,
        closure=review.closure,
    )


def _members(
    ctx: Context, record: Record, running: bool, beat_age: float | None, on_disk: bool
) -> tuple[list[MemberView], str | None]:
    turn, sandbox = record.latest, ctx.sandbox(record.review.review_id)
    if turn is None:
        return [], None
    finals, views, damage = record.final_attempts(turn), [], None
    for member in turn.members:
        live, broken = (
            signals.live_of(sandbox, member.name, turn.number) if on_disk else (None, None)
        )
        damage = damage or broken
        attempt, quiet_after = finals.get(member.name), ctx.settings.quiet_after
        views.append(
            signals.member_view(member, turn, attempt, live, running, beat_age, quiet_after)
        )
    return views, damage


def _state(record: Record, failure: Failure | None, live_state: State | None) -> State:
    if record.review.status != "open":
        return record.review.status
    return live_state or ("dead" if record.unfinished else "failed" if failure else "answered")


def _orphan_reason(ctx: Context, review: Review, state: State, damage: str | None) -> str | None:
    if state in RUNNING:
        return None
    owner = None if review.taken_over else review.owner.process
    idle = time.time() - clock.epoch(review.touched_at)
    owner_gone = owner is not None and not is_alive(owner)
    return orphan_reason(state, idle, ctx.settings.orphan_after, owner_gone, damage)


def _proposal_notices(review: Review) -> tuple[str, ...]:
    """What a person lets run by approving, beside the reviewer."""
    request = review.request
    commands = [*request.checks, *(["the project's checks, trusted or not"] * request.trust_checks)]
    return tuple(f"On approval it runs: {command}" for command in commands)


def _labels(record: Record) -> tuple[str, ...]:
    started = [attempt.started for attempt in record.attempts]
    shown = {
        "same family": record.review.same_family or any(s.same_family for s in started),
        "scripted": any(s.family == SCRIPTED for s in started),
        "cold": record.review.request.cold,
    }
    return tuple(label for label, applies in shown.items() if applies)


def reply_text(finals: dict[str, Attempt]) -> str | None:
    """What the members that count said, each under its name if there are several."""
    replies = {
        member: attempt.ended.answer.message
        for member, attempt in finals.items()
        if attempt.ended and attempt.ended.answer and is_eligible(attempt)
    }
    if len(finals) == 1:
        return next(iter(replies.values()), None)
    return "\n\n".join(f"{member}: {reply}" for member, reply in replies.items()) or None


def _failure(ctx: Context, record: Record) -> Failure | None:
    turn = record.latest
    if record.review.status == "proposed":
        return None
    if turn is None:
        return Failure(
            "supervisor_lost", "It ended before a reviewer was launched.", FIXES["supervisor_lost"]
        )
    if turn.ended_at is None:
        last_words = ctx.run(record.review).last_words()
        message = f"The supervisor died without leaving a receipt. {last_words}".strip()
        return Failure("supervisor_lost", message, FIXES["supervisor_lost"])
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
    rungs = [
        a for a in record.attempts if a.started.turn == turn.number and a.started.member in failed
    ]
    reasons = [_attempt_failure(attempt) for attempt in rungs]
    if not reasons:
        code = "cancelled" if turn.cancelled else "supervisor_lost"
        return Failure(code, "It ended before a reviewer was launched.", FIXES["supervisor_lost"])
    untried = turn.passed_over if reasons[-1].code in FALLS_THROUGH else ()
    if len(reasons) == 1 and not untried:
        return reasons[0]
    lines = [*(f"{reason.message} {reason.hint}" for reason in reasons), *untried]
    return Failure(reasons[-1].code, "\n".join(lines), "See `xreview doctor`.")


def _attempt_failure(attempt: Attempt) -> Failure:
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
    return Failure(ended.outcome, f"{name}: {ended.outcome}: {message}.", FIXES[ended.outcome])


def status(ctx: Context, name: str) -> ReviewView:
    """One review or sandbox. Without the ledger, the sandbox's own files still answer."""
    try:
        review = find_review(ctx, name)
        if review and review.review_id.lower() == name.lower():
            return view(ctx, review)
    except LedgerUnavailable:
        from xreview_tui.workflow.published import published_view

        if found := published_view(ctx, name):
            return found
        raise
    if name in sandbox_names(str(ctx.root)):
        from xreview_tui.workflow.foreign import foreign_view

        return foreign_view(ctx, name)
    if review is None:
        raise unknown_review(name)
    return view(ctx, review)


def overview(ctx: Context, closed: int = 0) -> list[ReviewView]:
    """Unclosed reviews and all sandboxes, newest first; then `closed` closed ones (-1: all)."""
    names = sandbox_names(str(ctx.root))
    reviews = ctx.ledger.unclosed_reviews(ctx.project_id) if ctx.project_id else []
    listed = {review.review_id for review in reviews}
    views = [view(ctx, review) for review in reviews]
    for name in names:
        if name not in listed:
            from xreview_tui.workflow.foreign import foreign_view

            review = (
                ctx.ledger.review_named(ctx.project_id, well_formed(name))
                if ctx.project_id
                else None
            )
            views.append(
                view(ctx, review)
                if review and review.review_id == name
                else foreign_view(ctx, name)
            )
    if closed and ctx.project_id:
        shown = {found.review_id for found in views}
        recent = ctx.ledger.reviews(ctx.project_id, closed + len(shown) if closed > 0 else -1)
        older = [review for review in recent if review.review_id not in shown]
        views += [view(ctx, review) for review in (older[:closed] if closed > 0 else older)]
    return views
