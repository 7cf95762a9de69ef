"""One review's view, from its record, its lock and its sandbox.

A review's state is never stored. A turn without an ending is running while the review's lock is
taken, and dead once it is free.
"""

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.gate import escalating_round, gate_state
from xreview_tui.core.proofs import SUPERVISOR_DIED
from xreview_tui.core.receipts import total_usage
from xreview_tui.core.reviews import Review
from xreview_tui.core.states import RUNNING, State, orphan_reason, running_state
from xreview_tui.core.text import well_formed
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import Failure, MemberView, ReportedView, ReviewView
from xreview_tui.runtime.identity import is_alive
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import signals
from xreview_tui.workflow.queries.failures import failure_of
from xreview_tui.workflow.queries.records import Record, read_record, reply_text
from xreview_tui.workflow.queries.staleness import Digests, PresentDigests, compared
from xreview_tui.workflow.views import (
    as_views,
    attempt_view,
    finding_view,
    refinement_view,
)


def view(ctx: Context, review: Review, now: Digests | None = None) -> ReviewView:
    """Return the review's view. For a PASS it reads the project, unless `now` is given."""
    now = now or PresentDigests(ctx)
    record, run = read_record(ctx, review.uid), ctx.run_files(review)
    while record.unfinished and not run.is_locked():
        # A supervisor writes its ending before it lets go, so only a second look can tell death.
        before, record = record, read_record(ctx, review.uid)
        if len(record.turns) == len(before.turns):
            return view_of(ctx, record, now, running=False)
    return view_of(ctx, record, now, running=record.unfinished)


def view_of(ctx: Context, record: Record, now: Digests, running: bool) -> ReviewView:
    """Return the view of a record that is already read, with a PASS compared with `now`."""
    review, turn, judged = record.review, record.latest, record.judged
    sandbox, run = ctx.sandbox_of(review), ctx.run_files(review)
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
    failure = None if running else failure_of(ctx, record)
    silence = runtime.silent_sec if runtime.pid else None
    live_state = running_state(beat_age, silence, ctx.settings.quiet_after) if running else None
    state = _state(record, failure, live_state)
    if review.status == "open" and not on_disk and turn:
        damage = "its sandbox was deleted"
    elif review.status != "open" and on_disk:
        damage = "a sandbox is left of a review that is not open"
    why_orphan = _orphan_reason(ctx, review, state, damage) if sandbox.has_remains() else None
    finals = record.final_attempts(turn)
    gate = gate_state(record.task) if record.task and review.gives_rounds else None
    escalation = escalating_round(record.task) if record.task and gate else None
    dispute = judged.dispute_summary if judged else None
    snapshot = record.turns[-1].snapshot if record.turns else None
    # While the author's CLI writes fixes, it is no reviewer. Nor is a challenger.
    is_aside = turn is not None and not kind_of(turn.kind).by_reviewer
    speakers = record.final_attempts(judged).values() if is_aside else None
    reviewers = (
        [a.started.reviewer for a in speakers] if speakers else [m.reviewer for m in members]
    )
    refinement = None if running else review.refinement
    if refinement and refinement.reason == SUPERVISOR_DIED and run.is_locked():
        refinement = None  # It is between two turns.
    is_proving = turn is not None and kind_of(turn.kind).gives_edits
    shown = ReviewView(
        review_id=review.review_id,
        handle=review.handle,
        title=review.title or str(review.scope),
        status=review.status,
        state=state,
        orphan=why_orphan is not None,
        orphan_reason=why_orphan,
        mode=review.mode,
        author=",".join(review.authors),
        authors=review.authors,
        reviewer="+".join(dict.fromkeys(reviewers)) or review.reviewer,
        verdict=record.verdict_of(judged) if judged else None,
        committed=review.request.committed,
        judged_digest=record.whole_digest(judged),
        verdict_reason=judged.verdict_reason if judged else None,
        iteration=next((t.iteration for t in reversed(record.turns) if t.iteration), 0),
        max_rounds=gate.allowed if gate else None,
        counts_for_completion=review.gives_rounds and not review.scope.partial,
        escalate_to_user=escalation is not None,
        dispute_summary=escalation.text if escalation else dispute,
        workspace=well_formed(str(sandbox.workspace)),
        on_disk=on_disk,
        subject=str(review.scope),
        labels=_labels(record),
        turn=turn.number if turn else 0,
        turn_kind=turn.kind if turn else None,
        turn_findings=tuple(member.name for member in members if is_proving),
        message=reply_text(finals),
        failure=failure,
        damage=damage,
        notices=record.turns[-1].notices if record.turns else _proposal_notices(review),
        findings=[finding_view(finding) for finding in record.findings],
        unconfirmed_findings=as_views(record.unconfirmed(turn), ReportedView),
        coverage=judged.coverage if judged else None,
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
        refinement=refinement_view(refinement) if refinement else None,
        closure=review.closure,
    )
    return compared(shown, now)


def _members(
    ctx: Context, record: Record, running: bool, beat_age: float | None, on_disk: bool
) -> tuple[list[MemberView], str | None]:
    """Return the views of the latest turn's members, and any damage to their live files."""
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
    if live_state:
        return live_state
    if record.unfinished:
        return "dead"
    return "failed" if failure else "answered"


def _orphan_reason(ctx: Context, review: Review, state: State, damage: str | None) -> str | None:
    if state in RUNNING:
        return None
    owner = None if review.taken_over else review.owner.process
    idle = clock.seconds_since(review.touched_at)
    owner_gone = owner is not None and not is_alive(owner)
    return orphan_reason(state, idle, ctx.settings.orphan_after, owner_gone, damage)


def _proposal_notices(review: Review) -> tuple[str, ...]:
    """Return a notice for each command that approving the proposal would run."""
    request = review.request
    commands = [*request.checks, *(["the project's checks, trusted or not"] * request.trust_checks)]
    return tuple(f"On approval it runs: {command}" for command in commands)


def _labels(record: Record) -> tuple[str, ...]:
    started = [attempt.started for attempt in record.attempts if attempt.started.is_reviewing]
    shown = {
        "same family": record.review.same_family or any(s.same_family for s in started),
        "scripted": any(s.family == SCRIPTED for s in started),
        "carried": bool(record.judged and record.judged.carried_from),
        "cold": record.review.request.cold,
    }
    return tuple(label for label, applies in shown.items() if applies)
