"""A reviewer's raw output: followed as it grows, and searched."""

from pathlib import Path

from textual.app import ComposeResult

from xreview_tui.core.text import one_line, well_formed
from xreview_tui.core.wording import size_text
from xreview_tui.ui.dialogs.basic import Prompt
from xreview_tui.ui.keys import Action, declare
from xreview_tui.ui.screens.paned import PanedScreen
from xreview_tui.ui.text import GOOD, WARN, dotted, line
from xreview_tui.ui.widgets.logview import LogView
from xreview_tui.workflow.watch.logfile import LogFile
from xreview_tui.workflow.watch.timeline import stderr_log


class RawLogScreen(PanedScreen[None]):
    BINDINGS = declare(
        "Raw log",
        Action("log_search", "/", "search", "Search the whole log"),
        Action("log_next", "n", "next", "The next match"),
        Action("log_previous", "N", "previous", "The previous match"),
        Action("log_follow", "f", "follow", "Go to the end and follow it"),
        Action("log_stream", "e", "stdout/stderr", "Switch between stdout and stderr"),
    )

    def __init__(self, path: Path, title: str) -> None:
        super().__init__()
        self._title, self._paths = title, [path, stderr_log(path)]
        self._view, self._text, self._note = LogView(LogFile(path)), "", ""
        self._view.add_class("pane")
        self._search: object | None = None

    def body(self) -> ComposeResult:
        yield self._view

    def on_unmount(self) -> None:
        self._search = None

    def on_log_view_moved(self) -> None:
        view, size = self._view, self._view.file.size
        share = view.rows[-1].end * 100 // size if view.rows and size else 100
        place = line("following", GOOD) if view.following else line(f"paused at {share}%", WARN)
        view.border_title = dotted(line(self._title, limit=80), view.file.path.name)
        state = None if view.file.problem else dotted(size_text(size), place)
        view.border_subtitle = dotted(self._note, state)

    def _tell(self, note: str) -> None:
        self._note = note and f"“{one_line(self._text, 24)}” {note}"
        self.on_log_view_moved()

    def applies(self, name: str) -> bool:
        return bool(self._text) or name not in ("log_next", "log_previous")

    def move(self, rows: int) -> None:
        self._view.move(rows)

    def page(self) -> int:
        return max(self._view.size.height - 1, 1)

    def action_top(self) -> None:
        self._view.go_to(0)

    def action_bottom(self) -> None:
        self._view.go_to(None)

    def action_log_follow(self) -> None:
        self.action_bottom()

    def action_log_stream(self) -> None:
        self._paths.reverse()
        self._search = None
        self._view.show_file(LogFile(self._paths[0]))
        self._tell("")

    def action_log_search(self) -> None:
        def search(text: str | None) -> None:
            if text is not None:
                self._text, self._view.match = text, None
                self._view.needle = well_formed(text).encode()
                self.refresh_bindings()
                # At the end of the log, the nearest match is the latest one.
                self._find(backward=self._view.following)

        self.room.push_screen(Prompt("Search the log", required=False), search)

    def action_log_next(self) -> None:
        self._find(backward=False)

    def action_log_previous(self) -> None:
        self._find(backward=True)

    def _find(self, backward: bool) -> None:
        view, this = self._view, object()
        self._search, file, needle = this, view.file, view.needle
        self._tell("searching…" if needle else "")
        if not needle:
            view.refresh()
            return
        low, high = (view.rows[0].start, view.rows[-1].end) if view.rows else (0, 0)
        if view.match is not None and low <= view.match < high:
            start = view.match + (not backward)
        else:
            start = high if backward else low

        def show(found: int | None) -> None:
            if self._search is not this:
                return
            if found is None:
                view.refresh()
                self._tell("is not in the log")
                return
            view.show_match(found)
            wrapped = found >= start if backward else found < start
            self._tell(f"at byte {found:,}" + (", after going round" if wrapped else ""))

        self.room.work(
            "", lambda: file.find(needle, start, backward, lambda: self._search is this), show
        )
