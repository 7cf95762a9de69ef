"""The box in which a debate position or a question is written."""

from collections.abc import Callable

from textual.binding import Binding
from textual.widgets import TextArea

from xreview_tui.ui.text import line


class Composer(TextArea):
    DEFAULT_CSS = """
    Composer, Composer:focus {
        height: 5; padding: 0 1; border: none; border-top: solid $primary;
        border-title-color: $text-primary; background: $surface; scrollbar-size-vertical: 1;
    }
    """
    BINDINGS = [
        Binding("enter", "finish(True)", priority=True),
        Binding("escape", "finish(False)", priority=True),
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", priority=True),
    ]

    def __init__(self, title: str, draft: str, done: Callable[[bool], None]) -> None:
        """`done` is told whether to send the text."""
        super().__init__(draft, highlight_cursor_line=False)
        self.border_title, self._done = line(title).pad(1, 1), done
        self.move_cursor(self.document.end)

    def action_finish(self, send: bool) -> None:
        # Letters typed just before are still in this widget's queue.
        self.call_later(self._done, send)

    def action_new_line(self) -> None:
        self.call_later(self.insert, "\n")
