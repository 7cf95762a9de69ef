"""The list of every project in the ledger. It dismisses with the folder to switch to."""

from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from xreview_tui.ui.dialogs.basic import literal
from xreview_tui.ui.keys import Action, declare
from xreview_tui.ui.screens.paned import PanedScreen, TextPane, path_line
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, line
from xreview_tui.ui.widgets.listing import Column, Listing
from xreview_tui.workflow.setup.projects import ProjectView, list_projects

_REFRESH_SEC = 3


def _figure(number: int | None, style: str) -> Content:
    return line("?" if number is None else str(number), style if number else MUTED)


def _checkpoint(project: ProjectView) -> Content:
    if project.gone:
        return line("moved or deleted", BAD)
    if project.checkpoint is None:
        return line("? cannot be read", BAD)
    return _figure(project.checkpoint, "bold")


def _name(project: ProjectView) -> Content:
    name = line(project.root.name or "/", MUTED if project.gone else "bold")
    return name + Content.styled(" (here)", ACCENT) if project.current else name


_COLUMNS: list[Column[ProjectView]] = [
    Column("project", _name),
    Column("branch", lambda project: line(project.branch or ""), 20, needs=92),
    Column("running", lambda project: _figure(project.running, GOOD), 7, right=True),
    Column("orphans", lambda project: _figure(project.orphans, BAD), 7, right=True),
    Column("findings open", lambda project: _figure(project.open_findings, WARN), 13, right=True),
    Column("checkpoint", _checkpoint, 16),
    Column("in", lambda project: path_line(project.root.parent, MUTED), 40, needs=140),
]


class ProjectsScreen(PanedScreen[Path]):
    BINDINGS = declare(
        "Projects", Action("project_open", "enter", "switch", "Switch to the project")
    )

    def __init__(self) -> None:
        super().__init__()
        self._about = TextPane("Details")
        self._list = Listing("Projects", _COLUMNS, lambda project: project.id)

    def body(self) -> ComposeResult:
        yield from (self._list, self._about)

    def on_mount(self) -> None:
        self._look()
        self.set_interval(_REFRESH_SEC, self._look)

    def _look(self) -> None:
        self.read(partial(list_projects, self.room.project.context), self._list.fill)

    def show_problem(self, text: str) -> None:
        self._list.fill([], "The projects cannot be listed.")
        self._about.show(line(text, BAD, 600))

    def on_listing_moved(self) -> None:
        if (project := self._list.current) is None:
            return
        lines = [dotted(path_line(project.root, "bold"), project.branch)]
        lines += [line(project.problem, WARN, 600)] if project.problem else []
        if len(self._list.all) == 1:
            lines.append(line("Other projects appear here after their first review.", MUTED))
        self._about.show(literal(lines))

    def on_listing_chosen(self) -> None:
        self.action_project_open()

    def action_project_open(self) -> None:
        if (project := self._list.current) is None:
            return
        if project.gone:
            self.room.say(project.problem or "", "warning")
        else:
            self.dismiss(None if project.current else project.root)
