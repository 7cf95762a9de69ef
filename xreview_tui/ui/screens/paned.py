"""What the secondary screens share: framed panes, and the main screen's keys for moving."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from xreview_tui.core.errors import Refusal
from xreview_tui.ui.keys import MAIN, key_text, keys_of
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.text import line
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
    def __init__(self, title: str = "", id: str | None = None, can_focus: bool = False) -> None:
        self._text = Static()
        super().__init__(self._text, id=id, classes="pane", can_focus=can_focus)
        self.border_title = line(title)

    def show(self, text: Content) -> None:
        if not isinstance(shown := self._text.content, Content) or not text.is_same(shown):
            self._text.update(text)


class PanedScreen(RoomScreen[Result]):
    DEFAULT_CSS = """
    PanedScreen .pane {
        border: round $border-blurred; border-title-color: $foreground; padding: 0 1;
        border-subtitle-color: $foreground; scrollbar-size-vertical: 1; background: $background;
    }
    PanedScreen .pane:focus {
        border: round $border; border-title-color: $text-primary; border-title-style: bold;
        background-tint: transparent;
    }
    """
    BINDINGS = [*shared_keys("down", "up", "page_down", "page_up", "top", "bottom")]

    _is_reading = False

    def key_of(self, action: str) -> str:
        return next(map(key_text, keys_of(action, self.room.chosen_keys)), f"“{action}”")

    def read(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        """One at a time, off the event loop. A failure goes to `show_problem`."""

        def attempt() -> T | Refusal | OSError:
            try:
                return job()
            except (Refusal, OSError) as error:
                return error

        def done(result: T | Refusal | OSError) -> None:
            self._is_reading = False
            if not self.is_attached:
                return
            if isinstance(result, Refusal | OSError):
                self.show_problem(str(result))
            else:
                then(result)

        if not self._is_reading:
            self._is_reading = True
            self.run_worker(self._off_loop(attempt, done))

    async def _off_loop(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        then(await asyncio.to_thread(job))

    def show_problem(self, text: str) -> None:
        self.room.say(text, "error")

    def move(self, rows: int) -> None:
        focused: Any = self.focused
        if isinstance(focused, Listing):
            focused.move(rows)
        elif isinstance(focused, TextPane):
            focused.scroll_relative(y=rows, animate=False)
        elif isinstance(focused, Input) and rows > 0:
            self.focus_next()

    def page(self) -> int:
        return max(self.focused.size.height - 1, 1) if self.focused else 1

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
