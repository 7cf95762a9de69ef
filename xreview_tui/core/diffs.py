"""Reading one file's unified diff, and following a line through it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

_HUNK = re.compile(r"@@ -(\d{1,9})(,\d+)? \+(\d{1,9})(,\d+)? @@")
_WORD = re.compile(r"\w+")
_SEARCHED = 30  # lines each way
_ALIKE = 0.5


class DiffLine(Struct, frozen=True, gc=False):
    """One line of a diff, with its number in the old file and in the new.

    On the side that lacks the line, the number is that of the line which follows there.
    """

    sign: str  # "+", "-" or " "
    old: int
    new: int
    text: str


class Place(NamedTuple):
    """Where a line has got to in a later version of its file."""

    line: int
    changed: bool = False  # the line itself was edited or deleted; this is what took its place


def split_lines(text: str) -> list[str]:
    """Split a text into lines as git counts them: a form feed ends no line."""
    return text.removesuffix("\n").split("\n") if text else []


def parse(section: str) -> list[DiffLine]:
    """Return the lines of the hunks in one file's unified diff."""
    lines: list[DiffLine] = []
    old = new = 0
    for text in section.split("\n"):
        sign = text[:1]
        if sign == "@" and (hunk := _HUNK.match(text)):
            # An empty side is numbered by the line before it.
            old, new = int(hunk[1]) + (hunk[2] == ",0"), int(hunk[3]) + (hunk[4] == ",0")
        elif text.startswith("diff --git"):  # A file that became a link has two sections.
            old = 0
        elif old and sign in ("+", "-", " "):
            lines.append(DiffLine(sign, old, new, text[1:].removesuffix("\r")))
            old, new = old + (sign != "+"), new + (sign != "-")
    return lines


def is_binary(section: str) -> bool:
    """Whether git says only that the file differs, and shows no lines."""
    return "\nBinary " in section.partition("\n@@")[0]


def counts(section: str) -> tuple[int, int]:
    """Return how many lines one file's diff adds, and how many it removes."""
    body = section.partition("\n@@")[2]
    return body.count("\n+"), body.count("\n-")


def with_context(lines: Sequence[DiffLine], source: Sequence[str]) -> list[DiffLine]:
    """Return the diff's lines with the rest of the new file, `source`, between the hunks."""
    whole: list[DiffLine] = []
    old = new = 1

    def unchanged(until: int) -> Iterator[DiffLine]:
        for step, text in enumerate(source[new - 1 : until - 1]):
            yield DiffLine(" ", old + step, new + step, text)

    for line in lines:
        if line.new > new:
            whole += unchanged(line.new)
        whole.append(line)
        old, new = line.old + (line.sign != "+"), line.new + (line.sign != "-")
    return [*whole, *unchanged(len(source) + 1)]


def partners(lines: Sequence[DiffLine]) -> dict[int, int]:
    """Map the index of each removed line to that of the added line in its place, and back."""
    pairs: dict[int, int] = {}
    removed = range(0)
    for index, line in enumerate(lines):
        if line.sign == "-":
            removed = range(removed.start if removed.stop == index else index, index + 1)
        elif line.sign == " ":
            removed = range(0)
        elif (step := index - removed.stop) < len(removed):
            pairs[index], pairs[removed[step]] = removed[step], index
    return pairs


def _likeness(one: str, other: str) -> float:
    """Return the share of their words that two lines have in common."""
    mine, theirs = set(_WORD.findall(one)), set(_WORD.findall(other))
    return len(mine & theirs) / (len(mine | theirs) or 1)


def other_version(lines: Sequence[DiffLine], index: int, partner: int | None) -> int | None:
    """Return the index of a changed line's other version: the most alike, or its partner.

    Where a line was wrapped in a `try`, its partner is the `try`.
    """
    own, near = lines[index], []
    for step in (-1, 1):
        ahead = range(index + step, len(lines) if step > 0 else -1, step)[:_SEARCHED]
        block = takewhile(lambda n: lines[n].sign in "+-", ahead)
        near += [n for n in block if lines[n].sign != own.sign]
    candidates = near if partner is None else [partner, *near]
    best = max(candidates, key=lambda n: _likeness(own.text, lines[n].text), default=None)
    return best if best is not None and _likeness(own.text, lines[best].text) >= _ALIKE else partner


def follow(lines: Sequence[DiffLine], number: int) -> Place:
    """Return where a line of the old file is in the new one."""
    shift = 0
    for index, line in enumerate(lines):
        if line.old > number:
            break
        if line.old == number and line.sign == "-":
            other = other_version(lines, index, partners(lines).get(index))
            return Place(lines[index if other is None else other].new, changed=True)
        shift += {"+": 1, "-": -1}.get(line.sign, 0)
    return Place(number + shift)
