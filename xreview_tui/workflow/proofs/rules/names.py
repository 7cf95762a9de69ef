"""The names that a fix brings, and versions of a file without them.

A test that calls one fails before the fix whatever the code does. The patterns here only choose the
names to try. Runs with a name changed show whether the test needs it, and anything else does.
"""

import re
from collections.abc import Iterable, Mapping

from xreview_tui.workflow.proofs.rules.controls import pieces

_WORD = re.compile(r"\b[^\W\d]\w*")
# What a fix only calls is left out, since a test may well stand in for that with a mock.
_DEFINITION = re.compile(
    r"""
      \b(?:def|function|func|fun|fn|sub|class|struct|enum)\b[^{\n]*   # with its parameters
    | \b\w+[ ]?\([^().]*\)[^().;=\n]*\{                               # a method, or as in C
    | (?:^(?:\w+[ ])*|\b(?:self|this|prototype)\.)\w+(?=(?::[^=\n]+)?[ ]*=[^=])   # a variable
    | \b\w+(?=[ ]?[:=][ ]?(?:async[ ])?(?:function\b|\([^()]*\)[ ]?=>))   # a function as a value
    """,
    re.VERBOSE | re.MULTILINE,
)
_EXPORT = re.compile(r"\bexports\.\w+|\bexports?\b[ =]*\{[\w\s,]*\}|\bexport\b[\w ]*")


def words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text)}


def _pieces(path: str, text: str) -> list[tuple[str, str]]:
    return pieces(path, text) or [("code", text)]


def _found(pattern: re.Pattern[str], files: Mapping[str, str]) -> set[str]:
    """Return the words that the pattern finds in the files, outside strings and comments."""
    found = set()
    for path, text in files.items():
        parts = _pieces(path, text.removeprefix("\ufeff"))
        code = "".join(part if kind == "code" else "\n" * part.count("\n") for kind, part in parts)
        found |= words(pattern.findall(code))
    return found


def brought(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    """Return the names that the fix seems to be the first to define, or to export."""
    defined = _found(_DEFINITION, after) - _found(_WORD, before)
    return defined | (_found(_EXPORT, after) - _found(_EXPORT, before))


def _renamed(name: str, text: str) -> str:
    return re.sub(rf"\b{name}\b", f"{name}Renamed", text)


def renamed_in_code(name: str, files: Mapping[str, str]) -> dict[str, str]:
    """Return the files with the name changed, except in strings: a test may expect those."""
    return {
        path: "".join(
            _renamed(name, part) if kind == "code" else part for kind, part in _pieces(path, text)
        )
        for path, text in files.items()
    }


def renamed_throughout(name: str, files: Mapping[str, str]) -> dict[str, str]:
    """Return the files with the name changed wherever it is, and in their paths."""
    return {_renamed(name, path): _renamed(name, text) for path, text in files.items()}
