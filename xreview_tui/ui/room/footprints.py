"""What a question shows before a review is closed or stopped."""

from textual.content import Content

from xreview_tui.api import Project
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import age_text, counted, short_list, size_text
from xreview_tui.ui.text import MUTED, WARN, dotted, line
from xreview_tui.workflow.reviews.cleanup import footprint


def touched(project: Project, views: list[ReviewView], deletes: bool) -> list[Content]:
    """Lists what closing or cancelling would delete or stop. It walks each sandbox."""
    lines = []
    for view in views:
        found = footprint(project.context, view)
        size = "size unknown" if found.size_bytes is None else size_text(found.size_bytes)
        age = None if found.age_sec is None else f"touched {age_text(found.age_sec)} ago"
        waiting = view.open_findings if deletes else 0
        left = line(f"{counted(waiting, 'finding')} open", WARN) if waiting else None
        lines.append(dotted(line(view.name, "bold"), view.state, size * deletes, age, left))
        processes = short_list([f"{name} ({pid})" for pid, name in found.processes])
        stops = line(f"stops {processes}", WARN) if processes else line("no live process", MUTED)
        lines.append(stops.pad_left(2))
    return lines
