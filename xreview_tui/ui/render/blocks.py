"""A page of the detail pane, as paragraphs that wrap under a prefix."""

import re
from dataclasses import dataclass, field

from textual.content import Content

from xreview_tui.ui.text import ACCENT, MUTED, fit, line, prose

_NOTHING = Content()
_CODE = re.compile(r"`[^`\n]{1,200}`")
LABEL_WIDTH = 11


@dataclass(slots=True, eq=False)
class Block:
    text: Content = _NOTHING
    prefix: Content = _NOTHING
    hang: Content | None = None  # the prefix of later lines; by default, blanks
    suffix: Content | None = None  # at the right edge, and then the text is cut and never wraps
    anchor: str | None = None
    _laid_out: tuple[int, list[Content]] = (0, [])

    def lines(self, width: int) -> list[Content]:
        if self._laid_out[0] != width:
            self._laid_out = width, self._lay_out(max(8, width - self.prefix.cell_length))
        return self._laid_out[1]

    def _lay_out(self, room: int) -> list[Content]:
        if self.suffix is not None:
            return [self.prefix + fit(self.text, room - self.suffix.cell_length) + self.suffix]
        if "\n" not in self.text.plain and self.text.cell_length <= room:
            return [self.prefix + self.text]
        first, *rest = self.text.wrap(room) or [_NOTHING]
        hang = self.hang or Content(" " * self.prefix.cell_length)
        return [self.prefix + first, *(hang + wrapped for wrapped in rest)]


@dataclass(frozen=True, slots=True)
class Page:
    body: list[Block]
    pinned: list[Block] = field(default_factory=list)  # stays above what scrolls
    follows: bool = False  # shows its end, until the reader scrolls up


BLANK = Block()


def worded(text: str, style: str = "") -> Content:
    """As written, with what stands between backticks picked out."""
    return prose(text.strip("\n"), style).highlight_regex(_CODE, style=ACCENT)


def paragraph(text: str, style: str = "") -> Block:
    return Block(worded(text, style))


def labelled(
    label: str, text: str | Content, style: str = MUTED, width: int = LABEL_WIDTH
) -> Block:
    body = worded(text) if isinstance(text, str) else text
    return Block(body, fit(line(label, style), width - 1).pad_right(1))
