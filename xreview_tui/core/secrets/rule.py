"""What a rule for secrets is, and what it finds."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

# What an unquoted value is: in `code` a variable, in `config` a string, and in `text` either.
Syntax = Literal["code", "config", "text"]
Span = tuple[int, int]


class Secret(NamedTuple):
    kind: str
    spans: tuple[Span, ...]  # several where it goes over lines, or around a template


class Rule(NamedTuple):
    """A pattern in RE2's syntax, and a function that judges each of its matches."""

    pattern: str
    judge: Callable[[Any, bytes, Syntax], Secret | None]
    syntaxes: tuple[Syntax, ...] = ("code", "config", "text")
    is_sure: bool = False  # What it finds is a secret even where it seems to be code.
