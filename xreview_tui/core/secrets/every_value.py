"""The values of a file that is secret by its name, where no value needs a name that says so."""

import re

from xreview_tui.core.secrets import literals
from xreview_tui.core.secrets.rule import Secret, Span, Syntax
from xreview_tui.core.secrets.values import is_name, is_placeholder, outside_templates

_ASSIGNED = rb"(?m)(?:=|: |^\s*set(?:env)? (?:-\w+ )*\w+ )[ \t]*(?=[^\s\"'`=])"
_WORD = rb"[\w+/=.~!@%^-]{8,}"
_SHORTEST = 4


def every_value(data: bytes, syntax: Syntax) -> list[Secret]:
    """Finds each string, each assigned word outside code, and each word that is no name."""
    spans: list[Span | None] = [*literals.strings(data)]
    if syntax != "code":
        starts = (found.end() for found in re.finditer(_ASSIGNED, data))
        spans += (literals.bare_span(data, start, ends_line=True) for start in starts)
    words = _WORD if syntax != "code" else rb"\w{8,}"
    spans += (found.span() for found in re.finditer(words, data) if _is_random(found[0]))
    secrets = []
    for start, end in filter(None, spans):
        parts = outside_templates(data[start:end]) or [(0, end - start)]
        if kept := tuple((start + a, start + b) for a, b in parts if b - a >= _SHORTEST):
            secrets.append(Secret("value in a secret file", kept))
    return secrets


def random_values(data: bytes, syntax: Syntax) -> list[Secret]:
    """Finds those of `every_value` that are random enough to be secrets anywhere."""
    return [
        secret
        for secret in every_value(data, syntax)
        if all(_is_random(data[start:end]) for start, end in secret.spans)
    ]


def _is_random(value: bytes) -> bool:
    is_mixed = re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value)
    is_one_value = not re.search(rb"\s|\A[\w.-]+=[^=]|\A//", value)
    return bool(is_mixed) and is_one_value and not is_name(value) and not is_placeholder(value)
