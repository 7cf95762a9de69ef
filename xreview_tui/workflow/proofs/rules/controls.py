"""Altered versions of a fixed file, which tell a test of behaviour from one of text.

A comment cannot change what code does, and a fatal line must. So a test that a comment sways is
reading the source, and one that survives a fatal line is not running it.
"""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from posixpath import splitext

JAVASCRIPT = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}
_BOM = "\ufeff"
_MAX_LEXED = 500_000  # characters
_MAX_COMPARED = 2_000  # lines between a fix's first change and its last
_COMMENTS = ("# {}", "// {}", "-- {}", "; {}", "% {}", "/* {} */", "(* {} *)", "<!-- {} -->")
_OPENING = re.compile(rf"{_BOM}?(?:#!.*\n)?(?:<\?.*\n)?")
# A call of something undefined where code is interpreted, and a syntax error elsewhere.
FATAL_LINE = "xreview_stops_here(1);\n"


def lines_of(text: str) -> list[str]:
    """Return the text's lines, each of them with an ending."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def at_the_top(text: str, line: str) -> str:
    """Return the text with a line before all else but what has to open the file."""
    opening = _OPENING.match(text)
    assert opening
    return opening[0] + line + text[opening.end() :]


def stopped(files: Mapping[str, str], quietly: bool) -> dict[str, str]:
    """Return the files with a fatal first line, or `quietly` with one that ends in success."""
    return {
        path: at_the_top(text, exit_line(path) if quietly else FATAL_LINE)
        for path, text in files.items()
    }


def exit_line(path: str) -> str:
    """Return a line that ends a program in this file's language with success."""
    suffix = splitext(path)[1].lower()
    if suffix in JAVASCRIPT:
        return "process.exit(0);\n"
    return "raise SystemExit\n" if suffix == ".py" else "exit 0;\n"


def pieces(path: str, text: str) -> list[tuple[str, str]] | None:
    """Split a text into `code`, `string` and `comment`. None if its language is not known."""
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment, String

    lexer = find_lexer_class_for_filename(path.rpartition("/")[2], text)
    # JSON's lexer allows comments, and JSON does not.
    if lexer is None or lexer.name == "JSON" or len(text) > _MAX_LEXED:
        return None
    found = []
    for _, token, value in lexer().get_tokens_unprocessed(text):
        if token in String:
            found.append(("string", value))
        elif token in Comment and token not in (Comment.Preproc, Comment.PreprocFile):
            found.append(("code" if token is Comment.Hashbang else "comment", value))
        else:
            found.append(("code", value))
    return found


def _code(path: str, text: str) -> list[str] | None:
    """Return the text's lines without comments and blank lines, if its language is known."""
    found = pieces(path, "".join(lines_of(text.removeprefix(_BOM).replace("\r\n", "\n"))))
    if found is None:
        return None
    kept = []
    for kind, value in found:
        if kind == "comment":
            kept.append("\n" * value.endswith("\n"))
        else:
            kept.append(re.sub(r"\s", r"\g<0>·", value) if kind == "string" else value)
    return [line.rstrip() for line in "".join(kept).split("\n") if line.strip()]


def changes_code(path: str, before: str, after: str) -> bool:
    """Whether two versions of a file differ in more than comments and blank lines."""
    code = _code(path, before)
    return before != after and (code is None or code != _code(path, after))


def with_comments(path: str, text: str, other: str) -> str | None:
    """Return the text with the lines that only `other` has, as comments. None if it takes none.

    They go where they are in `other`, or else at the end.
    """
    bom = _BOM * text.startswith(_BOM)
    own = lines_of(text.removeprefix(_BOM))
    missing = dict(_missing(own, lines_of(other.removeprefix(_BOM))))
    if not missing:
        return text
    if (code := _code(path, text)) is None:
        return None
    layouts = [missing, {len(own): [line for lines in missing.values() for line in lines]}]
    for layout in layouts:
        if any(own[at - 1].rstrip().endswith("\\") for at in layout if at):
            continue
        for form in _COMMENTS:
            lines = [*own]
            for at in sorted(layout, reverse=True):
                lines[at:at] = [_comment(form, line) for line in layout[at]]
            if _code(path, commented := bom + "".join(lines)) == code:
                return commented
    return None


def _comment(form: str, line: str) -> str:
    indent = line.removesuffix(line.lstrip())
    return f"{indent}{form.format(line.rstrip())}\n"


def _missing(own: list[str], other: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of lines that only `other` has, with the place in `own` where it would be."""
    shorter = min(len(own), len(other))
    start = next((n for n in range(shorter) if own[n] != other[n]), shorter)
    end = next((n for n in range(shorter - start) if own[~n] != other[~n]), shorter - start)
    ours, theirs = own[start : len(own) - end], other[start : len(other) - end]
    if len(ours) + len(theirs) > _MAX_COMPARED:
        known = set(ours)
        runs = [(0, [line for line in theirs if line not in known])]
    else:
        steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
        runs = [(at, theirs[first:last]) for tag, at, _, first, last in steps if tag != "equal"]
    for at, lines in runs:
        if written := [line for line in lines if line.strip()]:
            yield start + at, written
