"""Reading, marking and adding findings."""

from collections.abc import Callable

from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Citation, Finding, next_id, parse_severity, worst_first
from xreview_tui.core.reviews import Review
from xreview_tui.runtime import clock
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_finding, get_review
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.views import FindingView, finding_view


def _views(findings: list[Finding]) -> list[FindingView]:
    return [finding_view(finding) for finding in worst_first(findings)]


def inbox(ctx: Context) -> list[FindingView]:
    """What waits for a decision, across reviews, worst first."""
    return _views(ctx.ledger.inbox(ctx.project_id)) if ctx.project_id else []


def task_findings(ctx: Context) -> list[FindingView]:
    """Every finding of this branch's open task, settled or not, and the rest of the inbox."""
    from xreview_tui.workflow.tasks.lifecycle import open_task

    own = ctx.ledger.task_findings(task.id) if (task := open_task(ctx)) else []
    waiting = ctx.ledger.inbox(ctx.project_id) if ctx.project_id else []
    return _views(list({finding.key: finding for finding in (*own, *waiting)}.values()))


def register(ctx: Context) -> list[FindingView]:
    """What was transferred to the developer, in any task. Marking one `resolved` takes it off."""
    return _views(ctx.ledger.transferred(ctx.project_id)) if ctx.project_id else []


def _change(
    ctx: Context, targets: list[tuple[str, str]], change: Callable[[Finding], Finding]
) -> list[FindingView]:
    """All of the (review, finding) targets change, or none does."""
    ctx.require_unconfined()
    reviews = {name: get_review(ctx, name) for name in dict.fromkeys(name for name, _ in targets)}
    changed = []
    with ctx.ledger.writing():
        for name, finding_id in targets:
            changed.append(change(get_finding(ctx, reviews[name], finding_id)))
            ctx.ledger.save_finding(ctx.project_id, changed[-1])
        for review in reviews.values():
            _touch(ctx, review)
    for review in reviews.values():
        publish(ctx, review)
    return [finding_view(finding) for finding in changed]


def _touch(ctx: Context, review: Review) -> None:
    ctx.ledger.save_review(replace(ctx.ledger.review(review.uid), touched_at=clock.now()))


def mark(
    ctx: Context,
    targets: list[tuple[str, str]],
    name: str,
    note: str | None = None,
    ref: str | None = None,
) -> list[FindingView]:
    return _change(
        ctx, targets, lambda f: marks.apply_mark(f, name, ctx.actor, clock.now(), note, ref)
    )


def undo(ctx: Context, targets: list[tuple[str, str]]) -> list[FindingView]:
    return _change(ctx, targets, lambda finding: marks.undo_mark(finding, ctx.actor))


def acknowledge(ctx: Context, targets: list[tuple[str, str]]) -> list[FindingView]:
    """A person has seen what an agent transferred to them."""
    require_person(ctx.actor, "acknowledge a transfer")
    return _change(ctx, targets, lambda finding: replace(finding, seen=True))


def take_over(ctx: Context, name: str) -> None:
    """The operator claims a review, so that its agent need no longer close it."""
    require_person(ctx.actor, "take over a review")
    ctx.require_unconfined()
    with ctx.ledger.writing():
        review = replace(get_review(ctx, name), taken_over=True, touched_at=clock.now())
        ctx.ledger.save_review(review)
    publish(ctx, review)


def add(
    ctx: Context,
    name: str,
    title: str,
    severity: str,
    *,
    file: str | None = None,
    line: int | None = None,
    quote: str | None = None,
    explanation: str | None = None,
) -> FindingView:
    """The operator's or the author's own finding."""
    from xreview_tui.workflow.prepare.citations import CitationChecker

    ctx.require_unconfined()
    review, level = get_review(ctx, name), parse_severity(severity)
    if not title.strip():
        raise XreviewError("bad_arguments", "The finding has no title.", "Add --title TEXT.")
    if not (turns := ctx.ledger.turns(review.uid)):
        raise XreviewError(
            "not_started", f"{review.review_id} has no snapshot yet.", "Wait for it to start."
        )
    checker = CitationChecker(ctx, review, turns[-1].snapshot)
    # Without a sandbox there is nothing to hold the place against, for or against.
    on_disk = ctx.sandbox(review.review_id).workspace.is_dir()
    citation = checker.cite(file, line, quote) if on_disk else Citation(file, line, quote)
    with ctx.ledger.writing():
        finding = Finding(
            review_id=review.review_id,
            id=next_id("C", ctx.ledger.findings(review.uid)),
            severity=level,
            title=title.strip(),
            explanation=explanation or "",
            citation=citation,
            raised_by=ctx.actor,
            raised_at=clock.now(),
            gate=review.mode == "gate",
            content_digest=turns[-1].snapshot.content_digest,
            whole=review.scope.whole,
        )
        ctx.ledger.save_finding(ctx.project_id, finding)
        _touch(ctx, review)
    publish(ctx, review)
    return finding_view(finding)
