"""Choosing one of a few lines."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import OptionList

from xreview_tui.ui.dialogs.basic import Dialog
from xreview_tui.ui.text import line


class Pick(Dialog[str]):
    AUTO_FOCUS = "OptionList"
    BINDINGS = [Binding("j", "focused.cursor_down"), Binding("k", "focused.cursor_up")]
    HINT = "↑↓ choose · enter go · esc cancel"

    def __init__(self, title: str, options: list[str]) -> None:
        super().__init__(title)
        self._options = options

    def body(self) -> ComposeResult:
        yield OptionList(*map(line, self._options), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.answer(self._options[event.option_index])
