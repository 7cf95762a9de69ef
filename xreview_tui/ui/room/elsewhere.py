"""The keys that open another screen. Each is imported when it is first opened."""

import time
from pathlib import Path

from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.text import BAD, MUTED, WARN, prose
from xreview_tui.workflow.watch import timeline


def messages(room: RoomApp) -> None:
    """Open a dialog that lists past messages, newest first."""
    from xreview_tui.ui.dialogs import TextDialog

    styles = {"information": "", "warning": WARN, "error": BAD}
    lines = [
        prose(time.strftime("%H:%M:%S ", time.localtime(at)), MUTED) + prose(text, styles[level])
        for at, level, text in reversed(room.messages)
    ]
    room.push_screen(TextDialog("Messages, newest first", lines or "There are none yet."))


def raw_log(room: RoomApp) -> None:
    from xreview_tui.ui.screens.rawlog import RawLogScreen

    if row := room.state.row:
        ctx = room.project_of(row.view.review_id).context
        if path := timeline.raw_log(ctx, row.view, room.state.attention.member):
            room.push_screen(RawLogScreen(path, row.name))
        else:
            room.say(f"{row.name} has no raw log.", "warning")


def orphans(room: RoomApp) -> None:
    from xreview_tui.ui.screens.orphans import OrphansScreen

    room.push_screen(OrphansScreen())


def history(room: RoomApp) -> None:
    from xreview_tui.ui.screens.history import HistoryScreen

    room.push_screen(HistoryScreen())


def insights(room: RoomApp) -> None:
    from xreview_tui.ui.insights.screen import InsightsScreen

    room.push_screen(InsightsScreen())


def themes(room: RoomApp) -> None:
    from xreview_tui.ui.screens.themes import ThemePicker

    room.push_screen(ThemePicker())


def projects(room: RoomApp) -> None:
    from xreview_tui.ui.screens.projects import ProjectsScreen

    def chosen(root: Path) -> None:
        if root != room.project.root:
            room.work("", lambda: room.project.beside(root), room.switch_project)

    room.ask(ProjectsScreen(), chosen)
