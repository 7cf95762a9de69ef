"""Putting untrusted text on the screen, and the glyphs that the screen is drawn with.

Textual reads a plain `str` as markup and lets escape sequences through. Whatever comes from a
reviewer, a file or a user goes through `line` or `prose` first.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.content import Content
from textual.filter import LineFilter
from textual.style import Style

from xreview_tui.core.text import clip, one_line, printable

GOOD, WARN, BAD = "$text-success", "$text-warning", "$text-error"
ACCENT, MUTED = "$text-primary", "dim"
LINE_TINTS = {"+": "on $success 10%", "-": "on $error 10%"}
WORD_TINTS = {"+": "on $success 24%", "-": "on $error 24%"}
CODE_TINT = "on $foreground 5%"
# Sixteen colours cannot be thinned, so there a tint is something else, or nothing.
UNTINTED = dict.fromkeys((*LINE_TINTS.values(), CODE_TINT), "") | dict.fromkeys(
    WORD_TINTS.values(), "bold underline"
)
SEVERITY_STYLES = {"BLOCK": f"bold {BAD}", "WARN": f"bold {WARN}", "INFO": ACCENT}

# Every state has its own shape, in ASCII too, so that none depends on colour.
STATE_GLYPHS = {
    "proposed": "?",
    "starting": "○",
    "active": "●",
    "quiet": "◐",
    "stuck": "!",
    "dead": "✗",
    "answered": "✓",
    "failed": "✗",
    "closed": "·",
}
STATE_STYLES = {
    "proposed": WARN,
    "starting": ACCENT,
    "active": GOOD,
    "quiet": WARN,
    "stuck": f"bold {BAD}",
    "dead": BAD,
    "answered": "",
    "failed": BAD,
    "closed": MUTED,
}
BARS = "▁▂▃▄▅▆▇█"
PROSE_LIMIT = 20_000

_ASCII = str.maketrans(
    "◆○●◐✗✓·•▸▶◂◀▌▐…─━═│┃║←→↑↓▲▼‘’“”–—≥≤×±⏎" + BARS + "▔▏▎▍▋▊▉▕▀",
    "#o*~x+-*>><<> ~-==|||<>^v^v''\"\"--><x~<" + "_.,:-=+#" + "-|||||||-",
)


def line(text: str, style: str = "", limit: int = 300) -> Content:
    """Returns the text as one line of plain text, never read as markup."""
    return Content.styled(one_line(text, limit), style) if style else Content(one_line(text, limit))


def prose(text: str, style: str = "", limit: int = PROSE_LIMIT) -> Content:
    """Returns the text as plain text that keeps its lines and its indentation."""
    safe = printable(clip(text, limit)).expandtabs(4)
    return Content.styled(safe, style) if style else Content(safe)


def fit(content: Content, width: int, right: bool = False) -> Content:
    """Pads the content to `width` cells, or cuts it with an ellipsis."""
    spare = width - content.cell_length
    if spare < 0:
        return content.truncate(max(width, 0), ellipsis=width > 0)
    return content.pad_left(spare) if right else content.pad_right(spare)


def dotted(*parts: Content | str | None) -> Content:
    """Joins the parts that are not empty with dots. A `str` is taken literally."""
    shown = (line(part) if isinstance(part, str) else part for part in parts if part)
    return Content.styled(" · ", MUTED).join(shown)


def sparkline(values: tuple[int, ...], width: int) -> str:
    recent = values[-width:] if width > 0 else ()
    top = max(recent, default=0)
    # Any growth at all rises above the floor, and none touches the row above.
    return "".join(BARS[-(-value * 6 // top)] if value > 0 else BARS[0] for value in recent)


@lru_cache(maxsize=1024)
def _ascii_character(character: str) -> str:
    if character.isascii():
        return character
    if "\u2500" <= character <= "\u257f":
        return "+"
    bare = unicodedata.normalize("NFKD", character)[0]
    return (bare if bare.isascii() and bare.isprintable() else "?") * cell_len(character)


def to_ascii(text: str) -> str:
    """Replaces every character outside ASCII by as many cells of ASCII."""
    return text if text.isascii() else "".join(map(_ascii_character, text.translate(_ASCII)))


class AsciiOnly(LineFilter):
    """Turns every line of every screen into ASCII, so no widget needs two sets of glyphs."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]


def tab_title(prefix: str, names: Iterable[str], current: str, action: str) -> Content:
    """Returns a pane's title of tabs. A click runs `action` with the tab's first word."""

    def tab(name: str) -> Content:
        word = name.split()[0]
        click = Style.from_meta({"@click": f"screen.{action}({word!r})"})
        look = f"bold underline {ACCENT}" if word == current else MUTED
        return Content.styled(name, look).stylize(click)

    return Content(prefix) + dotted(*map(tab, names))


def verdict_style(verdict_text: str) -> str:
    """Returns a verdict's colour. Only a PASS that is known to be current is good."""
    return {"PASS": GOOD, "FAIL": BAD}.get(verdict_text, WARN)
