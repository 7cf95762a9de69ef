"""Putting untrusted text into Markdown, where it must stay text."""

import re

from xreview_tui.core.redaction import redact
from xreview_tui.core.text import printable

# Also `:` and `@`, or a renderer would make links and mentions of them.
_ACTIVE = re.compile(
    r"[\\`*_\[\]|~#!$@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]", re.M
)


def _escaped(text: str) -> str:
    safe = printable(redact(text)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _ACTIVE.sub(lambda found: "\\" + found[0], re.sub(r"(?m)^[ \t]+", "", safe))


def inline(text: str) -> str:
    return _escaped(" ".join(text.split()))


def quoted(text: str) -> str:
    """A block quote that keeps its line breaks."""
    lines = _escaped(text.strip()).split("\n")
    return "\n".join(f"> {line}  " if line else ">" for line in lines).rstrip()
