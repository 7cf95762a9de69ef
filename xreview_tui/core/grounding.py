"""Checking a cited line against the source."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from xreview_tui.core import diffs
from xreview_tui.core.diffs import DiffLine
from xreview_tui.core.findings import Anchor, Citation
from xreview_tui.core.parts import kind_of
from xreview_tui.core.text import clip

CONTEXT_LINES = 5
_MAX_EXCERPT_LINE = 400
_MIN_READING = 12
_MAX_LEFT_OUT = 3000  # characters, for one "..."
_MAX_LOOSE, _MAX_STARTS = 2000, 200
_ELLIPSIS = re.compile(r"\.\.\.|…")
# What a call loses when it is put on one line.
_LINE_END = re.compile(r"(?<=[,(\[{])\s+(?:#|//).*|\\\s*$")


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _joined(lines: list[str]) -> tuple[str, list[int]]:
    """Return the lines as one text without spacing, and where each of them ends in it."""
    squeezed = [*map(_squeezed, lines)]
    return "".join(squeezed), [*accumulate(map(len, squeezed))]


def _exact_spans(quote: str, lines: list[str]) -> Iterator[tuple[int, int]]:
    wanted, (whole, ends) = _squeezed(quote), _joined(lines)
    position = whole.find(wanted) if wanted else -1
    while position >= 0:
        index = bisect_right(ends, position)
        yield index + 1, bisect_right(ends, position + len(wanted) - 1) + 1
        position = whole.find(wanted, ends[index])


def _loose_spans(quote: str, lines: list[str], near: int | None) -> Iterator[tuple[int, int]]:
    """Yield the places of a quote that joins a call's lines, or leaves parts out with "..."."""
    parts = _ELLIPSIS.split(_squeezed(quote))
    if len(quote) > _MAX_LOOSE or not re.search(r"\w", "".join(parts)):
        return
    first, *others = (
        re.compile("".join(",?" * (char in ")]}") + re.escape(char) for char in part))
        for part in filter(None, parts)
    )
    whole, ends = _joined(lines)
    starts = [(bisect_right(ends, found.start()) + 1, found) for found in first.finditer(whole)]
    starts = sorted(starts, key=lambda start: abs(start[0] - (near or 1)))[:_MAX_STARTS]
    by_end: dict[int, int] = {}
    for line, start in sorted(starts, key=lambda start: (start[0] == near, start[0])):
        found: re.Match[str] | None = start
        for part in others:
            found = found and part.search(whole, found.end(), found.end() + _MAX_LEFT_OUT)
        if found:  # Of the starts that lead to one end, the cited one wins, or else the last.
            by_end[bisect_right(ends, found.end() - 1) + 1] = line
    for last, line in by_end.items():
        begins_earlier = not parts[0] and near and 0 < line - near <= CONTEXT_LINES
        yield near if near and begins_earlier else line, last


def _span(quote: str, lines: list[str], near: int | None) -> tuple[int, int] | None:
    """Return the quote's first and last line, spacing aside. Of several, the nearest to `near`."""
    spans = [*_exact_spans(quote, lines)] or [*_loose_spans(quote, lines, near)]
    spans = spans or [*_loose_spans(quote, [_LINE_END.sub("", line) for line in lines], near)]
    at = near or 1
    return min(spans, key=lambda s: (not s[0] <= at <= s[1], abs(s[0] - at)), default=None)


def locate(quote: str, lines: list[str], near: int | None) -> int | None:
    """Return the line on which the quote starts."""
    span = _span(quote, lines, near)
    return span[0] if span else None


def locate_removed(lines: Sequence[DiffLine], quote: str, near: int | None) -> int | None:
    """Return the index of the removed line of a diff on which the quote starts."""
    removed = {line.old: index for index, line in enumerate(lines) if line.sign == "-"}
    old_file = [""] * max(removed, default=0)
    for number, index in removed.items():
        old_file[number - 1] = lines[index].text
    return removed.get(locate(quote, old_file, near) or 0)


def _deletion(lines: list[DiffLine], quote: str, near: int | None) -> str:
    """Return a hunk around the removed lines that are quoted, or "" if none are."""
    if (index := locate_removed(lines, quote, near)) is None:
        return ""
    last = index + quote.strip().count("\n")
    shown = lines[max(0, index - CONTEXT_LINES) : last + CONTEXT_LINES + 1]
    body = (line.sign + clip(line.text, _MAX_EXCERPT_LINE) for line in shown)
    return "\n".join([f"@@ -{shown[0].old} +{shown[0].new} @@", *body])


