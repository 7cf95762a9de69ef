"""The control room: wiring, and nothing else."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from textual.filter import LineFilter, NoColor

from xreview_tui.api import Project, XreviewError
from xreview_tui.core.errors import EXIT_FAILED
from xreview_tui.core.text import one_line, printable, short_list
from xreview_tui.diagnostics import report_crash
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.palette import Palette
from xreview_tui.ui.room.screen import MainScreen
from xreview_tui.ui.text import AsciiOnly, to_ascii
from xreview_tui.ui.textual_internals import write_to_terminal
from xreview_tui.ui.theming import VARIABLE_DEFAULTS, install_themes
from xreview_tui.ui.widgets.bars import Heading

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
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
        self.monitor.start()
        for warning in self.warnings:
            self.say(warning, "warning")

    def on_unmount(self) -> None:
        self.monitor.stop()

    def on_app_focus(self) -> None:
        self.monitor.hurry()

    def _show_title(self, now: Heading) -> None:
        title = to_ascii(f"xreview {one_line(now.project, 60)}: {now.checkpoint_text.lower()}")
        if title != self.title:
            self.title = title
            write_to_terminal(self, f"\x1b]2;{title}\x07")

    def exit_message(self) -> str | None:
        try:
            names = [one_line(name, 80) for name in self.project.sandboxes()]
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


def run(project: Project, make: Callable[[Project], ControlRoom] = ControlRoom) -> int:
    """Returns the exit status."""
    room = make(project)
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
    if room.crash:
        print(f"xreview: {report_crash(room.crash)} Please report it.", file=sys.stderr)
        return EXIT_FAILED
    return room.return_code or 0
