"""A page of the detail pane, as paragraphs that wrap under a prefix."""

import re
from dataclasses import dataclass, field

from rich.cells import cell_len, chop_cells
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


def folded(code: Content, width: int) -> list[Content]:
    """Wraps a line of code, between words where that wastes little. No space is lost."""
    if code.cell_length <= width:
        return [code]
    text, width, cuts = code.plain, max(2, width), [0]
    while cell_len(rest := text[cuts[-1] :]) > width:
        piece = chop_cells(rest[: 2 * width], width)[0]
        gap = max(map(piece.rfind, " ,.([")) + 1
        cuts.append(cuts[-1] + (gap if gap > len(piece) // 2 else len(piece)))
    return list(code.divide(cuts[1:]))


@dataclass(slots=True, eq=False)
class CodeBlock(Block):
    tint: str = ""  # the background of its whole width

    def _lay_out(self, room: int) -> list[Content]:
        hang = self.hang or Content(" " * self.prefix.cell_length)
        lines = folded(self.text, room)
        if self.tint:
            lines = [fit(piece, room).stylize_before(self.tint) for piece in lines]
        return [self.prefix + lines[0], *(hang + piece for piece in lines[1:])]


@dataclass(frozen=True, slots=True)
class Page:
    body: list[Block]
    pinned: list[Block] = field(default_factory=list)  # stays above what scrolls
    follows: bool = False  # shows its end, until the reader scrolls up


BLANK = Block()


def worded(text: str, style: str = "") -> Content:
    """Returns the text as written, with what stands between backticks highlighted."""
    return prose(text.strip("\n"), style).highlight_regex(_CODE, style=ACCENT)


def paragraph(text: str, style: str = "") -> Block:
    return Block(worded(text, style))


def labelled(
    label: str, text: str | Content, style: str = MUTED, width: int = LABEL_WIDTH
) -> Block:
    body = worded(text) if isinstance(text, str) else text
    return Block(body, fit(line(label, style), width - 1).pad_right(1))
