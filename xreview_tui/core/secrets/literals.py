"""Where a literal ends, and whether a place in source code lies inside one. No parser is used."""

import re
from bisect import bisect_right
from functools import lru_cache

from xreview_tui.core.secrets.rule import Span

_LONGEST = 4000  # of a literal, and of what is read of its line
# Strings and comments as most languages write them. Read from the left, none begins in another.
_LITERAL = (
    rb"\\."
    rb"|\"\"\"(?P<long>(?s:.*?))(?:\"\"\"|\Z)|'''(?P<long_single>(?s:.*?))(?:'''|\Z)"
    rb"|@\"(?P<verbatim>[^\"]*)\"|`(?P<template>(?:\\.|[^`])*+)`?"
    rb"|\"(?P<double>(?:\\.|[^\"\\\n])*+)\"|'(?P<single>(?:\\.|[^'\\\n])*+)'"
    rb"|<<[<~-]?['\"]?([A-Z_]+)['\"]?[,;)]*\r?\n(?P<heredoc>(?s:.*?))(?:\n[ \t]*\7\b|\Z)"
    rb"|(?P<comment>/\*(?s:.*?)(?:\*/|\Z)|//.*|(?<!\S)(?:#|-- ).*)"
)
_BARE = rb"(?:\$\{[^}\n]*\}+|[^\s\"'`;|&,<>()\[\]{}\\])+"


def line_before(data: bytes, at: int) -> bytes:
    return data[max(0, at - _LONGEST) : at].rpartition(b"\n")[2]


def line_after(data: bytes, at: int) -> bytes:
    return data[at : at + _LONGEST].partition(b"\n")[0].rstrip()


def quoted_span(data: bytes, start: int, quote: bytes) -> Span | None:
    """Returns the span from `start` to the closing quote. None if the line does not close it."""
    inside = rb"[^\n]*?" if len(quote) > 1 else rb"(?:\\.|[^\n\\])*?"
    pattern = re.compile(b"(%b)%b" % (inside, re.escape(quote)))
    found = pattern.match(data, start, start + _LONGEST)
    return found.span(1) if found else None


def bare_span(data: bytes, start: int, ends_line: bool, may_run: bool = True) -> Span | None:
    """Returns the span of an unquoted value, up to where a shell or a URL would go on.

    With `ends_line`, a last word is taken whole, unless the line `may_run` in a shell and a command
    could hide in it.
    """
    if ends_line:
        last = re.fullmatch(rb"([^\s\"'`]+?),?(?:\s+[#;].*)?", line_after(data, start))
        has_command = last and re.search(rb"[;|&>][a-z./_~-]{2,}(?:[;|&=]|\Z)", last[1])
        is_code = last and re.search(rb"[(\[][a-z./_~-]{2,}(?:[=)\]]|\Z)|[(\[\\]\Z", last[1])
        if last and not is_code and not (may_run and has_command):
            return start, start + len(last[1])
    found = re.compile(_BARE).match(data, start, start + _LONGEST)
    if found is None or data.startswith((b"(", b"["), found.end()):
        return None
    return start, start + len(found[0].rstrip(b".:"))


@lru_cache(2)
def _literals(data: bytes) -> tuple[list[int], list[tuple[int, bool]]]:
    """Finds strings and comments. Returns their starts, and each one's end and kind."""
    starts, ends = [], []
    for found in re.finditer(_LITERAL, data):
        if group := found.lastgroup:
            starts.append(found.start(group))
            ends.append((found.end(group), group != "comment"))
    return starts, ends


def strings(data: bytes) -> list[Span]:
    """Returns the span between the quotes of each string, line by line."""
    starts, ends = _literals(data)
    return [
        line.span()
        for start, (end, is_string) in zip(starts, ends, strict=True)
        if is_string
        for line in re.compile(rb"[^\r\n]+").finditer(data, start, end)
    ]


def in_string_or_comment(data: bytes, span: Span) -> bool:
    starts, ends = _literals(data)
    number = bisect_right(starts, span[0]) - 1
    return number >= 0 and span[1] <= ends[number][0]
