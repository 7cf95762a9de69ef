"""Taking back a mark that was made a while ago, when others may have marked since."""

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import short_list
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.views import FindingView


def undo_own(ctx: Context, expected: list[FindingView]) -> list[FindingView]:
    """Only if the findings are still as `expected`: otherwise another's mark would be undone."""
    for name in dict.fromkeys(finding.review_id for finding in expected):
        now = {f.key: f.marks for f in ctx.ledger.findings(get_review(ctx, name).uid)}
        own = (finding for finding in expected if finding.review_id == name)
        if since := [f.key for f in own if now[f.key] != [e for e in f.history if not e.undone]]:
            raise XreviewError(
                "marked_since",
                f"{short_list(since)} has been marked since.",
                "Give it another mark.",
            )
    return triage.undo(ctx, [(finding.review_id, finding.id) for finding in expected])
