"""One of a few words, on one line."""

from textual.binding import Binding
from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget

from xreview_tui.ui.cursor import after
from xreview_tui.ui.text import ACCENT, MUTED, line


class Choice(Widget, can_focus=True):
    BINDINGS = [Binding("left,h", "step(-1)"), Binding("right,l,space", "step(1)")]
    ALLOW_SELECT = False
    value = reactive("")

    class Changed(Message):
        pass

    def __init__(self, *options: str, value: str | None = None) -> None:
        super().__init__()
        self._options = options
        self.value = value or options[0]

    def render(self) -> Content:
        return Content("").join(
            line(f"[{option}]", f"bold {ACCENT}")
            if option == self.value
            else line(option, MUTED).pad(1, 1)
            for option in self._options
        )

    def _choose(self, option: str) -> None:
        self.value = option
        self.post_message(self.Changed())

    def action_step(self, by: int) -> None:
        self._choose(after(self._options, self.value, by))

    def on_click(self, event: Click) -> None:
        edge = 0
        for option in self._options:
            edge += len(option) + 2
            if event.x < edge:
                return self._choose(option)
        return None
