"""Reading, marking and adding findings."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core import marks
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import (
    Citation,
    Finding,
    Statement,
    next_number,
    parse_place,
    parse_severity,
    worst_first,
)
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.core.text import well_formed
from xreview_tui.core.views import FindingView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.citations import CitationChecker
from xreview_tui.workflow.queries.lookup import find_review, get_finding, get_review, handle_of
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.tasks.lifecycle import findings_of, present_task, reviews_with_findings_of
from xreview_tui.workflow.views import finding_view, finding_views


def inbox(ctx: Context) -> list[FindingView]:
    """Return the findings that wait for a decision, across reviews, worst first."""
    return finding_views(ctx.ledger.inbox(ctx.project_id))


def list_findings(ctx: Context, name: str | None, register: bool) -> list[FindingView]:
    """Return one review's findings; or the transferred ones; or the task's and the inbox's."""
    if name is not None:
        return worst_first(status(ctx, name, NOT_READ).findings)
    if register:
        return finding_views(ctx.ledger.transferred(ctx.project_id))
    own = findings_of(ctx, task) if (task := present_task(ctx)) else []
    return finding_views({f.key: f for f in (*own, *ctx.ledger.inbox(ctx.project_id))}.values())


def _review_for_marks(ctx: Context, name: str) -> Review:
    """Find a review by name, also one of another worktree whose findings count in this task."""
    if not find_review(ctx, name) and (task := present_task(ctx)):
        for review in reviews_with_findings_of(ctx, task):
            if review.review_id == name:
                return review
    return get_review(ctx, name)


def _change(
    ctx: Context, targets: list[tuple[str, str]], change: Callable[[Finding], Finding]
) -> list[FindingView]:
    """Apply `change` to each (review, finding) target and store them, all or none."""
    ctx.require_unconfined()
    reviews = {
        name: _review_for_marks(ctx, name) for name in dict.fromkeys(name for name, _ in targets)
    }
    changed = []
    with ctx.ledger.writing():
        for name, finding_id in targets:
            changed.append(change(get_finding(ctx, reviews[name], finding_id)))
            ctx.ledger.save_finding(reviews[name].project_id, changed[-1])
        for review in reviews.values():
            ctx.ledger.update_review(review.uid, touched_at=clock.now())
    for review in reviews.values():
        publish(ctx, review)
    return [finding_view(finding) for finding in changed]


def mark(
    ctx: Context,
    targets: list[tuple[str, str]],
    name: str,
    note: str | None = None,
    ref: str | None = None,
) -> list[FindingView]:
    """Give each (review, finding) target the mark `name`.

    That may also be `undo`, or `seen` for an agent's transfer or dispute.
    """
    if name.lower() == "undo":
        return _change(ctx, targets, lambda finding: marks.undo_mark(finding, ctx.actor))
    if name.lower() == "seen":
        require_person(ctx.actor, "acknowledge a transfer or a dispute")
        return _change(ctx, targets, lambda finding: replace(finding, seen=True))
    note, ref = note and well_formed(note), ref and well_formed(ref)
    return _change(
        ctx, targets, lambda f: marks.apply_mark(f, name, ctx.actor, clock.now(), note, ref)
    )


def undo_own(ctx: Context, expected: list[FindingView]) -> list[FindingView]:
    """Undo the latest mark of each finding, unless someone has marked one since `expected`."""
    histories = {finding.key: finding.history for finding in expected}

    def change(finding: Finding) -> Finding:
        then = [entry for entry in histories[finding.key] if not entry.undone]
        if finding.marks != then:
            cause = f"{finding.name(partial(handle_of, ctx))} has been marked since."
            raise XreviewError("marked_since", cause, "Give it another mark.")
        return marks.undo_mark(finding, ctx.actor)

    return _change(ctx, [(finding.review_id, finding.id) for finding in expected], change)


