"""What the secondary screens share: framed panes, and the main screen's keys for moving."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.ui.keys import MAIN
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.text import line
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.ui.widgets.listing import Listing

Result = TypeVar("Result")
T = TypeVar("T")

_FAR = 10**9


def shared_keys(*names: str) -> list[Binding]:
    """The main screen's own bindings, so that rebinding one rebinds it everywhere."""
    return [key for key in MAIN if isinstance(key, Binding) and key.id in names]


def path_line(path: Path, style: str = "") -> Content:
    home = Path(os.path.expanduser("~"))
    short = "~" / path.relative_to(home) if path.is_relative_to(home) and home.name else path
    return line(str(short), style)


class TextPane(VerticalScroll, can_focus=False):
    DEFAULT_CSS = "TextPane { padding: 0 2; scrollbar-size-vertical: 1; }"

    def __init__(self, title: str) -> None:
        self._text = Static()
        super().__init__(self._text, classes="pane")
        self.border_title = line(title)

    def show(self, text: Content) -> None:
        if not isinstance(shown := self._text.content, Content) or not text.is_same(shown):
            self._text.update(text)


class PanedScreen(RoomScreen[Result]):
    DEFAULT_CSS = """
    PanedScreen .pane {
        border: round $border-blurred; border-title-color: $foreground;
        border-subtitle-color: $foreground; background: $background;
        scrollbar-background: $background;
    }
    PanedScreen .pane:focus {
        border: round $border; border-title-style: bold; background-tint: transparent;
    }
    PanedScreen .pane:focus:nocolor { border: heavy $border; }
    """
    BINDINGS = [*shared_keys("down", "up", "page_down", "page_up", "top", "bottom")]

    _is_reading = False

    def read(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        """One at a time, off the event loop. A failure goes to `show_problem`."""

        def arrived(result: T | XreviewError) -> None:
            self._is_reading = False
            if self.is_attached:
                self.show_problem(str(result)) if isinstance(result, XreviewError) else then(result)

        if not self._is_reading:
            self._is_reading = True
            self.room.work("", job, arrived, arrived)

    def show_problem(self, text: str) -> None:
        self.room.say(text, "error")

    def move(self, rows: int) -> None:
        if isinstance(self.focused, Listing | PageView):
            self.focused.move(rows)

    def page(self) -> int:
        return max(self.focused.size.height - 2, 1) if self.focused else 1

    def action_down(self) -> None:
        self.move(1)

    def action_up(self) -> None:
        self.move(-1)

    def action_page_down(self) -> None:
        self.move(self.page())

    def action_page_up(self) -> None:
        self.move(-self.page())

    def action_top(self) -> None:
        self.move(-_FAR)

    def action_bottom(self) -> None:
        self.move(_FAR)

    def action_next_pane(self) -> None:
        self.focus_next()

    def action_previous_pane(self) -> None:
        self.focus_previous()
