"""Syntax colour. Loading a lexer is slow enough to be felt, so `learn` runs off the event loop.

A kind is a fence's language, or what `kind_of` makes of a file's name. Until a kind has been
learnt, its code is plain.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from textual.content import Content, Span

from xreview_tui.core.text import clip, printable

MAX_LINE = 1000
_MAX_LEXED = 30_000  # characters at a time; minified code is left plain
_STYLES = {
    "Comment": "dim italic",
    "Keyword": "$text-accent",
    "Operator.Word": "$text-accent",
    "Literal.String": "$text-success",
    "Literal.Number": "$text-warning",
    "Name.Builtin": "$text-secondary",
    "Name.Class": "$text-warning",
    "Name.Exception": "$text-warning",
    "Name.Decorator": "$text-secondary",
    "Name.Function": "$text-primary",
    "Name.Tag": "$text-primary",
    "Generic.Heading": "bold $text-primary",
    "Generic.Subheading": "$text-primary",
}
_lexers: dict[str, Any] = {}


def kind_of(file: str) -> str:
    path = PurePosixPath(file[-200:])
    return f"/file{path.suffix}" if path.suffix else f"/{path.name}"


def kinds_in(*texts: str | None) -> set[str]:
    """Returns the languages of the code fences in these texts."""
    fences = re.findall(r"(?:```|~~~) ?([\w+#-]{1,30})", "\n".join(filter(None, texts))[:100_000])
    return set(fences[:10])


def unlearnt(kinds: Iterable[str]) -> frozenset[str]:
    return frozenset(kind for kind in kinds if kind not in _lexers)


def _lexer(kind: str) -> Any:
    from pygments import lexers

    if kind[0] != "/":
        return lexers.get_lexer_by_name(kind, stripnl=False)
    # Pygments' own search compiles every lexer's patterns, and is needed only to break a tie.
    pattern = kind.replace("/file.", "*.").removeprefix("/")
    known = lexers.get_all_lexers(plugins=False)
    names = [aliases[0] for _, aliases, patterns, _ in known if aliases and pattern in patterns]
    return (
        _lexer(names[0]) if len(names) == 1 else lexers.get_lexer_for_filename(kind, stripnl=False)
    )


def learn(kinds: Iterable[str]) -> None:
    from pygments.util import ClassNotFound

    for kind in unlearnt(kinds):
        try:
            _lexers[kind] = _lexer(kind)
        except ClassNotFound:
            _lexers[kind] = None


@cache
def _style(token: tuple[str, ...]) -> str:
    return _STYLES.get(".".join(token)) or (_style(token[:-1]) if token else "")


def shown(line: str) -> str:
    """Makes a line of code fit for the screen: printable, cut to length, tabs expanded."""
    return printable(clip(line, MAX_LINE).removeprefix("\ufeff")).replace("\n", " ").expandtabs(4)


def coloured(lines: Sequence[str], kind: str) -> list[Content]:
    plain = [shown(line) for line in lines]
    code, lexer = "\n".join(plain) + "\n", _lexers.get(kind)
    spans: list[list[Span]] = [[] for _ in range(len(plain) + 1)]
    row = column = 0
    for _, token, text in (
        lexer.get_tokens_unprocessed(code) if lexer and len(code) < _MAX_LEXED else ()
    ):
        style = _style(tuple(token))
        for number, piece in enumerate(text.split("\n")):
            row, column = (min(row + 1, len(plain)), 0) if number else (row, column)
            if style and piece:
                spans[row].append(Span(column, column + len(piece), style))
            column += len(piece)
    return [Content(text, own) for text, own in zip(plain, spans, strict=False)]
