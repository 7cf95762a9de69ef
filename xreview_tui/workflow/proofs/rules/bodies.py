"""Altered versions of a test, which show where it fails and whether it runs to its end.

A test that still fails with an empty body fails while it is loaded. One that still passes with a
failing statement at its end is skipped, cut short or not listened to. A body is a test function's
in Python and JavaScript, or the whole of a script.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from posixpath import splitext
from typing import NamedTuple

from xreview_tui.workflow.proofs.rules.controls import (
    FATAL_LINE,
    JAVASCRIPT,
    at_the_top,
    exit_line,
    lines_of,
    pieces,
)

_OTHER_SCRIPTS = {".sh", ".bash", ".pl", ".t"}
_RAISE = 'raise AssertionError("the end of the test")\n'
_THROW = '\n;throw new Error("the end of the test");\n'
_TEST_CALL = re.compile(r"\b(?:it|test)(?:\.\w+)*\s*\(")
_CALLBACK_END = re.compile(r"\}[\s\w,]*$")  # A timeout may follow it.


class Insertion(NamedTuple):
    offset: int
    text: str


class Body(NamedTuple):
    """One test, and what to insert into its file to empty it or to make its end fail."""

    path: str
    name: str  # empty for a script
    source: str
    emptying: Insertion | None
    failing: Insertion | None


def bodies(tests: Mapping[str, str]) -> list[Body]:
    """Return the files' test functions, or if they have none, the scripts among them."""
    found = [body for path, text in tests.items() for body in _bodies_in(path, text)]
    return [body for body in found if body.name] or found


def emptied(tests: Mapping[str, str]) -> dict[str, str]:
    """Return the files with every test's body skipped. Nothing, unless that works for them all."""
    found = bodies(tests)
    insertions = [(body.path, body.emptying) for body in found if body.emptying]
    return _inserted(tests, insertions) if len(insertions) == len(found) else {}


def that_failed(tests: Mapping[str, str], report: str) -> list[Body]:
    """Return the first test that a failed run's report names, or else all of them."""
    found = bodies(tests)
    named = [b for b in found if b.name and re.search(rf"(?<!\w){re.escape(b.name)}(?!\w)", report)]
    return named[:1] or found


def failing_at_the_end(tests: Mapping[str, str], chosen: Iterable[Body]) -> dict[str, str]:
    """Return the files with a failing statement at the end of each chosen test that takes one."""
    return _inserted(tests, [(body.path, body.failing) for body in chosen if body.failing])


def may_leave_early(chosen: Iterable[Body]) -> bool:
    """Whether a test has a way of its own to pass before its last line."""
    return any(re.search(r"\breturn\b|(?i:exit)\b|\.main\(", body.source) for body in chosen)


def _inserted(tests: Mapping[str, str], insertions: list[tuple[str, Insertion]]) -> dict[str, str]:
    files: dict[str, str] = {}
    for path, (offset, text) in sorted(insertions, reverse=True):
        whole = files.get(path) or "".join(lines_of(tests[path]))
        files[path] = whole[:offset] + text + whole[offset:]
    return files


def _bodies_in(path: str, text: str) -> list[Body]:
    suffix, text = splitext(path)[1].lower(), "".join(lines_of(text))
    if suffix == ".py":
        return _python(path, text)
    if suffix in JAVASCRIPT:
        top = at_the_top(text, "\0").index("\0")
        leaving, failing = Insertion(top, exit_line(path)), Insertion(len(text), _THROW)
        return list(_javascript(path, text)) or [Body(path, "", text, leaving, failing)]
    if suffix in _OTHER_SCRIPTS:
        return [Body(path, "", text, None, Insertion(len(text), FATAL_LINE))]
    return []


def _python(path: str, text: str) -> list[Body]:
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(text.replace("\r", "").removeprefix("\ufeff"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []
    lines = lines_of(text)
    starts = [0, *accumulate(map(len, lines))]
    members = [node for top in tree.body if isinstance(top, ast.ClassDef) for node in top.body]
    found = []
    for node in (*tree.body, *members):
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        if not node.name.startswith("test"):
            continue
        first = node.body[0]
        line = min(part.lineno for part in (first, *getattr(first, "decorator_list", ()))) - 1
        indent, start, end = lines[line][: first.col_offset], starts[line], node.end_lineno or 0
        body = Body(path, node.name, text[start : starts[end]], None, None)
        if indent.isspace():  # Else the body shares its line with `def`.
            emptying = Insertion(start, f"{indent}return\n")
            body = body._replace(emptying=emptying, failing=Insertion(starts[end], indent + _RAISE))
        found.append(body)
    imports = [n.end_lineno or 0 for n in tree.body if isinstance(n, ast.Import | ast.ImportFrom)]
    leaving = Insertion(starts[imports[-1]], exit_line(path)) if imports else None
    return found or [Body(path, "", text, leaving, Insertion(len(text), _RAISE))]


def _javascript(path: str, text: str) -> Iterator[Body]:
    """Yield each `test("name", ...)` or `it("name", ...)`."""
    filler = {"string": '"', "comment": " "}
    code = "".join(
        filler[kind] * len(value) if kind in filler else value
        for kind, value in pieces(path, text) or ()
    )
    closing = _brackets(code)
    opening = {end: start for start, end in closing.items()}
    for call in _TEST_CALL.finditer(code):
        start = call.end() - 1
        if code.startswith(")(", closing.get(start, start)):  # as in `test.each(rows)("name", ...)`
            start = closing[start] + 1
        title = re.compile(r'\(\s*("+)').match(code, start)
        if title is None or start not in closing:
            continue
        name, source = text[title.start(1) + 1 : title.end() - 1], text[start : closing[start]]
        body = Body(path, name or "(no name)", source, None, None)
        end = _CALLBACK_END.search(code, start, closing[start])
        if end and (brace := opening.get(end.start())):
            result = "done()" if re.search(r"\bdone\b", code[start:brace]) else ""
            # With a condition, since a compiler may refuse code that cannot be reached.
            emptying = Insertion(brace + 1, f" if (Date.now()) return {result};")
            body = body._replace(emptying=emptying, failing=Insertion(end.start(), _THROW))
        yield body


def _brackets(code: str) -> dict[int, int]:
    """Return where each bracket closes, by where it opens."""
    closing, opened = {}, []
    for bracket in re.finditer(r"[][(){}]", code):
        if bracket[0] in "([{":
            opened.append(bracket.start())
        elif opened:
            closing[opened.pop()] = bracket.start()
    return closing
