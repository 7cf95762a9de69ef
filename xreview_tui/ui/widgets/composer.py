"""The box in which a debate position or a question is written."""

from dataclasses import dataclass

from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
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

    def render_lines(self, crop: Region) -> list[Strip]:
        """Draws the box, or blanks once it is removed.

        Textual can paint a removed widget until the next layout, and a TextArea crashes on that.
        """
        if not self.is_attached:
            return [Strip.blank(crop.width)] * crop.height
        return super().render_lines(crop)

    def action_finish(self, send: bool) -> None:
        self.post_message(self.Finished(send))  # It queues behind the letters typed just before.

    def action_new_line(self) -> None:
        self.call_later(self.insert, "\n")
