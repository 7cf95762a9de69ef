"""A closed review or an ended task, as pages. These read the ledger: keep them off the loop."""

from xreview_tui.api import Project
from xreview_tui.api.control_room import Hit, readable
from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph
from xreview_tui.ui.render.diff import diff_page
from xreview_tui.ui.render.findings import finding_page
from xreview_tui.ui.render.record import conversation_page, receipt_page
from xreview_tui.ui.text import ACCENT, MUTED

TABS = {"review": ("Conversation", "Findings", "Diff", "Receipt"), "task": ("Report",)}

_MAX_REPORT_LINES = 5000


def _report_line(text: str) -> Block:
    return paragraph(text, f"bold {ACCENT}" if text.startswith("#") else "")


def _task_page(project: Project, task_id: int) -> Page:
    task = project.control_room.task(task_id)
    if task.status != "completed":
        facts = {"reason": task.reason or "", "reviews": ", ".join(task.reviews) or "none"}
        body = [paragraph(f"Task {task.id} was {task.status}, so it has no report."), BLANK]
        return Page([*body, *(labelled(label, text) for label, text in facts.items())])
    lines = readable(project.task.report(task_id)).split("\n")
    body = [_report_line(text) for text in lines[:_MAX_REPORT_LINES]]
    if len(lines) > _MAX_REPORT_LINES:
        body.append(
            paragraph(f"{len(lines) - _MAX_REPORT_LINES:,} more lines are not shown.", MUTED)
        )
    return Page(body)


def past_page(project: Project, hit: Hit, tab: str) -> Page:
    if hit.kind == "task":
        return _task_page(project, int(hit.name))
    review = project.show(hit.name)
    if tab == "Conversation":
        return Page(conversation_page(review, project.log(hit.name), None).body)
    if tab == "Diff":
        return diff_page(project.control_room.diff(hit.name), review.findings)
    if tab == "Receipt":
        return receipt_page(review)
    pages = (finding_page(finding, None, None, 2) for finding in review.findings)
    body = [block for page in pages for block in (*page.body, BLANK)]
    return Page(body or [paragraph("It has no findings.", MUTED)])
