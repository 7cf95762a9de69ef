"""Untrusted Markdown: reading what is harmless in it, and writing it into a page of ours.

A reviewer's emphasis, lists, tables and code are kept. Links, images, HTML and entities are never
parsed, so they stay the text that they were, and a heading becomes a bold line. What is written
out is built anew from the parsed tree, with every piece of text escaped.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from xreview_tui.core.redaction import redact
from xreview_tui.core.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

# Also `:` and `@`, or a renderer would make links and mentions of them.
_ACTIVE = re.compile(
    r"[\\`*_\[\]|~#!$@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]", re.M
)
# Programs look for these in a report without parsing it, so not even code may contain them.
_OUR_MARKERS = re.compile(r"(?<=cross)(?=_provider_review)|(?<=<!-- xreview)(?=:)")
_NEVER_PARSED = "link image autolink reference html_block html_inline entity lheading code"
_STYLE_MARKS = {"strong": "**", "em": "*", "s": "~~"}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # The quick commands have no time for it.

    return (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(_NEVER_PARSED.split())
    )


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def parse(text: str) -> "list[Node] | None":
    """Parse printable Markdown into blocks. None if that would lose text, as extra cells do."""
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(text)
    if sum(_letters(token.content + token.info) for token in tokens) < _letters(text):
        return None
    try:
        return SyntaxTreeNode(tokens).children
    except RecursionError:
        return None


def is_name(node: "Node") -> bool:
    """Whether bold text is written `__like_this__`, and so is more likely a Python name."""
    return node.type == "strong" and node.markup == "__"


def language_of(fence: "Node") -> str:
    """Return the language that a code block names, or ""."""
    return found[0] if (found := re.match(r"[\w+#-]{1,30}(?!\S)", fence.info.strip())) else ""


def rows_of(table: "Node") -> "list[list[Node]]":
    """Return the cells of each row of a table, with its heading first."""
    return [row.children for part in table.children for row in part.children]


def _escaped(text: str) -> str:
    safe = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _ACTIVE.sub(lambda found: "\\" + found[0], safe)


def inline(text: str) -> str:
    """Return text as one line of literal Markdown: redacted, and with its syntax escaped."""
    return _escaped(printable(redact(" ".join(text.split()))))


def _longer_run(character: str, text: str, least: int) -> str:
    """Return a run of the character that is longer than any in the text, for a fence."""
    return character * max([least, *(len(run) + 1 for run in re.findall(f"{character}+", text))])


def _code(text: str, in_table: bool) -> str:
    """Write text as inline code that it cannot break out of."""
    if in_table and "|" in text:  # Renderers differ on where such a cell ends.
        return _escaped(text)
    ticks, space = _longer_run("`", text, 1), " " * ("`" in text)
    return ticks + space + _OUR_MARKERS.sub(r"\\", text) + space + ticks


def _spans(parent: "Node", in_table: bool = False) -> str:
    """Write a node's inline children as Markdown, with their text escaped."""
    parts = []
    for node in parent.children:
        if node.type in ("softbreak", "hardbreak"):
            parts.append("  \n")
        elif node.type == "code_inline":
            parts.append(_code(node.content, in_table))
        elif node.children:
            mark = r"\_\_" if is_name(node) else _STYLE_MARKS.get(node.type, "")
            parts.append(mark + _spans(node, in_table) + mark)
        else:
            parts.append(_escaped(node.content))
    return "".join(parts)


def _under(first: str, rest: str, text: str) -> str:
    """Prefix the text's first line with `first`, and its other lines with `rest`."""
    head, *tail = text.split("\n")
    return "\n".join([first + head, *(rest + line if line else rest.rstrip() for line in tail)])


def _list(node: "Node") -> str:
    items = []
    for item in node.children:
        marker = f"{item.info}{item.markup} "
        items.append(_under(marker, " " * len(marker), _blocks(item.children)))
    return "\n".join(items)


def _block(node: "Node") -> str:
    match node.type:
        case "fence":
            code = _OUR_MARKERS.sub(r"\\", node.content.expandtabs(4)).removesuffix("\n")
            fence = _longer_run("~", code, 3)  # Our own block is the only one in backticks.
            return f"{fence}{_OUR_MARKERS.sub('-', language_of(node))}\n{code}\n{fence}"
        case "table":
            head, *rows = ([_spans(cell, True) for cell in row] for row in rows_of(node))
            return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "blockquote":
            return _under("> ", "> ", _blocks(node.children))
        case "heading":
            return f"**{words}**" if (words := _spans(node)) else ""
        case "hr":
            return "* * *"
    return _spans(node)


def _blocks(nodes: "list[Node]") -> str:
    return "\n\n".join(map(_block, nodes))


def quoted(text: str) -> str:
    """Return untrusted Markdown as a block quote, with its emphasis, lists, tables and code."""
    safe = printable(redact(text)).strip("\n")
    if (nodes := parse(safe)) is None:
        body = "  \n".join(_escaped(line.strip()) for line in safe.split("\n"))
    else:
        body = _blocks(nodes)
    return _under("> ", "> ", body).rstrip()
