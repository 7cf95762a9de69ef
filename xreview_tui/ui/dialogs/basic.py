"""The frame of a dialog, and the three plain ones. Every `str` given to them is shown literally."""

from collections.abc import Iterable
from typing import TypeVar

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from xreview_tui.core.text import printable
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.text import BAD, line, prose

Result = TypeVar("Result")
Body = str | Content | Iterable[str | Content]


def literal(body: Body) -> Content:
    parts = [body] if isinstance(body, str | Content) else body
    return Content("\n").join(prose(part) if isinstance(part, str) else part for part in parts)


def button(label: str, name: str, danger: bool = False) -> Button:
    """Makes a button that runs the dialog's action `name`."""
    return Button(Content(label), id=name, compact=True, classes="danger" if danger else "")


class Scroller(VerticalScroll, can_focus=False):
    """The part of a dialog that gives way on a small terminal."""


class Dialog(ModalScreen[Result]):
    """The frame of a modal dialog. Subclasses write `body`. Escape dismisses with None."""

    BINDINGS = [
        Binding("escape,ctrl+c", "leave", show=False),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
        Binding("down,j", "scroll_text(1)", show=False),
        Binding("up,k", "scroll_text(-1)", show=False),
        Binding("pagedown", "scroll_text(10)", show=False),
        Binding("pageup", "scroll_text(-10)", show=False),
        Binding("end,G", "scroll_text(1_000_000)", show=False),
        Binding("home,g", "scroll_text(-1_000_000)", show=False),
    ]
    HINT = "esc cancel"

    room = getters.app(RoomApp)

    def __init__(self, title: str, danger: bool = False) -> None:
        super().__init__()
        self.frame = Vertical(id="frame", classes="danger" if danger else "")
        self.frame.border_title = line(title)
        self.frame.border_subtitle = line(self.HINT, "dim")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.body()

    def answer(self, result: Result | None) -> None:
        """Closes the dialog with this result, unless an earlier key or click has closed it."""
        if self.app.screen is self:
            self.dismiss(result)

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        event.stop()
        await self.run_action(event.button.id or "leave")

    def action_leave(self) -> None:
        self.answer(None)

    def action_scroll_text(self, lines: int) -> None:
        for scroller in self.query(Scroller):
            scroller.scroll_relative(y=lines, animate=False)


class Confirm(Dialog[bool]):
    """A question that dismisses with True for yes. Enter alone means no."""

    AUTO_FOCUS = "#leave"
    BINDINGS = [Binding("y", "yes", priority=True), Binding("n", "leave", priority=True)]
    HINT = "y yes · n no"

    def __init__(self, title: str, body: Body = "", yes: str = "Yes", danger: bool = True) -> None:
        super().__init__(title, danger)
        self._text, self._yes, self._danger = literal(body), yes, danger

    def body(self) -> ComposeResult:
        yield Scroller(Static(self._text))
        with HorizontalGroup(classes="buttons"):
            yield button("No", "leave")
            yield button(self._yes, "yes", self._danger)

    def action_yes(self) -> None:
        self.answer(True)

    def action_leave(self) -> None:
        self.answer(False)


class Prompt(Dialog[str]):
    """Asks for one line of text, and dismisses with it or with None."""

    AUTO_FOCUS = "Input"
    HINT = "enter accept · esc cancel"

    def __init__(
        self,
        title: str,
        body: Body = "",
        value: str = "",
        placeholder: str = "",
        required: bool = True,
    ) -> None:
        super().__init__(title)
        self._text, self._required = literal(body), required
        self._input = Input(printable(value), placeholder, compact=True, select_on_focus=False)

    def body(self) -> ComposeResult:
        if self._text:
            yield Scroller(Static(self._text))
            self._input.add_class("gap")
        yield self._input

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip() or not self._required:
            self.answer(event.value.strip())
        else:
            self.frame.border_subtitle = line("this cannot be left empty · esc cancel", BAD)


class TextDialog(Dialog[None]):
    """A dialog that only shows text."""

    BINDINGS = [Binding("enter,q", "leave", show=False)]
    HINT = "↑↓ scroll · esc dismiss"

    def __init__(self, title: str, body: Body, danger: bool = False) -> None:
        super().__init__(title, danger)
        self._text = literal(body)

    def body(self) -> ComposeResult:
        yield Scroller(Static(self._text))
