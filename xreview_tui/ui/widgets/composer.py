"""The box in which a debate position or a question is written."""

from dataclasses import dataclass

from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from xreview_tui.ui.text import line


class Composer(TextArea):
    BINDINGS = [
        Binding("enter", "finish(True)", priority=True),
        Binding("escape", "finish(False)", priority=True),
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", priority=True),
    ]

    @dataclass
    class Finished(Message):
        send: bool

    def __init__(self, title: str, draft: str) -> None:
        super().__init__(draft, highlight_cursor_line=False)
        self.border_title = line(title).pad(1, 1)
        self.move_cursor(self.document.end)

    def action_finish(self, send: bool) -> None:
        self.post_message(self.Finished(send))  # It queues behind the letters typed just before.

    def action_new_line(self) -> None:
        self.call_later(self.insert, "\n")
