"""Cited source, highlighted."""

from functools import lru_cache
from pathlib import PurePosixPath

from textual.content import Content

from xreview_tui.core.views import FindingView
from xreview_tui.ui.render.blocks import Block
from xreview_tui.ui.text import ACCENT, MUTED, prose

_languages: dict[str, str] = {}


def kind_of(file: str) -> str:
    path = PurePosixPath(file[-200:])
    return f"file{path.suffix}" if path.suffix else path.name


def is_learnt(file: str) -> bool:
    return kind_of(file) in _languages


def learn(file: str) -> None:
    """Loading a lexer takes long enough to be felt, so it is done off the event loop."""
    from pygments.lexers import find_lexer_class_for_filename
    from textual.highlight import highlight

    lexer = find_lexer_class_for_filename(kind_of(file))
    language = lexer.aliases[0] if lexer and lexer.aliases else "text"
    highlight("", language=language)
    _languages[kind_of(file)] = language


@lru_cache(maxsize=64)
def _highlighted(excerpt: str, language: str | None) -> list[Content]:
    code = prose(excerpt)
    if language not in (None, "text"):
        from pygments.token import Token
        from textual.highlight import HighlightTheme, highlight

        class Calm(HighlightTheme):
            # By default `not` and `in` are in the colour of errors, and look like the bug.
            STYLES = {**HighlightTheme.STYLES, Token.Operator.Word: "$text-accent"}

        code = highlight(code.plain, language=language, theme=Calm)
    return code.split("\n", allow_blank=True)


def numbered(number: int | None, digits: int, pointed: bool = False) -> Content:
    label = f"{'▸' if pointed else ' '} {number or '':>{digits}}"
    return Content.assemble((label, f"bold {ACCENT}" if pointed else MUTED), (" │ ", MUTED))


def excerpt_blocks(finding: FindingView, context: int) -> list[Block]:
    if not finding.excerpt:
        return []
    lines = _highlighted(finding.excerpt, _languages.get(kind_of(finding.file or "")))
    digits = len(str(finding.excerpt_start + len(lines)))
    return [
        Block(
            code.stylize("bold") if number == finding.line else code,
            numbered(number, digits, number == finding.line),
            numbered(None, digits),
        )
        for number, code in enumerate(lines, finding.excerpt_start)
        if abs(number - (finding.line or finding.excerpt_start)) <= context
    ]
