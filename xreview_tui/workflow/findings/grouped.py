"""Splitting a panel's group that was wrong."""

from collections.abc import Collection

from xreview_tui import clock
from xreview_tui.core import groups
from xreview_tui.core.findings import next_number
from xreview_tui.core.views import FindingView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_finding, get_review
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.views import finding_view


def split(ctx: Context, name: str, finding_id: str, members: Collection[str]) -> list[FindingView]:
    """Take these members, or all, out of a grouped finding, and store a finding for each."""
    ctx.require_unconfined()
    review, now = get_review(ctx, name), clock.now()
    with ctx.ledger.writing():
        number = next_number("F", ctx.ledger.findings(review.uid))
        parts = groups.split(get_finding(ctx, review, finding_id), members, number, now)
        for part in parts:
            ctx.ledger.save_finding(review.project_id, part)
        ctx.ledger.update_review(review.uid, touched_at=now)
    publish(ctx, review)
    return [finding_view(part) for part in parts]
