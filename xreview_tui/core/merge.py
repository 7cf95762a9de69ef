"""Applying a change to a file that has been edited since.

`git merge-file` calls changes on neighbouring lines a conflict. Here they are the usual case: two
fixes to one function, or a fix beside a line whose secret the model saw masked.
"""

from difflib import SequenceMatcher
from typing import NamedTuple

from xreview_tui.core.secrets import MARKER


class Conflict(ValueError):
    """The change and the later edits touch the same lines."""


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: tuple[bytes, ...]

    @property
    def keeps_length(self) -> bool:
        return len(self.lines) == self.end - self.start


def _hunks(old: list[bytes], new: list[bytes]) -> set[_Hunk]:
    # Without the ends that they share, a small change to a large file is cheap to compare.
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    return {
        _Hunk(head + start, head + end, tuple(new[first:last]))
        for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes()
        if kind != "equal"
    }


def _collide(first: _Hunk, second: _Hunk, before: list[bytes]) -> bool:
    """Whether two hunks conflict. Neighbours fit if both go line for line, or one only unmasks."""

    def lifts_a_mask(hunk: _Hunk) -> bool:
        lines = before[hunk.start : hunk.end]
        # A key's last line can be too short for the marker, and is only stars.
        return hunk.keeps_length and all(MARKER.encode() in x or b"****" in x for x in lines)

    if first.end != second.start:
        return first.end > second.start
    line_for_line = first.keeps_length and second.keeps_length
    return not (line_for_line or lifts_a_mask(first) or lifts_a_mask(second))


def merge(before: bytes | None, after: bytes | None, present: bytes | None) -> bytes | None:
    """Apply the change from `before` to `after` to `present`.

    None is a file that does not exist.
    """
    if present in (before, after):
        return after
    if before is None or after is None or present is None:
        raise Conflict
    lines = before.splitlines(keepends=True)
    ours, theirs = (_hunks(lines, side.splitlines(keepends=True)) for side in (present, after))
    merged: list[bytes] = []
    last: _Hunk | None = None
    for hunk in sorted(ours | theirs):
        if last and _collide(last, hunk, lines):
            raise Conflict
        merged += [*lines[last.end if last else 0 : hunk.start], *hunk.lines]
        last = hunk
    merged += lines[last.end if last else 0 :]
    if not all(line.endswith((b"\n", b"\r")) for line in merged[:-1]):
        raise Conflict  # One side's last line has no ending, and the other's would join it.
    return b"".join(merged)
