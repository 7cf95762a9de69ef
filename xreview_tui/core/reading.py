"""Which files of a change a reviewer has been shown, judged by the text that it received.

A changed line counts when it was printed beside its neighbours, as it reads in the diff or in the
file. What printed it does not matter. So one rule covers ranges, pipes, searches, commands that
failed and output that was cut short.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from xreview_tui.core.coverage import Coverage, FileKind
from xreview_tui.core.text import quoted

_WIDTH = 3
_EDGE = 8  # lines at each end of an output, with room for a tool's own remarks
_COMPARED = 1500  # characters of a line. Tools that read files cut one at 2,000.
# Indentation, signs, and the numbers and paths that tools put before a line.
_MARGIN = re.compile(r"(?:[\s+|-]|\d+[\t:→| -]|[^\s:]{1,300}?[:-]\d+[:-])*+")
_NUMBER = re.compile(r"(?:\S*[:-]|\s*)\d+[:-]?")

Line = tuple[str, str]  # its margin, and its text
Window = tuple[Line, ...]  # lines in a row, without the blank ones
Index = dict[tuple[str, ...], set[Window]]  # by their texts


def _split(line: str) -> Line:
    line = line.replace("\ufeff", "")
    text = _MARGIN.sub("", line, count=1)
    return line[: len(line) - len(text)], text[:_COMPARED].rstrip()


def _index(windows: Iterable[Window]) -> Index:
    index: Index = defaultdict(set)
    for window in windows:
        index[tuple(text for _, text in window)].add(window)
    return index


def _is_printed_as(window: Window, printed: Sequence[Line]) -> bool:
    """Whether lines with the same texts also have its indentation and signs, behind one margin."""
    added = set()
    for (own, _), (margin, _) in zip(window, printed, strict=True):
        if not margin.endswith(own):
            return False
        added.add(_NUMBER.sub("0", margin.removesuffix(own)))
    return len(added) == 1 and not added.pop().endswith("-")


def _found(index: Index, lines: Sequence[Line]) -> Iterator[Window]:
    """Yield the windows of the index that are among these lines."""
    texts = tuple(text for _, text in lines)
    for width in range(1, _WIDTH + 1):
        for at in range(len(lines) - width + 1):
            for window in index.get(texts[at : at + width], ()):
                if _is_printed_as(window, lines[at : at + width]):
                    yield window


def _bare_removals(signs: str) -> Iterator[range]:
    """Yield each run of removed lines that no added line replaces, from the signs of a hunk."""
    return (range(*run.span()) for run in re.finditer(r"(?<![+-])-++(?!\+)", signs))


def _lines_of(hunk: str) -> list[str]:
    """Return a hunk's lines, with their signs and without the blank ones."""
    lines = hunk.split("\n")[1:]
    return [line for line in lines if line.startswith(("+", "-", " ")) and _split(line[1:])[1]]


def removals(path: str, section: str) -> str:
    """Return the parts of a file's diff of which the new file shows no trace."""
    parts = []
    for hunk in section.split("\n@@")[1:]:
        lines = _lines_of(hunk)
        for run in _bare_removals("".join(line[0] for line in lines)):
            parts.append("@@" + hunk.partition("\n")[0])
            parts += lines[max(0, run.start - _WIDTH + 1) : run.stop + _WIDTH - 1]
    return "\n".join([f"--- {quoted(path)}", *parts, ""]) if parts else ""


