"""Lines of code and of diffs, as blocks of a page."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal

from textual.content import Content

from xreview_tui.core import diffs
from xreview_tui.core.diffs import DiffLine
from xreview_tui.core.views import FindingView
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import Block, CodeBlock
from xreview_tui.ui.text import ACCENT, BAD, GOOD, LINE_TINTS, MUTED, WORD_TINTS

_WORDS = re.compile(r"\w+|\s+|.")
_MAX_WORDS = 200
_ALIKE = 0.5  # Of two lines that share less, nearly every word would be marked.
_MAX_RUN_UP = 80
_BEGINS_A_DEFINITION = re.compile(r"\s*(?:(?:async|export|pub) )*(?:def|class|func|function|fn) \w")
_OPENS_A_BLOCK = re.compile(r"\"{3}|'{3}|/\*|`|<!--")
SIGNS = {"+": Content.styled("+", f"bold {GOOD}"), "-": Content.styled("-", f"bold {BAD}")}


def with_changed_words(
    code: Content, lines: Sequence[DiffLine], index: int, partner: int | None
) -> Content:
    """Marks the words of a changed line that its other version lacks."""
    sign = lines[index].sign
    if sign not in SIGNS or (other := diffs.other_version(lines, index, partner)) is None:
        return code
    own, theirs = _WORDS.findall(code.plain), _WORDS.findall(syntax.shown(lines[other].text))
    if max(len(own), len(theirs)) > _MAX_WORDS:
        return code
    # Always from old to new, so that both lines agree on what they share.
    matcher = SequenceMatcher(None, *((own, theirs) if sign == "-" else (theirs, own)), False)
    if matcher.ratio() < _ALIKE:
        return code
    starts = [0, *accumulate(map(len, own))]
    for tag, *ranges in matcher.get_opcodes():
        first, last = ranges[:2] if sign == "-" else ranges[2:]
        if tag != "equal" and last > first:
            code = code.stylize(WORD_TINTS[sign], starts[first], starts[last])
    return code


def coloured_part(lines: Sequence[str], start: int, stop: int, kind: str) -> list[Content]:
    """Colours a range of lines.

    It lexes from the definition above, since the range itself may begin inside a string.
    """
    above = range(min(start, len(lines) - 1), max(start - _MAX_RUN_UP, 0) - 1, -1)
    fallback = 0 if start <= _MAX_RUN_UP else start
    first = next((n for n in above if _BEGINS_A_DEFINITION.match(lines[n])), fallback)
    # A string or a comment that does not end in what the lexer is given may not be seen as one.
    may_be_open = any(map(_OPENS_A_BLOCK.search, lines[first:stop]))
    last = stop + _MAX_RUN_UP // 2 if may_be_open else stop
    return syntax.coloured(lines[first:last], kind)[start - first : stop - first]


def numbered(number: int | None, digits: int, pointed: bool = False) -> Content:
    label = f"{'▸' if pointed else ' '} {number or '':>{digits}}"
    return Content.assemble((label, f"bold {ACCENT}" if pointed else MUTED), (" │ ", MUTED))


def excerpt_blocks(finding: FindingView, source: str, height: int) -> list[Block]:
    """Draws about `height` lines around the cited ones.

    More of them lie below, since that is where a refutation is.
    """
    lines, offset = diffs.split_lines(source), 0
    if not source:
        lines, offset = diffs.split_lines(finding.excerpt), finding.excerpt_start - 1
    first = finding.line or offset + 1
    last = finding.end_line or first
    above = max(1, (height - (last - first + 1)) * 2 // 5)
    start = max(0, min(first - 1 - offset - above, len(lines) - height))
    code = coloured_part(lines, start, start + height, syntax.kind_of(finding.file or ""))
    digits, blocks = len(str(offset + start + len(code))), list[Block]()
    for number, text in enumerate(code, offset + start + 1):
        is_cited = bool(finding.line) and first <= number <= last
        gutter = numbered(number, digits, is_cited)
        blocks.append(
            CodeBlock(text.stylize("bold") if is_cited else text, gutter, numbered(None, digits))
        )
    return blocks


def diff_blocks(
    lines: Sequence[DiffLine], kind: str, side: Literal["old", "new", None]
) -> list[Block]:
    """Draws a diff's lines in colour, with the line numbers of one side."""
    partners, blocks = diffs.partners(lines), list[Block]()
    digits = len(str(max((max(line.old, line.new) for line in lines), default=0)))
    for index, code in enumerate(syntax.coloured([line.text for line in lines], kind)):
        sign, old, new = lines[index].sign, lines[index].old, lines[index].new
        code = with_changed_words(code, lines, index, partners.get(index))
        number, absent = (old, "+") if side == "old" else (new, "-")
        label = f"  {'' if sign == absent else number:>{digits}} " if side else ""
        gutter = Content.assemble((label, MUTED), SIGNS.get(sign, " "), " ")
        blocks.append(CodeBlock(code, gutter, tint=LINE_TINTS.get(sign, "")))
    return blocks
