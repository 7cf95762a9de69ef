"""The control room: wiring, and nothing else."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from textual.filter import LineFilter, NoColor

from xreview_tui.api import Project, XreviewError
from xreview_tui.core.errors import EXIT_FAILED
from xreview_tui.core.text import one_line, printable
from xreview_tui.core.wording import counted, short_list
from xreview_tui.diagnostics import report_crash
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.palette import Palette
from xreview_tui.ui.room.screen import MainScreen
from xreview_tui.ui.text import AsciiOnly, to_ascii
from xreview_tui.ui.textual_internals import write_to_terminal
from xreview_tui.ui.theming import VARIABLE_DEFAULTS, install_themes
from xreview_tui.ui.widgets.bars import Heading

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_TERMINAL_CHECK_SEC = 1
_NO_COLOUR = [NoColor()]


class ControlRoom(RoomApp):
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    COMMANDS = {Palette}

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.animation_level = "none"
        self._ascii = [AsciiOnly()] if project.settings.ui.ascii or not _is_unicode() else []
        self.warnings += install_themes(self, project.settings.ui.theme)
        if self.no_color and "terminal" in self.available_themes:
            self.theme = "terminal"  # Its cursors are drawn in reverse, and need no colour.

    def get_default_screen(self) -> MainScreen:
        return MainScreen()

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return VARIABLE_DEFAULTS

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own answer to NO_COLOR is shades of grey, in which errors look faint.
        return [*(_NO_COLOUR if self.no_color else super().get_line_filters()), *self._ascii]

    def on_mount(self) -> None:
        if self.chosen_keys:
            self.set_keymap({name: ",".join(chosen) for name, chosen in self.chosen_keys.items()})
        write_to_terminal(self, _SAVE_TITLE)
        self.watch(self, "heading", self._show_title)
        # The screen is blank after Ctrl-Z or an editor, and Textual paints only what has changed.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())
        self.monitor.start()
        if not self.is_headless:
            self.call_after_refresh(_end_start_up)
            for ending in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(ending, self._terminated, ending)
        for warning in (*self.warnings, *self.project.trust_notices()):
            self.say(warning, "warning")

    def _terminated(self, ending: signal.Signals) -> None:
        self.keep_unsent()
        self.exit(return_code=128 + ending)

    def keep_unsent(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, MainScreen):
                screen.keep_unsent()

    def on_unmount(self) -> None:
        self.monitor.stop()

    def on_app_focus(self) -> None:
        self.monitor.hurry()

    def _show_title(self, now: Heading) -> None:
        title = to_ascii(
            f"xreview {one_line(now.project, 60)}: {now.answer}, {now.checkpoint_text}"
        )
        if title != self.title:
            self.title = title
            write_to_terminal(self, f"\x1b]2;{title}\x07")

    def exit_message(self) -> str | None:
        board = self.state.board
        queued = sum(draft.state == "queued" for draft in self.state.drafts.values())
        unsent = (
            f"\n{counted(queued, 'queued message')} will go when the control room is next open."
        )
        try:
            names = [one_line(board.handle(name), 80) for name in self.project.sandboxes()]
        except XreviewError as refusal:
            return str(refusal)
        if not names:
            return None
        return (
            f"Checkpoint {len(names)}: the task cannot complete while these are on disk: "
            f"{short_list(names)}.\nRunning reviews go on. `xreview close --all` closes the others."
        ) + unsent * bool(queued)

    def finish(self) -> None:
        """Stops the monitor and waits for running jobs, once the terminal is restored."""
        self.monitor.stop()
        self.jobs.finish()
        self.monitor.join()


def _end_start_up() -> None:
    """Makes garbage collections frequent and short.

    The program starts with rare, long ones, and a key press would feel each of those.
    """
    gc.freeze()
    gc.set_threshold(5000)


def _is_unicode() -> bool:
    return (getattr(sys.__stdout__, "encoding", None) or "utf").lower().startswith("utf")


def _end_with_the_terminal(room: ControlRoom, is_over: threading.Event) -> None:
    """Saves the drafts and exits if the terminal goes away.

    Without a SIGHUP, Textual would read a dead terminal for ever, or block writing to it.
    """
    while not is_over.wait(_TERMINAL_CHECK_SEC):
        if not os.isatty(0):
            try:
                room.keep_unsent()
                room.jobs.finish()
            finally:
                os._exit(128 + signal.SIGHUP)


def run(project: Project, make: Callable[[Project], ControlRoom] = ControlRoom) -> int:
    """Runs the control room until the user quits, and returns the exit status."""
    room = make(project)
    sys.setswitchinterval(0.001)  # A key waits this long, again and again, for a busy thread.
    is_over = threading.Event()
    threading.Thread(target=_end_with_the_terminal, args=(room, is_over), daemon=True).start()
    try:
        room.run()
    finally:
        is_over.set()
        # Textual leaves its handlers, which would crash on Ctrl-Z and `fg` while jobs finish.
        for job_control in (signal.SIGTSTP, signal.SIGCONT):
            signal.signal(job_control, signal.SIG_DFL)
        if sys.stdout.isatty():
            print(_RESTORE_TITLE, end="", flush=True)
        if unfinished := room.jobs.unfinished:
            print(f"Finishing first: {printable(short_list(unfinished))}.", file=sys.stderr)
        room.finish()
    if words := room.exit_message():
        print(words, file=sys.stderr)
    if room.crash:
        print(f"xreview: {report_crash(room.crash)} Please report it.", file=sys.stderr)
        return EXIT_FAILED
    return room.return_code or 0