class _Hunk:
    """One hunk, with the windows in which its changed lines can be seen."""

    def __init__(self, text: str) -> None:
        self._rows = [(line[0], _split(line[1:])) for line in _lines_of(text)]
        signs = "".join(sign for sign, _ in self._rows)
        # New lines stand for those that they replace. Nothing stands for a bare removal.
        self._added = {at for at, sign in enumerate(signs) if sign == "+"}
        self._wanted = self._added.union(*_bare_removals(signs)) or set(range(len(signs)))
        self._places: dict[Window, set[int]] = defaultdict(set)
        self.in_new_file = self._windows(" +", signed=False)
        self.in_file = self.in_new_file | self._windows(" -", signed=False)
        self.in_diff = self._windows(" +-", signed=True)
        self.without_context = self._windows("+-", signed=True)
        # Reading in pieces can part these from their neighbours.
        self.first_lines = self._alone(range(len(signs))[: _WIDTH - 1])
        self.last_lines = self._alone(range(len(signs))[1 - _WIDTH :])

    def _alone(self, places: range) -> set[Window]:
        """Note and return a window of one line for each changed line among these."""
        windows: set[Window] = set()
        for at in self._wanted.intersection(places):
            sign, (margin, text) = self._rows[at]
            for window in (((margin, text),), ((sign + margin, text),)):
                self._places[window].add(at)
                windows.add(window)
        return windows

    def _windows(self, signs: str, signed: bool) -> set[Window]:
        """Note and return the windows with a changed line, among the lines with these signs."""
        places = [at for at, (sign, _) in enumerate(self._rows) if sign in signs]
        rows = (self._rows[at] for at in places)
        lines = tuple((sign * signed + margin, text) for sign, (margin, text) in rows)
        width, windows = min(_WIDTH, len(lines)), set()
        for at in range(len(lines) - width + 1):
            if wanted := self._wanted.intersection(places[at : at + width]):
                self._places[lines[at : at + width]] |= wanted
                windows.add(lines[at : at + width])
        return windows

    @property
    def old_lines(self) -> list[Line]:
        return [line for sign, line in self._rows if sign != "+"]

    def is_seen(self, shown: set[Window], also_old: set[Window]) -> bool:
        """Whether all its changed lines were shown, and not only as the old file has them."""
        own = shown.intersection(self._places)
        if not self._wanted <= {at for window in own for at in self._places[window]}:
            return False
        # Code that was moved or indented reads in the old file as in the new, but for its edges.
        telling = (self.in_new_file - also_old) or self.in_new_file
        return not (self._added and own.isdisjoint(telling | self.in_diff | self.without_context))


class ReadTracker:
    """Tracks which changed files a conversation has yet to see. `diff` is called if needed."""

    def __init__(
        self, files: int, unseen: Mapping[str, FileKind], diff: Callable[[], Mapping[str, str]]
    ) -> None:
        self._files, self._unseen, self._read_diff = files, unseen, diff
        self.shown: set[Window] = set()

    @cached_property
    def _hunks(self) -> dict[str, list[_Hunk]]:
        diff = self._read_diff()
        return {path: [*map(_Hunk, diff[path].split("\n@@")[1:])] for path in self._unseen}

    @cached_property
    def _indexes(self) -> tuple[Index, Index, Index]:
        """The windows that count anywhere in an output, at its start, and at its end."""
        hunks = [hunk for hunks in self._hunks.values() for hunk in hunks]
        return (
            _index(window for hunk in hunks for window in hunk.in_file | hunk.in_diff),
            _index(window for hunk in hunks for window in hunk.last_lines),
            _index(window for hunk in hunks for window in hunk.first_lines),
        )

    def windows_in(self, printed: str) -> set[Window]:
        """Return what a text has of the unseen changes. It counts once it is added to `shown`."""
        if not (self._unseen and printed):
            return set()
        lines = [line for line in map(_split, printed.split("\n")) if line[1]]
        anywhere, at_start, at_end = self._indexes
        found = set(_found(anywhere, lines))
        found.update(_found(at_start, lines[:_EDGE]), _found(at_end, lines[-_EDGE:]))
        # A diff without context has only its heading to say where its lines belong.
        for heading, body in re.findall(r"(?ms)^\+\+\+ ([^\t\n]+)(.*?)(?=^\+\+\+ |\Z)", printed):
            hunks = self._hunks.get(heading) or self._hunks.get(heading.partition("/")[2], [])
            bare = _index(window for hunk in hunks for window in hunk.without_context)
            changed = map(_split, re.findall(r"(?m)^[+-].*", body))
            found.update(_found(bare, [line for line in changed if line[1]]))
        return found

    def read(self, printed: str) -> None:
        self.shown |= self.windows_in(printed)

    def coverage(self) -> Coverage:
        unseen = {path: kind for path, kind in self._unseen.items() if not self._is_seen(path)}
        return Coverage(self._files, unseen)

    def _is_seen(self, path: str) -> bool:
        hunks = self._hunks[path]
        in_file = _index(self.shown.intersection(w for hunk in hunks for w in hunk.in_new_file))
        also_old = set(_found(in_file, [line for hunk in hunks for line in hunk.old_lines]))
        return all(hunk.is_seen(self.shown, also_old) for hunk in hunks)
