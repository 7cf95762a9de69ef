"""What is worth interrupting the user for."""

from collections.abc import Iterator

from textual.notifications import SeverityLevel

from xreview_tui.core.proof_views import RefinementView
from xreview_tui.core.standing import caveat, failure_text
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted, short_list
from xreview_tui.workflow.watch.board import Board

News = tuple[str, SeverityLevel]


def _debate_outcomes(before: ReviewView | None, view: ReviewView) -> Iterator[str]:
    """Yields each new answer to a debate. Queued debates follow each other between two boards."""
    earlier = {finding.id: finding for finding in before.findings} if before else {}
    for finding in view.findings:
        if (old := earlier.get(finding.id)) and len(finding.debate) > len(old.debate):
            last = finding.debate[-1]
            if last.status != "stands":
                did = "withdrew" if last.status == "withdrawn" else "confirmed the fix of"
                yield f"{last.reviewer} {did} {finding.id}"
            elif finding.severity != old.severity:
                yield f"{last.reviewer} made {finding.id} a {finding.severity}"
            else:
                over = ", and the debate is over" if finding.stalemate else ""
                yield f"{last.reviewer} stands by {finding.id}{over}"


def _evidence(view: ReviewView) -> Iterator[str]:
    kind = kind_of(view.turn_kind)
    for finding in view.findings:
        result = getattr(finding, kind.recorded_as)
        if result and finding.id in view.turn_findings:
            yield kind.result.format(finding=finding.id, outcome=result.label)


def _refined(before: ReviewView, view: ReviewView) -> RefinementView | None:
    """Returns the result of `refine` if it has just ended.

    Its ending also comes back into view after each later turn, and is no news then.
    """
    patch = view.refinement
    is_last = patch and patch.turn >= view.turn
    return patch if is_last and before.refinement is None else None


def _ending(name: str, view: ReviewView, is_debated: bool) -> News | None:
    """Returns what announces how a review's turn ended, unless a debate's outcome says it."""
    kind = kind_of(view.turn_kind)
    if view.state == "dead":
        return f"{name} died: its supervisor is gone.", "error"
    if view.failure and view.is_judged:
        stands = f"Its {view.verdict_text} stands."
        return f"{name}: {view.turn_kind} failed: {failure_text(view.failure)} {stands}", "warning"
    if view.failure:
        return f"{name} failed: {failure_text(view.failure)}", "error"
    if view.escalate_to_user and kind.gives_verdict:
        return f"{name}: the gate has escalated and waits for you.", "error"
    if view.turn_findings:
        return f"{name}: {short_list(list(_evidence(view)))}.", "information"
    if kind.gives_opinions:
        said = ((f.id, o) for f in view.findings for o in f.opinions if o.turn == view.turn)
        outcomes = short_list([f"{finding} {opinion.outcome}" for finding, opinion in said])
        return f"{name}, in {view.speaker}'s opinion: {outcomes}.", "information"
    if kind.asks_model and not kind.gives_verdict:
        return None if is_debated else (f"{name}: {view.reviewer} replied.", "information")
    waiting = counted(view.open_findings, "finding")
    level: SeverityLevel = (
        "information" if view.verdict == "PASS" and not caveat(view) else "warning"
    )
    return f"{name} answered: {view.verdict_text or 'no verdict'}, {waiting} open.", level


def news(before: Board, after: Board) -> Iterator[News]:
    known = {view.review_id: view for view in before.reviews}
    for view in after.reviews:
        old = known.get(view.review_id)
        if view is old:
            continue
        name, outcomes = after.label(view.review_id), [*_debate_outcomes(old, view)]
        for outcome in outcomes:
            yield f"{name}: {outcome}.", "information"
        if view.state == "proposed" and old is None:
            yield f"{name} is proposed, and waits for your approval.", "warning"
        elif view.state == "stuck" and (old is None or old.state != "stuck"):
            yield f"{name} is stuck: its supervisor's heartbeat has stopped.", "error"
        elif old and (patch := _refined(old, view)):
            waits = " Its patch waits for you." * view.patch_waits
            yield f"{name}: refine ended: {patch.reason}.{waits}", "warning"
        elif not view.running and view.state != "proposed":
            # A short turn can begin and end between two boards.
            is_new = view.status == "open" and not view.foreign
            has_ended = (old.running or old.turn != view.turn) if old else is_new
            is_cancelled = view.failure and view.failure.code == "cancelled"
            if has_ended and not is_cancelled and (ending := _ending(name, view, bool(outcomes))):
                yield ending