def take_over(ctx: Context, name: str) -> None:
    """Give a review to the user, so that its agent need no longer close it."""
    require_person(ctx.actor, "take over a review")
    ctx.require_unconfined()
    uid = get_review(ctx, name).uid
    publish(ctx, ctx.ledger.update_review(uid, taken_over=True, touched_at=clock.now()))


def _cite(
    ctx: Context,
    review: Review,
    file: str | None,
    line: int | None,
    end_line: int | None,
    quote: str | None,
) -> tuple[Citation, SnapshotRecord]:
    """Check a typed place against the review's latest snapshot.

    Return the citation and snapshot.
    """
    if line is not None and not (file and line > 0):
        raise XreviewError("bad_arguments", "--line needs a file.", "Add --file PATH.")
    if end_line is not None and not (line and end_line >= line):
        cause = "The range ends before it begins." if line else "--end-line needs a first line."
        raise XreviewError("bad_arguments", cause, "Give the first line with --line.")
    if not (turns := ctx.ledger.turns(review.uid)):
        raise XreviewError(
            "not_started", f"{review.handle} has no snapshot yet.", "Wait for it to start."
        )
    # Without a sandbox there is nothing to check the place against.
    if not ctx.sandbox_of(review).workspace.is_dir():
        return Citation(file, line, quote, end_line=end_line), turns[-1].snapshot
    checker = CitationChecker(ctx, review, turns[-1].snapshot)
    citation = checker.cite(file, line, quote, end_line)
    checker.keep_sources([citation])
    return citation, turns[-1].snapshot


def _title(text: str) -> str:
    if not text.strip():
        raise XreviewError("bad_arguments", "The finding has no title.", "Add --title TEXT.")
    return text.strip()


def add(
    ctx: Context,
    name: str,
    title: str,
    severity: str,
    file: str | None = None,
    line: int | None = None,
    quote: str | None = None,
    explanation: str | None = None,
    end_line: int | None = None,
) -> FindingView:
    """Add a finding of the user's or the author's own to a review."""
    ctx.require_unconfined()
    review, level = get_review(ctx, name), parse_severity(severity)
    with ctx.ledger.writing():
        citation, snapshot = _cite(ctx, review, file, line, end_line, quote)
        finding = Finding(
            review_id=review.review_id,
            id=f"C-{next_number('C', ctx.ledger.findings(review.uid)):02}",
            severity=level,
            title=_title(title),
            explanation=explanation or "",
            citation=citation,
            raised_by=ctx.actor,
            raised_at=clock.now(),
            gate=review.mode == "gate",
            content_digest=snapshot.content_digest,
            whole=review.scope.whole,
        )
        ctx.ledger.save_finding(ctx.project_id, finding)
        ctx.ledger.update_review(review.uid, touched_at=clock.now())
    publish(ctx, review)
    return finding_view(finding)


def reword(
    ctx: Context, target: FindingView, title: str, severity: str, place: str, explanation: str
) -> FindingView:
    """Let a person correct a finding that a person added. What a reviewer said of it stays."""
    require_person(ctx.actor, "edit a finding")
    review = get_review(ctx, target.review_id)

    def change(finding: Finding) -> Finding:
        if finding.raised_by.kind != "person":
            cause = f"{finding.id} is not a finding of yours."
            raise XreviewError("not_yours", cause, "Debate it, or give it a mark.")
        citation = finding.citation
        if place != finding.place:
            file, line, end_line = parse_place(place)
            citation = _cite(ctx, review, file or None, line, end_line, None)[0]
        words = _title(title), explanation, finding.suggestion, citation.file, citation.line
        said = Statement(clock.now(), "person", *words)
        return replace(
            finding,
            title=said.title,
            severity=parse_severity(severity),
            explanation=explanation,
            citation=citation,
            rounds=(said, *finding.rounds) if finding.rounds else (),
        )

    return _change(ctx, [(target.review_id, target.id)], change)[0]
