"""The control room: wiring, and nothing else."""

import gc
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from textual.app import App
from textual.filter import LineFilter, NoColor
from textual.notifications import SeverityLevel
from textual.reactive import var

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import clip, one_line, printable, short_list
from xreview_tui.ui import keys
from xreview_tui.ui.jobs import Jobs
from xreview_tui.ui.palette import Palette
from xreview_tui.ui.render.news import news
from xreview_tui.ui.room.screen import MainScreen
from xreview_tui.ui.text import AsciiOnly, to_ascii
from xreview_tui.ui.theming import VARIABLE_DEFAULTS, install_themes
from xreview_tui.ui.widgets.bars import Heading, heading_of
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.watch.board import Board
from xreview_tui.workflow.watch.monitor import Monitor, Update

T = TypeVar("T")

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_MAX_TOASTS_AT_ONCE = 3
_COLLECT_EVERY = 300
_NO_COLOUR = [NoColor()]


class ControlRoom(App[None]):
    CSS = """
    ToastRack { margin-bottom: 2; max-height: 50%; }
    Toast { width: 52; max-width: 70%; padding: 0 1; margin-top: 1; }
    CommandPalette > Vertical { width: 90; max-width: 100%; margin-top: 2; }
    CommandPalette SearchIcon { display: none; }
    """
    COMMANDS = {Palette}
    heading = var(Heading())

    def __init__(self, ctx: Context) -> None:
        super().__init__()
        self.animation_level = "none"
        self.jobs = Jobs()
        self._updates = 0
        self.messages: deque[tuple[float, SeverityLevel, str]] = deque(maxlen=200)
        self._ascii = [AsciiOnly()] if ctx.settings.ui.ascii or not _is_unicode() else []
        self.chosen_keys, warnings = keys.chosen_keys(ctx.settings.keys)
        self._warnings = [*warnings, *install_themes(self, ctx)]
        if self.no_color and "terminal" in self.available_themes:
            self.theme = "terminal"  # Its cursors are drawn in reverse, and need no colour.
        self._open(ctx)

    def _open(self, ctx: Context) -> None:
        self.ctx = ctx
        self.board: Board | None = None
        self._waiting: deque[Update] = deque(maxlen=1)  # Only the newest is worth drawing.
        self.monitor = Monitor(ctx, self._hear_from(self._waiting))
        checkpoint = None
        with suppress(XreviewError):  # The first board says why.
            checkpoint = len(sandbox_names(str(ctx.root)))
        self.heading = Heading(ctx.root.name, checkpoint=checkpoint)

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen()
        return self.main

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return VARIABLE_DEFAULTS

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own answer to NO_COLOR is shades of grey, in which errors look faint.
        return [*(_NO_COLOUR if self.no_color else super().get_line_filters()), *self._ascii]

    def on_mount(self) -> None:
        if self.chosen_keys:
            self.set_keymap({name: ",".join(chosen) for name, chosen in self.chosen_keys.items()})
        self._write(_SAVE_TITLE)
        self._show_title()
        self.monitor.start()
        for warning in self._warnings:
            self.say(warning, "warning")

    def on_unmount(self) -> None:
        self.monitor.stop()

    def switch_project(self, ctx: Context) -> None:
        self.monitor.stop()
        self._waiting.clear()
        self._open(ctx)
        self.main.forget()
        self.monitor.start()

    def _hear_from(self, waiting: deque[Update]) -> Callable[[Update], None]:
        def hear(update: Update) -> None:
            waiting.append(update)
            self.call_later(self._take_update)

        return hear

    def _take_update(self) -> None:
        if not self._waiting or not self.screen_stack:
            return
        update, title = self._waiting.pop(), self.heading.checkpoint_text
        before, self.board = self.board, update.board
        self.heading = heading_of(self.ctx.root.name, update.board)
        if before is None or title != self.heading.checkpoint_text:
            self._show_title()
        self.main.show(update)
        self._updates += 1
        if self._updates % _COLLECT_EVERY == 0:
            gc.collect()  # Drawn lines form cycles, which the program's lazy collector leaves.
        if before and not before.problem:
            self._announce(list(news(before, update.board)))

    def _announce(self, items: list[tuple[str, SeverityLevel]]) -> None:
        for number, (text, severity) in enumerate(items):
            self.say(text, severity, toast=number < _MAX_TOASTS_AT_ONCE)
        if items and self.ctx.settings.ui.bell:
            self.bell()
        if items and self.ctx.settings.ui.desktop_notifications:
            from xreview_tui.ui import desktop

            self.work("", lambda: desktop.notify(" ".join(text for text, _ in items)))

    def _write(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def _show_title(self) -> None:
        name = one_line(self.heading.project, 60)
        self.title = to_ascii(f"xreview {name}: {self.heading.checkpoint_text.lower()}")
        self._write(f"\x1b]2;{self.title}\x07")

    def key_for(self, action: str) -> str:
        return keys.key_text(next(iter(keys.keys_of(action, self.chosen_keys)), "no key"))

    def say(self, text: str, severity: SeverityLevel = "information", toast: bool = True) -> None:
        """A literal notice, which stays among the messages after its toast has gone."""
        self.messages.append((time.time(), severity, printable(clip(text, 5000))))
        if toast:
            seconds = {"information": 3, "warning": 6, "error": 10}[severity]
            shown = printable(clip(text, 400))
            self.notify(shown, severity=severity, timeout=seconds, markup=False)

    def work(
        self,
        doing: str,
        job: Callable[[], T],
        then: Callable[[T], object] | None = None,
        refused: Callable[[XreviewError], object] | None = None,
        in_order: bool = False,
    ) -> None:
        """Runs `job` off the event loop, then `then` on it. A refusal is shown, or handed on.

        `doing` is empty for a job that only reads.
        """
        future = self.jobs.submit(doing, job, in_order)
        future.add_done_callback(lambda _: self.call_later(self._finished, future, then, refused))
        if doing:
            future.add_done_callback(lambda _: self.monitor.refresh())

    def _finished(
        self,
        future: "Future[T]",
        then: Callable[[T], object] | None,
        refused: Callable[[XreviewError], object] | None,
    ) -> None:
        if not self.screen_stack:
            return
        if (error := future.exception()) is None:
            if then:
                then(future.result())
            return
        if not isinstance(error, XreviewError):
            error = XreviewError("unexpected", f"That failed: {error!r}.", "Try it again.")
        if refused:
            refused(error)
        else:
            self.say(str(error), "error")

    def exit_message(self) -> str | None:
        try:
            names = [one_line(name, 80) for name in sandbox_names(str(self.ctx.root))]
        except XreviewError as refusal:
            return str(refusal)
        if not names:
            return None
        return (
            f"Checkpoint {len(names)}: the task cannot complete while these are on disk: "
            f"{short_list(names)}.\nRunning reviews go on. `xreview close --all` closes the others."
        )

    def finish(self) -> None:
        """After the screen has been given back."""
        self.monitor.stop()
        self.jobs.finish()
        self.monitor.join()


def _is_unicode() -> bool:
    return (getattr(sys.__stdout__, "encoding", None) or "utf").lower().startswith("utf")


def run(ctx: Context, make: Callable[[Context], ControlRoom] = ControlRoom) -> int:
    """Returns the exit status."""
    room = make(ctx)
    gc.freeze()  # Keeps the imports out of every later collection.
    sys.setswitchinterval(0.001)  # A key waits this long, again and again, for a busy thread.
    try:
        room.run()
    finally:
        if sys.stdout.isatty():
            print(_RESTORE_TITLE, end="", flush=True)
        if unfinished := room.jobs.unfinished:
            print(f"Finishing first: {printable(short_list(unfinished))}.", file=sys.stderr)
        room.finish()
    if words := room.exit_message():
        print(words, file=sys.stderr)
    return room.return_code or 0
