"""Applying a change to a file that has been edited since.

`git merge-file` calls changes on neighbouring lines a conflict. Here they are the usual case: two
fixes to one function, or a fix beside a line whose secret the model saw masked.
"""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from xreview_tui.core.secrets import MARKER
from xreview_tui.snapshot.diff import ISOLATED
from xreview_tui.snapshot.git import Git, GitError

_HEADING = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Conflict(ValueError):
    """The change and the later edits touch the same lines."""


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: tuple[bytes, ...]

    @property
    def keeps_length(self) -> bool:
        return len(self.lines) == self.end - self.start


def _with_lf(lines: list[bytes] | tuple[bytes, ...]) -> list[bytes]:
    return [line[:-2] + b"\n" if line.endswith(b"\r\n") else line for line in lines]


def _hunks(old: list[bytes], new: list[bytes]) -> list[_Hunk]:
    """Return the hunks from `old` to `new`. Git finds them: difflib is slow where lines repeat."""
    if old == new:
        return []
    numbers: dict[bytes, int] = {}
    with tempfile.TemporaryDirectory(prefix="xreview-") as folder:
        for name, lines in (("old", old), ("new", new)):
            text = "".join(f"{numbers.setdefault(line, len(numbers))}\n" for line in lines)
            Path(folder, name).write_text(text)
        options = ("--no-index", "--no-ext-diff", "--no-indent-heuristic", "-U0")
        with Git(Path(folder), ISOLATED).spawn("diff", *options, "old", "new") as process:
            out, err = process.communicate()
    if process.returncode != 1 or not out:
        raise GitError("diff", err.decode(errors="replace"))
    hunks = []
    for found in _HEADING.finditer(out):
        start, removed, first, added = (int(number or 1) for number in found.groups())
        start, first = start - bool(removed), first - bool(added)
        hunks.append(_Hunk(start, start + removed, tuple(new[first : first + added])))
    return hunks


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


class Merged(NamedTuple):
    result: bytes | None
    # `before` with the parts of the change that were there already. The rest is what was written.
    start: bytes | None


def merge(before: bytes | None, after: bytes | None, present: bytes | None) -> bytes | None:
    """Apply the change from `before` to `after` to `present`. None is a missing file."""
    return merge_in_detail(before, after, present).result


def merge_in_detail(before: bytes | None, after: bytes | None, present: bytes | None) -> Merged:
    """Do that, and say where the change really began. Each line of `present` keeps its ending."""
    if present == after:
        return Merged(after, after)
    if present == before:
        return Merged(after, before)
    old, new, own = ((side or b"").splitlines(keepends=True) for side in (before, after, present))
    if before is None or after is None or present is None:
        if present is not None and after is None and _with_lf(own) == _with_lf(old):
            return Merged(None, before)
        if present is not None and before is None and _with_lf(own) == _with_lf(new):
            return Merged(present, after)
        raise Conflict
    ours = set(_hunks(_with_lf(old), _with_lf(own)))
    theirs = {hunk._replace(lines=tuple(_with_lf(hunk.lines))): hunk for hunk in _hunks(old, new)}
    merged: list[bytes] = []
    start: list[bytes] = []
    done = shift = 0  # how far `old` is used up, and how far `own` is ahead of it
    last: _Hunk | None = None
    for hunk in sorted(ours | theirs.keys()):
        if last and _collide(last, hunk, old):
            raise Conflict
        at = hunk.start + shift
        merged += own[done + shift : at]
        start += old[done : hunk.start]
        if hunk in ours:
            merged += own[at : at + len(hunk.lines)]
            shift += len(hunk.lines) - (hunk.end - hunk.start)
        else:
            merged += _ending_like(theirs[hunk].lines, _near(old, hunk.start), _near(own, at))
        is_there = hunk in ours and hunk in theirs
        start += theirs[hunk].lines if is_there else old[hunk.start : hunk.end]
        done, last = hunk.end, hunk
    merged += own[done + shift :]
    if not all(line.endswith((b"\n", b"\r")) for line in merged[:-1]):
        raise Conflict  # One side's last line has no ending, and the other's would join it.
    return Merged(b"".join(merged), b"".join([*start, *old[done:]]))


def _near(lines: list[bytes], index: int) -> bytes:
    """Return the line at a place, or the nearest before it that has an ending."""
    ended = (line for line in reversed(lines[max(0, index - 2) : index + 1]) if b"\n" in line)
    return next(ended, b"")


def _ending_like(lines: tuple[bytes, ...], expected: bytes, found: bytes) -> list[bytes]:
    """Return new lines with the file's own endings, if a checkout has changed those since."""
    was_crlf, is_crlf = (line.endswith(b"\r\n") for line in (expected, found))
    if was_crlf == is_crlf or not found:
        return list(lines)
    if is_crlf:
        return [line.replace(b"\n", b"\r\n") for line in _with_lf(lines)]
    return _with_lf(lines)
