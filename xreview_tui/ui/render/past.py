"""A closed review or an ended task, as pages. These read the ledger: keep them off the loop."""

from xreview_tui.api import Project
from xreview_tui.core.standing import no_findings_text
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph
from xreview_tui.ui.render.findings import finding_page, kinds_of
from xreview_tui.ui.render.markdown import markdown_blocks
from xreview_tui.ui.render.record import conversation_page, receipt_page
from xreview_tui.ui.text import MUTED
from xreview_tui.workflow.tasks.listing import numbered_task
from xreview_tui.workflow.watch.search import Hit

TABS = {"review": ("Conversation", "Findings", "Diff", "Receipt"), "task": ("Report",)}
_MAX_REPORT_LINES = 5000
_FINDING_SIZE = 80, 14


def report_blocks(report: str) -> list[Block]:
    lines = report.split("\n")
    syntax.learn(syntax.kinds_in(report))
    blocks = markdown_blocks("\n".join(lines[:_MAX_REPORT_LINES]), is_ours=True)
    if (more := len(lines) - _MAX_REPORT_LINES) > 0:
        blocks.append(paragraph(f"{more:,} more lines are in `xreview task report`.", MUTED))
    return blocks


def _task_page(project: Project, task_id: int) -> Page:
    task = numbered_task(project.context, task_id)
    if task.status != "completed":
        facts = {"reason": task.reason or "", "reviews": ", ".join(task.reviews) or "none"}
        body = [paragraph(f"Task {task.id} was {task.status}, so it has no report."), BLANK]
        return Page([*body, *(labelled(label, text) for label, text in facts.items())])
    return Page(report_blocks(project.task.report(task_id)))


def past_page(project: Project, hit: Hit, tab: str) -> Page:
    """Returns one tab's page for a closed review or an ended task. The reader shows the diff."""
    if hit.kind == "task":
        return _task_page(project, int(hit.name))
    review = project.show(hit.name)
    if tab == "Conversation":
        entries = project.log(hit.name)
        syntax.learn(syntax.kinds_in(*(r.text for entry in entries for r in entry.replies)))
        return Page(conversation_page(review, entries, None).body)
    if tab == "Receipt":
        return receipt_page(review)
    syntax.learn(kind for finding in review.findings for kind in kinds_of(finding))
    pages = (
        finding_page(finding, review.name, review.commands_behind(finding), _FINDING_SIZE)
        for finding in review.findings
    )
    body = [block for page in pages for block in (*page.body, BLANK)]
    return Page(body or [paragraph(no_findings_text(review), MUTED)])
