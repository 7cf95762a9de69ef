"""Markdown as blocks of a page. Nothing in it acts, except that a `path:line` can be followed."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from textual.content import Content
from textual.style import Style

from xreview_tui.core import markdown
from xreview_tui.core.diffs import DiffLine, split_lines
from xreview_tui.core.text import clip, printable
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import BLANK, LABEL_WIDTH, Block, CodeBlock
from xreview_tui.ui.render.source import diff_blocks
from xreview_tui.ui.text import ACCENT, CODE_TINT, MUTED, PROSE_LIMIT, fit, line, prose

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

# A file's name has a dot or a folder, or is one of the few that are known without.
_PLACE = re.compile(
    r"(?<![\w./:@+-])(?:[\w.@+-]{1,100}/){0,20}"
    r"(?:[\w@+-]{0,100}(?:\.[\w-]{1,30}){0,4}\.[A-Za-z]\w{0,9}|[A-Z][a-z]+file|(?<=/)[\w-]{1,100})"
    r":\d{1,7}(?:[-–]\d{1,7})?"
)
_MARKUP = re.compile(r"[`*_~|#>\\]|^\s*(?:[-+]|\d+[.)])\s", re.M)
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": ACCENT}
_NARROWEST_COLUMN = 8
_NOTHING = Content()


def places_in(*texts: str | None) -> list[str]:
    joined = "\n".join(clip(text, PROSE_LIMIT) for text in texts if text)
    return list(dict.fromkeys(_PLACE.findall(joined)))


def _linked(text: Content) -> Content:
    for found in _PLACE.finditer(text.plain) if ":" in text.plain else ():
        click = Style.from_meta({"@click": f"screen.follow({found[0]!r})"})
        text = text.stylize(f"underline {ACCENT}", *found.span()).stylize(click, *found.span())
    return text


@dataclass(slots=True, eq=False)
class _Table(Block):
    rows: list[list[Content]] = field(default_factory=list)

    def _lay_out(self, room: int) -> list[Content]:
        widths = [
            max(1, *(cell.cell_length for cell in column))
            for column in zip(*self.rows, strict=True)
        ]
        spare = room - 2 * (len(widths) - 1)
        if sum(min(width, _NARROWEST_COLUMN) for width in widths) > spare:
            lines = list(self._as_records(room))
        else:
            cap = max(c for c in range(1, spare + 1) if sum(min(w, c) for w in widths) <= spare)
            lines = list(self._in_columns([min(width, cap) for width in widths]))
        hang = self.hang or Content(" " * self.prefix.cell_length)
        return [(hang if number else self.prefix) + text for number, text in enumerate(lines)]

    def _in_columns(self, widths: list[int]) -> Iterator[Content]:
        gap = Content("  ")
        for number, row in enumerate(self.rows):
            cells = [cell.wrap(width) for cell, width in zip(row, widths, strict=True)]
            for y in range(max(1, *map(len, cells))):
                parts = (cell[y] if y < len(cell) else _NOTHING for cell in cells)
                text = gap.join(map(fit, parts, widths))
                yield text if number else text.stylize("bold")
            if number == 0:
                yield gap.join(Content.styled("─" * width, MUTED) for width in widths)

    def _as_records(self, room: int) -> Iterator[Content]:
        head, *rows = self.rows
        for row in rows or [[_NOTHING] * len(head)]:
            for name, cell in zip(head, row, strict=True):
                yield from Content.assemble(name.stylize(MUTED), " ", cell).wrap(room)
            yield _NOTHING


def _patch(lines: list[str], kind: str) -> list[Block]:
    """Draws a fenced patch, with its code coloured as the file that it is for."""
    is_heading = re.compile(r"@@|\+\+\+ |--- |diff --git|index ").match
    signed = [
        DiffLine(text[0], 0, 0, text[1:])
        if text[:1] in ("+", "-", " ") and not is_heading(text)
        else DiffLine(" ", 0, 0, text)
        for text in lines
    ]
    return [
        CodeBlock(Content.styled(syntax.shown(text), MUTED)) if is_heading(text) else block
        for text, block in zip(lines, diff_blocks(signed, kind, None), strict=True)
    ]


def under(blocks: list[Block], first: Content, rest: Content | None = None) -> list[Block]:
    """Indents blocks: `first` before their first line, and `rest` or blanks before the others."""
    rest = rest or Content(" " * first.cell_length)
    return [
        replace(
            block,
            prefix=(rest if number else first) + block.prefix,
            hang=rest + (block.hang or Content(" " * block.prefix.cell_length)),
            _laid_out=(0, []),
        )
        for number, block in enumerate(blocks or [BLANK])
    ]


@dataclass(frozen=True)
class _Renderer:
    kind: str  # of code that names no language
    is_ours: bool  # a page that xreview wrote, whose headings are real and whose text is escaped

    def spans(self, parent: "Node") -> Content:
        parts = []
        for node in parent.children:
            if node.type in ("softbreak", "hardbreak"):
                part = Content("\n")
            elif markdown.is_name(node):
                parts.append(Content.assemble("__", self.spans(node), "__"))
                continue
            elif node.children:
                part = self.spans(node)
            else:
                is_escaped = self.is_ours and node.type == "text"
                part = prose(html.unescape(node.content) if is_escaped else node.content)
            parts.append(part.stylize(_STYLES[node.type]) if node.type in _STYLES else part)
        return _NOTHING.join(parts)

    def block(self, node: "Node") -> list[Block]:
        match node.type:
            case "fence":
                language, lines = markdown.language_of(node), split_lines(node.content)
                if language.lower() in ("diff", "patch", "udiff"):
                    return _patch(lines, self.kind)
                code = syntax.coloured(lines, language or self.kind)
                return [CodeBlock(text.pad_left(1), tint=CODE_TINT) for text in code]
            case "table":
                rows = markdown.rows_of(node)
                return [_Table(rows=[[_linked(self.spans(cell)) for cell in row] for row in rows])]
            case "bullet_list" | "ordered_list":
                return [block for item in node.children for block in self.item(item)]
            case "blockquote":
                bar = Content.styled("│ ", MUTED)
                return under(self.blocks(node.children), bar, bar)
            case "heading":
                is_chief = self.is_ours and node.tag in ("h1", "h2")
                return [Block(self.spans(node).stylize(f"bold {ACCENT}" if is_chief else "bold"))]
            case "hr":
                return [Block(Content.styled("───", MUTED))]
        return [Block(self.spans(node) if self.is_ours else _linked(self.spans(node)))]

    def item(self, item: "Node") -> list[Block]:
        marker = Content.styled(f"{item.info}{item.markup} " if item.info else "• ", MUTED)
        return under([block for node in item.children for block in self.block(node)], marker)

    def blocks(self, nodes: "list[Node]") -> list[Block]:
        return [block for node in nodes for block in (BLANK, *self.block(node))][1:]


def markdown_blocks(text: str, file: str | None = None, is_ours: bool = False) -> list[Block]:
    """Renders Markdown as blocks of a page. `file` is what the text is about."""
    safe = printable(text if is_ours else clip(text, PROSE_LIMIT)).strip("\n")
    nodes = markdown.parse(safe) if _MARKUP.search(safe) else None
    if nodes is None:
        return [Block(_linked(prose(safe, limit=len(safe))))]
    return _Renderer(syntax.kind_of(file or ""), is_ours).blocks(nodes)


def said(label: str, text: str, style: str = MUTED, file: str | None = None) -> list[Block]:
    """Renders someone's text beside a label. Code and tables go below it, for the width."""
    blocks = markdown_blocks(text, file)
    if all(type(block) is Block for block in blocks):
        return under(blocks, fit(line(label, style), LABEL_WIDTH - 1).pad_right(1))
    return [Block(line(label, style)), *under(blocks, Content("  "))]
