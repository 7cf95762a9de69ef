"""The reader's rows as lines of the screen. Only the rows that are asked for are coloured."""

import re
from functools import cached_property

from textual.content import Content

from xreview_tui.core.drafts import Draft
from xreview_tui.core.views import FindingView
from xreview_tui.core.wording import counted
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import Block, folded
from xreview_tui.ui.render.findings import progress_tag, severity_tag
from xreview_tui.ui.render.source import SIGNS, coloured_part, with_changed_words
from xreview_tui.ui.text import (
    ACCENT,
    BAD,
    LINE_TINTS,
    MUTED,
    SEVERITY_STYLES,
    WARN,
    dotted,
    fit,
    line,
)
from xreview_tui.workflow.watch.comparisons import GAP, OpenFile

_CHUNK = 40  # lines that are coloured together
_WIDEST_NOTE = 110
_DIVIDER = Content.styled("│", MUTED)


class Code:
    """Draws the lines of one open file."""

    def __init__(self, file: OpenFile) -> None:
        self._file, self._kind = file, syntax.kind_of(file.path)
        self._chunks: dict[tuple[bool, int], list[Content]] = {}
        last = file.lines[-1] if file.lines else None
        self._digits = max(3, len(str(max(last.old, last.new) if last else 0)))
        self._cited = {n for pin in file.pins.values() for n in range(pin.first, pin.last + 1)}

    def _side(self, is_old: bool) -> list[str]:
        """Returns the old or the new side's lines, with blanks for the other's.

        Each side is lexed by itself, or half a changed string would colour all that follows.
        """
        absent = ("+" if is_old else "-", GAP)
        return ["" if line.sign in absent else line.text for line in self._file.lines]

    @cached_property
    def _old(self) -> list[str]:
        return self._side(is_old=True)

    @cached_property
    def _new(self) -> list[str]:
        return self._side(is_old=False)

    def _code(self, index: int, needle: str) -> Content:
        sign, (chunk, place) = self._file.lines[index].sign, divmod(index, _CHUNK)
        if (key := (sign == "-", chunk)) not in self._chunks:
            side, start = self._old if sign == "-" else self._new, chunk * _CHUNK
            self._chunks[key] = coloured_part(side, start, start + _CHUNK, self._kind)
        code = self._chunks[key][place]
        code = with_changed_words(code, self._file.lines, index, self._file.partners.get(index))
        if needle:
            pattern = re.compile(re.escape(needle), re.IGNORECASE if needle.islower() else 0)
            code = code.highlight_regex(pattern, style=f"reverse {WARN}")
        return code

    def _half(self, index: int | None, width: int, is_old: bool, needle: str) -> list[Content]:
        """Draw one side of a split diff's line, wrapped to the width, with its gutter."""
        if index is None:
            return [Content(" " * width)]
        found = self._file.lines[index]
        sign, old, new = found.sign, found.old, found.new
        look = f"bold {ACCENT}" if index in self._cited else MUTED
        number = f"{old if is_old else '' if sign == '-' else new:>{self._digits}} "
        gutter = Content.assemble((number, look), SIGNS.get(sign, " "), " ")
        hang, lines = Content.styled("→ ".rjust(gutter.cell_length), MUTED), list[Content]()
        for piece in folded(self._code(index, needle), width - gutter.cell_length):
            text = fit((hang if lines else gutter) + piece, width)
            lines.append(text.stylize_before(LINE_TINTS[sign]) if sign in LINE_TINTS else text)
        return lines

    def lines(self, index: int, width: int, split: bool, needle: str) -> list[Content]:
        sign, text = self._file.lines[index].sign, self._file.lines[index].text
        if sign == GAP:
            return [self._dots(text)]
        if not split:
            return self._half(index, width, False, needle)
        after = self._file.partners.get(index) if sign == "-" else index
        half = (width - 1) // 2
        left = self._half(None if sign == "+" else index, half, True, needle)
        right = self._half(after, half, False, needle)
        blank = [Content(" " * half)] * max(len(left), len(right))
        pairs = zip(left + blank[len(left) :], right + blank[len(right) :], strict=True)
        return [old + _DIVIDER + new for old, new in pairs]

    def _dots(self, text: str) -> Content:
        return Content.styled(f"{'···':>{self._digits}}   {text}", MUTED)

    def fold(self, lines: range) -> Content:
        return self._dots(counted(len(lines), "unchanged line"))


def note_lines(
    finding: FindingView,
    file: OpenFile,
    width: int,
    draft: Draft | None,
    is_selected: bool,
    words: list[Block] | None,
) -> list[Content]:
    """Draws a finding inside the code: its heading, and its text if `words` is given."""
    pin, style = file.pins.get(finding.key), SEVERITY_STYLES[finding.severity]
    style = style.removeprefix("bold ") if finding.in_inbox else MUTED
    remarks = [
        line(finding.anchor_text, BAD) if finding.grounded is False else None,
        line("edited since", WARN) if pin and pin.edited else None,
        line(f"was at {finding.place}", MUTED) if finding.line and not pin else None,
    ]
    start = Content.assemble(
        ("    ╭ " if words else "    ◆ ", style),
        line(finding.id, f"reverse {ACCENT}" if is_selected else "bold", 12),
        " ",
        severity_tag(finding.severity),
        " ",
    )
    tags = dotted(*remarks, progress_tag(finding, draft))
    title = line(finding.title, "bold" if finding.in_inbox else MUTED, 500)
    width = min(width, _WIDEST_NOTE)
    if not words:
        return Block(title, start, suffix=tags.truncate(width // 2).pad_left(1)).lines(width)
    bar = Content.styled("    │ ", style)
    heading = Block(dotted(title, tags), start, bar).lines(width)
    body = [bar + text for block in words for text in block.lines(width - bar.cell_length)]
    return [*heading, *body, Content.styled("    ╰", style)]
