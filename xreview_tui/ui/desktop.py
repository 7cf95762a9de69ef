"""Reaching outside the terminal: the clipboard, and desktop notifications."""

import html
import os
import shutil
import subprocess

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line

# Each program, after the variable that shows that it has something to talk to.
_CLIPBOARDS = (
    ("PATH", ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
    ("TMUX", ["tmux", "load-buffer", "-w", "-"]),
)
_APPLESCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "xreview"\nend run'


def _succeeds(argv: list[str], text: str = "") -> bool:
    quiet = subprocess.DEVNULL
    try:
        done = subprocess.run(argv, input=text.encode(), stdout=quiet, stderr=quiet, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def copy(text: str) -> bool:
    """Copies the text to the clipboard, and returns whether that worked."""
    return any(os.environ.get(needs) and _succeeds(argv, text) for needs, argv in _CLIPBOARDS)


def notify(text: str) -> None:
    shown = one_line(text).lstrip("-")
    if shutil.which("osascript"):
        argv = ["osascript", "-e", _APPLESCRIPT, shown]
    else:
        argv = ["notify-send", "--", "xreview", html.escape(shown).replace("\\", "\\\\")]
    if not _succeeds(argv):
        raise XreviewError(
            "no_notifications",
            f"{argv[0]} could not show a desktop notification.",
            "Install it, or set ui.desktop_notifications to false.",
        )
