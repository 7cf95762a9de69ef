"""Telling white space that certainly changes nothing from white space that may mean something.

Taking a real fix for none blocks a task, which is worse than a second opinion. So white space is
needless only between the tokens of a language whose rules are known here. Even there it counts
where something other than the language reads it: at the start of the file, in and around a comment,
and after a backslash.
"""

import ast
import re
import warnings
from itertools import pairwise

_MAX_LEXED = 500_000  # characters

# By the names of Pygments' lexers. JavaScript is not free-form, since it may contain JSX.
_FREE_FORM = {"C", "C++", "C#", "Java", "TypeScript", "JSON", "Go", "Rust", "Kotlin"}
_FREELY_INDENTED = _FREE_FORM | {"JavaScript", "Bash", "Ruby", "Lua", "SQL", "CSS", "TOML"}
_PROSE = {"Markdown", "reStructuredText"}
_KNOWN = {"Python", *_FREELY_INDENTED, *_PROSE}

# These stand for a string and a comment while the space around them is taken out.
_STRING, _COMMENT = "\0", "\1"
_OPENING = re.compile(r"\A(?:\s+|#!.*)")
_OPERATOR = r"[-+*/%&|^<>=!?:.]"
# A space is needed only between two words or two operators.
_NEEDLESS_SPACE = re.compile(rf" (?!(?<=\w )\w|(?<={_OPERATOR} ){_OPERATOR})")
_NEEDLESS_BREAK = re.compile(r"(?<=[(\[{,;])\n|\n(?=[)\]}])")


def is_only_white_space(path: str, old: str, new: str) -> bool:
    """Whether two texts of a file differ in nothing but white space that is sure to be needless."""
    if "".join(old.split()) != "".join(new.split()) or len(old) > _MAX_LEXED:
        return False
    before = _significant(path, old)
    return before is not None and before == _significant(path, new)


def _significant(path: str, text: str) -> list[object] | None:
    """Return what is left of the text without its needless white space, if that can be told."""
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment, String

    lexer = find_lexer_class_for_filename(path.rpartition("/")[2], text)
    if lexer is None or lexer.name not in _KNOWN:
        return None
    kept: list[object] = [*_OPENING.findall(text.rstrip())]
    if lexer.name != "Bash":  # There, a carriage return becomes part of a command.
        text = text.replace("\r\n", "\n")
    kept += re.findall(r"\\\s+", text)
    if lexer.name in _PROSE:
        return [*kept, re.sub(r"\n{3,}", "\n\n", text).rstrip("\n")]
    pieces = []
    for _, kind, value in lexer().get_tokens_unprocessed(f"{text}\n"):
        if kind in String or (kind in (Comment.Preproc, Comment.PreprocFile) and value != "\n"):
            kept.append(value)
            pieces.append(_STRING)
        elif kind in Comment and value.strip():
            kept.append(value.rstrip())
            pieces.append(_COMMENT + "\n" * value.endswith("\n"))
        else:
            pieces.append(value)
    code = "".join(pieces)
    kept += _lines_around_comments(code)
    if lexer.name != "Python":
        return [*kept, _squeezed(code, lexer.name)]
    if tree := _python_tree(text):
        return [*kept, tree]
    return None


def _lines_around_comments(code: str) -> list[tuple[int, int]]:
    """Count the line breaks before and after each comment. A directive applies by its place."""
    between = code.rstrip().split(_COMMENT)
    return [
        (before[len(before.rstrip()) :].count("\n"), after.removesuffix(after.lstrip()).count("\n"))
        for before, after in pairwise(between)
    ]


def _squeezed(code: str, language: str) -> str:
    """Remove the space that the language ignores from code whose strings are set aside."""
    lines = (re.sub(r"[ \t]+", " ", line).strip(" ") for line in code.split("\n"))
    code = "\n".join(filter(None, lines))
    if language in _FREE_FORM:
        return _NEEDLESS_BREAK.sub("", _NEEDLESS_SPACE.sub("", code))
    return code


def _python_tree(text: str) -> str | None:
    """Return the text's syntax tree as a string. None if it is not valid Python."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.dump(ast.parse(text.removeprefix("\ufeff")))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
