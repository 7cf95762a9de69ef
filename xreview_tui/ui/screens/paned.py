"""What the secondary screens share: framed panes, and the main screen's keys for moving."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.ui.keys import shared_keys
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.text import line

Result = TypeVar("Result")
T = TypeVar("T")


def path_line(path: Path, style: str = "") -> Content:
    home = Path(os.path.expanduser("~"))
    short = "~" / path.relative_to(home) if path.is_relative_to(home) and home.name else path
    return line(str(short), style)


class TextPane(VerticalScroll, can_focus=False):
    def __init__(self, title: str) -> None:
        self._text = Static()
        super().__init__(self._text, classes="pane")
        self.border_title = line(title)

    def show(self, text: Content) -> None:
        if not isinstance(shown := self._text.content, Content) or not text.is_same(shown):
            self._text.update(text)


class PanedScreen(RoomScreen[Result]):
    BINDINGS = [*shared_keys("down", "up", "page_down", "page_up", "top", "bottom")]

    _is_reading = False

    def read(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        """Runs `job` off the event loop, unless one is running.

        A failure goes to `show_problem`.
        """

        def arrived(result: T | XreviewError) -> None:
            self._is_reading = False
            if self.is_attached:
                self.show_problem(str(result)) if isinstance(result, XreviewError) else then(result)

        if not self._is_reading:
            self._is_reading = True
            self.room.work("", job, arrived, arrived)

    def show_problem(self, text: str) -> None:
        self.room.say(text, "error")

    def action_next_pane(self) -> None:
        self.focus_next()

    def action_previous_pane(self) -> None:
        self.focus_previous()
