"""Looking at a project's reviews and sandboxes."""

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.reviews import Review
from xreview_tui.core.views import ReviewView, Summary
from xreview_tui.ledger.errors import LedgerError
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import find_review, open_work, unknown_review_error
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import NOT_READ, Digests, PresentDigests


def status(ctx: Context, name: str, now: Digests | None = None) -> ReviewView:
    """Return the view of one review or sandbox. Without the ledger, its own files still answer."""
    try:
        review = find_review(ctx, name, "read")
        if review and review.review_id.lower() == name.lower():
            return view(ctx, review, now)
    except LedgerError:
        from xreview_tui.workflow.queries.published import published_view

        if found := published_view(ctx, name):
            return found
        raise
    if name in sandbox_names(str(ctx.root)):
        return _sandbox_view(ctx, name, None, now)
    if review is None:
        raise unknown_review_error(name)
    return view(ctx, review, now)


def _sandbox_view(
    ctx: Context, name: str, review: Review | None, now: Digests | None
) -> ReviewView:
    if review:
        return view(ctx, review, now)
    from xreview_tui.workflow.queries.foreign import foreign_view

    return foreign_view(ctx, name)


def overview(ctx: Context, closed: int = 0, now: Digests | None = None) -> list[ReviewView]:
    """Return the unclosed reviews and all sandboxes, newest first, then `closed` closed ones.

    A `closed` of -1 gives all.
    """
    listed = open_work(ctx, sandbox_names(str(ctx.root)))
    if closed:
        limit = -1 if closed < 0 else closed + len(listed)
        older = [r for r in ctx.ledger.reviews(ctx.project_id, limit) if r.review_id not in listed]
        listed |= {review.review_id: review for review in older[: None if closed < 0 else closed]}
    now = now or PresentDigests(ctx)
    return [_sandbox_view(ctx, name, review, now) for name, review in listed.items()]


def summarise(ctx: Context) -> Summary:
    """Count what is open in the project, without reading its files."""
    checkpoint = len(sandbox_names(str(ctx.root)))
    try:
        views = overview(ctx, now=NOT_READ)
        waiting = ctx.ledger.inbox(ctx.project_id)
    except LedgerError:
        return Summary(checkpoint=checkpoint)
    return Summary(
        checkpoint=checkpoint,
        running=sum(view.running for view in views),
        orphans=sum(view.orphan for view in views),
        proposed=sum(view.state == "proposed" for view in views),
        open_findings=len(waiting),
        failed=sum(view.state == "failed" for view in views),
    )
