"""One mark for many findings."""

from xreview_tui.core import marks
from xreview_tui.core.views import FindingView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.findings.triage import mark
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.views import finding_view


def mark_several(
    ctx: Context, shown: list[FindingView], name: str, note: str | None, ref: str | None
) -> tuple[list[FindingView], list[FindingView]]:
    """Give the findings one mark. Return those that were marked, and those that were skipped.

    A mark for many is no decision about one that its reviewer has settled, or that anyone has
    settled since it was shown.
    """
    targets, skipped = [], []
    with ctx.ledger.writing():
        reviews = [get_review(ctx, name) for name in {finding.review_id for finding in shown}]
        stored = {f.key: f for review in reviews for f in ctx.ledger.findings(review.uid)}
        for seen in shown:
            now = stored[seen.key]
            if marks.is_settled_by_reviewer(now) or (seen.in_inbox and not marks.in_inbox(now)):
                skipped.append(finding_view(now))
            else:
                targets.append((now.review_id, now.id))
        return mark(ctx, targets, name, note, ref), skipped