def _means_a_deletion(found: int, diff: str, quote: str, line: int | None) -> bool:
    """Whether a quote that is at line `found` rather means a removed line nearer to `line`.

    A line that was only moved a little is still that line.
    """
    if line is None or abs(found - line) <= CONTEXT_LINES:
        return False
    lines = diffs.parse(diff)
    if (index := locate_removed(lines, quote, line)) is None:
        return False
    gone = lines[index]
    return min(abs(gone.old - line), abs(gone.new - line)) < abs(found - line)


def _readings(quote: str, file: str) -> Iterator[str]:
    """Yield the quote, and then versions of it without fences, line numbers or diff signs."""
    yield quote
    quote = re.sub(r"(?s)\A\s*(?:```\w*\n(.*?)\s*```|`+(.*?)`+)\s*\Z", r"\1\2", quote)
    yield quote
    quote = re.sub(r"(?m)^ *(?:[\w./-]+:|L|Line )?\d+(?:\t|→|:| *\|)", "", quote)
    yield quote
    for side in ("+", "-"):  # of a diff
        lines = [line for line in quote.split("\n") if line[:1] in (side, " ")]
        if any(line[0] == side for line in lines):
            yield "\n".join(line[1:] for line in lines)
    from html import unescape  # Its table is large, and `status` never needs it.

    yield unescape(quote)
    # A notebook stores each line as a JSON string.
    longest = max(quote.split("\n"), key=len)
    if file.endswith(".ipynb"):
        yield from (json.dumps(longest, ensure_ascii=only)[1:-1] for only in (False, True))


def _unmarked(text: str) -> str:
    """Strip Markdown's marks, to leave the text as it reads once it is rendered."""
    return re.sub(r"\]\([^)]*\)|[*_`[\]#>]", "", text)


def _as_written(
    quote: str, file: str, lines: list[str], diff: list[DiffLine], near: int | None
) -> str:
    """Return the quote in the form that the file has or had, or else as it was given."""
    for reading in dict.fromkeys(_readings(quote, file)):
        # What is left of a quote must be enough to mean one place.
        is_enough = len(_squeezed(reading)) >= min(_MIN_READING, len(_squeezed(quote)) // 2)
        if is_enough and (
            locate(reading, lines, near) or locate_removed(diff, reading, near) is not None
        ):
            return reading
    is_prose = kind_of(file) != "code"
    if is_prose and (found := locate(_unmarked(quote), [*map(_unmarked, lines)], near)):
        return lines[found - 1]
    return quote


def cite(
    file: str | None,
    line: int | None,
    quote: str | None,
    source: str | None,
    diff: str = "",
    end_line: int | None = None,
) -> Citation:
    """Look for a finding's quote in the file, and return its corrected place with an excerpt.

    `source` is the file in the snapshot, and `diff` its part of the change.
    """
    if file is None:
        return Citation(line=line, quote=quote, anchor="file_missing" if quote else "unquoted")
    lines = source.removesuffix("\n").split("\n") if source is not None else []
    span = _span(quote, lines, line) if quote else None
    if quote and not span:
        quote = _as_written(quote, file, lines, diffs.parse(diff), line)
        span = _span(quote, lines, line)
    found, last = span or (None, 0)
    if quote and found and _means_a_deletion(found, diff, quote, line):
        found = None
    anchor: Anchor
    deleted = ""
    if quote and found:
        spanned = line is not None and found <= line <= last
        if end_line is None:
            end_line = last
        elif line and not spanned:
            end_line += found - line
        anchor, found = ("exact", line) if spanned else ("moved", found)
    elif quote and (deleted := _deletion(diffs.parse(diff), quote, line)):
        anchor = "removed"
    elif source is None:
        anchor = "file_missing"
    else:
        anchor = "quote_missing" if quote else "unquoted"
    at = found or line
    start = max(1, (at or 1) - CONTEXT_LINES)
    shown = lines[start - 1 : (at or 1) + CONTEXT_LINES]
    return Citation(
        file=file,
        line=at,
        quote=quote,
        anchor=anchor,
        claimed_line=line if anchor == "moved" else None,
        excerpt="\n".join(clip(text, _MAX_EXCERPT_LINE) for text in shown),
        excerpt_start=start,
        end_line=end_line if at and end_line and end_line > at else None,
        deleted=deleted,
    )
