"""A closed review or an ended task, as pages. These read the ledger: keep them off the loop."""

from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph
from xreview_tui.ui.render.diff import diff_page
from xreview_tui.ui.render.findings import finding_page
from xreview_tui.ui.render.record import conversation_page, receipt_page
from xreview_tui.ui.text import ACCENT, MUTED
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import history
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.status import view
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.watch.search import Hit, readable

TABS = {"review": ("Conversation", "Findings", "Diff", "Receipt"), "task": ("Report",)}

_MAX_REPORT_LINES = 5000


def _report_line(text: str) -> Block:
    return paragraph(text, f"bold {ACCENT}" if text.startswith("#") else "")


def _task_page(ctx: Context, task_id: int) -> Page:
    task = lifecycle.task_view(ctx, ctx.ledger.task(task_id))
    if task.status != "completed":
        facts = {"reason": task.reason or "", "reviews": ", ".join(task.reviews) or "none"}
        body = [paragraph(f"Task {task.id} was {task.status}, so it has no report."), BLANK]
        return Page([*body, *(labelled(label, text) for label, text in facts.items())])
    lines = readable(lifecycle.stored_report(ctx, task_id)).split("\n")
    body = [_report_line(text) for text in lines[:_MAX_REPORT_LINES]]
    if len(lines) > _MAX_REPORT_LINES:
        body.append(
            paragraph(f"{len(lines) - _MAX_REPORT_LINES:,} more lines are not shown.", MUTED)
        )
    return Page(body)


def past_page(ctx: Context, hit: Hit, tab: str) -> Page:
    if hit.kind == "task":
        return _task_page(ctx, int(hit.name))
    review = view(ctx, get_review(ctx, hit.name))
    if tab == "Conversation":
        return Page(conversation_page(review, history.conversation(ctx, hit.name), None).body)
    if tab == "Diff":
        return diff_page(history.reviewed_diff(ctx, hit.name), review.findings)
    if tab == "Receipt":
        return receipt_page(review)
    pages = (finding_page(finding, None, None, 2) for finding in review.findings)
    body = [block for page in pages for block in (*page.body, BLANK)]
    return Page(body or [paragraph("It has no findings.", MUTED)])
