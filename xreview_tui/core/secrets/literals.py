"""Where a literal ends, and whether a place in source code lies inside one. No parser is used."""

import re

from xreview_tui.core.secrets.rule import Span

_LONGEST = 4000  # of a literal, and of what is read of its line
_QUOTED = rb"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'|`[^`]*`"
_BARE = rb"(?:\$\{[^}\n]*\}+|[^\s\"'`;|&,<>()\[\]{}\\])+"


def line_before(data: bytes, at: int) -> bytes:
    return data[max(0, at - _LONGEST) : at].rpartition(b"\n")[2]


def line_after(data: bytes, at: int) -> bytes:
    return data[at : at + _LONGEST].partition(b"\n")[0].rstrip()


def quoted_span(data: bytes, start: int, quote: bytes) -> Span | None:
    """The text from `start` to the closing quote. None if the line does not close it."""
    inside = rb"[^\n]*?" if len(quote) > 1 else rb"(?:\\.|[^\n\\])*?"
    pattern = re.compile(b"(%b)%b" % (inside, re.escape(quote)))
    found = pattern.match(data, start, start + _LONGEST)
    return found.span(1) if found else None


def bare_span(data: bytes, start: int, ends_line: bool) -> Span | None:
    """An unquoted value. It stops where a shell, a URL or a connection string would go on.

    With `ends_line`, a last word is taken whole, unless a command could hide in it.
    """
    if ends_line:
        last = re.fullmatch(rb"([^\s\"'`]+?),?(?:\s+[#;].*)?", line_after(data, start))
        if last and not re.search(rb"[;|&>(\[][a-z./_~-]{2,}(?:[;|&=)\]]|\Z)|[(\[\\]\Z", last[1]):
            return start, start + len(last[1])
    found = re.compile(_BARE).match(data, start, start + _LONGEST)
    if found is None or data.startswith((b"(", b"["), found.end()):
        return None
    return start, start + len(found[0].rstrip(b".:"))


def open_quote(data: bytes, at: int) -> bytes:
    """The quote that this line has opened and not yet closed, if there is one."""
    rest = re.sub(_QUOTED, b"", line_before(data, at))
    found = re.search(rb"[\"'`]", rest)
    return found[0] if found else b""


def in_string_or_comment(data: bytes, at: int) -> bool:
    line = re.sub(_QUOTED, b"", line_before(data, at))
    if re.search(rb"[\"'`]|(?:^|\s)(?:#|//|-- )|^\s*\* ", line):
        return True
    is_in_block = data.rfind(b"/*", 0, at) > data.rfind(b"*/", 0, at)
    return is_in_block or any(data.count(quote, 0, at) % 2 for quote in (b'"""', b"'''", b"`"))
