"""One open file as rows, with a cursor. It knows no widget."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import chain, pairwise
from typing import NamedTuple

from xreview_tui.workflow.watch.comparisons import GAP, OpenFile

_CONTEXT = 4
_SHORTEST_FOLD = 4
_UNFOLDED_AT_ONCE = 20


class Note(NamedTuple):
    """One line of a finding. Part 0 is its heading."""

    key: str
    part: int = 0


# The index of one of the file's lines; a range of them, folded; a finding's line; or a remark.
Row = int | range | Note | str


def _runs(file: OpenFile) -> list[range]:
    """Returns the range of each stretch of changed lines."""
    runs, start = [], None
    for index, line in enumerate(file.lines):
        if line.sign in "+-":
            start = index if start is None else start
        elif start is not None:
            runs.append(range(start, index))
            start = None
    return runs if start is None else [*runs, range(start, len(file.lines))]


def _joined(runs: list[range]) -> list[range]:
    """Joins runs of changed lines that have nothing to fold between them."""
    starts = [b.start for a, b in pairwise(runs) if b.start - a.stop > 2 * _CONTEXT]
    stops = [a.stop for a, b in pairwise(runs) if b.start - a.stop > 2 * _CONTEXT]
    return list(map(range, [runs[0].start, *starts], [*stops, runs[-1].stop])) if runs else []


class Sheet:
    def __init__(self, file: OpenFile, keys: list[str], remarks: list[str]) -> None:
        """Lays out a file. `keys` are those of its findings."""
        self.file, self.hunks, self._remarks = file, _runs(file), [*remarks, *file.remarks]
        self.keys = sorted(keys, key=lambda key: file.pins[key].last if key in file.pins else -1)
        self.rows: list[Row] = []
        self.cursor = 0
        self.jump = object()  # a new one whenever the cursor is sent somewhere, and not stepped
        self.anchor: int | None = None  # the line at which a selection began
        self.split = False
        self._height_of: Callable[[str], int] = lambda _: 1
        self._shown = [
            *_joined(self.hunks),
            *(range(p.first, p.last + 1) for p in file.pins.values()),
        ]
        self.is_whole = not self._shown
        self._rebuild()

    # Rows

    def lay_out(self, height_of: Callable[[str], int], split: bool) -> None:
        self._height_of, self.split = height_of, split
        self._rebuild()

    def _stretches(self) -> Iterable[range]:
        """Return the ranges of lines left unfolded, with context, merged where close."""
        total = len(self.file.lines)
        if self.is_whole or self.file.text is None:
            return [range(total)]
        merged: list[range] = []
        for wanted in sorted(self._shown, key=lambda stretch: stretch.start):
            start, stop = wanted.start - _CONTEXT, wanted.stop + _CONTEXT
            if merged and start - merged[-1].stop < _SHORTEST_FOLD:
                before = merged.pop()
                start, stop = before.start, max(stop, before.stop)
            is_at_end = total - stop < _SHORTEST_FOLD
            merged.append(
                range(0 if start < _SHORTEST_FOLD else start, total if is_at_end else stop)
            )
        return merged

    def _row_for(self, index: int) -> int:
        """Returns the index of the line in whose row this line is drawn.

        Side by side, an added line is drawn in the row of the one that it replaces.
        """
        return min(index, self.file.partners.get(index, index)) if self.split else index

    def _line_rows(self, start: int, stop: int) -> Iterable[int]:
        lines, partners = range(start, stop), self.file.partners
        return [n for n in lines if partners.get(n, n) >= n] if self.split else lines

    def _rebuild(self) -> None:
        was, pins = self.row, self.file.pins
        notes: dict[int, list[Row]] = {}
        for key in self.keys:
            after = self._row_for(pins[key].last) if key in pins else -1
            notes.setdefault(after, []).extend(Note(key, n) for n in range(self._height_of(key)))
        rows: list[Row] = [*self._remarks, *notes.get(-1, ())]
        done, stops = 0, sorted(notes)
        for stretch in self._stretches():
            rows += [range(done, stretch.start)] * (stretch.start > done)
            done = stretch.start
            for index in stops[bisect_left(stops, done) : bisect_left(stops, stretch.stop)]:
                rows += [*self._line_rows(done, index + 1), *notes[index]]
                done = index + 1
            rows += self._line_rows(done, stretch.stop)
            done = stretch.stop
        total = len(self.file.lines)
        self.rows = rows + [range(done, total)] * (total > done)
        self.cursor = self._find(was)

    def _find(self, row: Row | None) -> int:
        """Returns the position of a row, or of the fold that now hides it."""
        if isinstance(row, Note) and row.key in self.keys:
            return self.rows.index(Note(row.key, min(row.part, self._height_of(row.key) - 1)))
        if not isinstance(row, int | range):
            return 0
        index = self._row_for(row if isinstance(row, int) else row.start)
        if index in self.rows:
            return self.rows.index(index)
        folds = (n for n, fold in enumerate(self.rows) if isinstance(fold, range) and index in fold)
        return next(folds, 0)

    # What is under the cursor

    @property
    def row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def index(self) -> int | None:
        """The index of the cursor's line, or of the line that the finding under it cites."""
        row = self.row
        if isinstance(row, Note):
            return pin.first if (pin := self.file.pins.get(row.key)) else None
        return row.start if isinstance(row, range) else row if isinstance(row, int) else None

    @property
    def finding(self) -> str | None:
        """The key of the finding under the cursor, or right below the cursor's line."""
        near = self.rows[self.cursor : self.cursor + (2 if isinstance(self.row, int) else 1)]
        return next((row.key for row in near if isinstance(row, Note)), None)

    @property
    def selection(self) -> range:
        if (index := self.index) is None or self.anchor is None:
            return range(0)
        return range(min(index, self.anchor), max(index, self.anchor) + 1)

    def chosen_lines(self) -> list[int]:
        """Returns the indexes of the selected lines, or of the cursor's.

        Side by side, a row means both of its lines.
        """
        chosen = list(self.selection) or [index for index in [self.index] if index is not None]
        if self.split:
            rows = {self._row_for(index) for index in chosen}
            chosen = sorted({*rows, *(self.file.partners.get(row, row) for row in rows)})
        return [index for index in chosen if self.file.lines[index].sign != GAP]

    # Moves

    def move(self, rows: int) -> None:
        self.cursor = max(0, min(self.cursor + rows, len(self.rows) - 1))

    def go_to(self, row: Row) -> None:
        self.cursor, self.jump = self._find(row), object()

    def show(self, first: int, last: int) -> None:
        """Goes to a line, unfolding what is around it."""
        self._shown.append(range(max(0, first - _CONTEXT), last + _CONTEXT + 1))
        self._rebuild()
        self.go_to(first)

    def index_of(self, number: int, is_old: bool = False) -> int:
        """Returns the index of the line that has this number on one side, or of the last line."""
        lines, absent = self.file.lines, "+" if is_old else "-"
        found = (
            n
            for n, line in enumerate(lines)
            if (line.old if is_old else line.new) >= number and line.sign != absent
        )
        return next(found, max(0, len(lines) - 1))

    def step_to_hunk(self, step: int) -> bool:
        here = -1 if self.index is None else self.index
        ahead = next((hunk for hunk in self.hunks[::step] if (hunk.start - here) * step > 0), None)
        if ahead:
            self.go_to(ahead.start)
        return ahead is not None

    def key_ahead(self, step: int) -> str | None:
        """Returns the key of the next finding in this file, or of the one before."""
        rows = self.rows[self.cursor :: step]
        own = rows[0].key if rows and isinstance(rows[0], Note) else None
        return next((row.key for row in rows if isinstance(row, Note) and row.key != own), None)

    def step_to_match(self, matches: Callable[[str], bool], step: int, start: int | None) -> bool:
        lines = self.file.lines
        if start is None:
            start = -1 if step > 0 else len(lines)
        for index in range(start + step, len(lines) if step > 0 else -1, step):
            if matches(lines[index].text) and self._row_for(index) != start:
                self.show(index, index)
                return True
        return False

    def unfold(self, fold: range) -> None:
        """Shows more of a fold's lines, from each end that has code beside it."""
        size = _UNFOLDED_AT_ONCE - _CONTEXT
        below_code = [fold[:size]] * (fold.start > 0)
        above_code = [fold[-size:]] * (fold.stop < len(self.file.lines))
        self._shown += chain(below_code, above_code)
        self._rebuild()

    def toggle_whole(self) -> None:
        self.is_whole = not self.is_whole or not self._shown
        self._rebuild()
        self.jump = object()

    def take_over_from(self, old: "Sheet") -> None:
        """Keeps the reader's place when the same file has been read again."""
        if old.file.lines == self.file.lines:
            self._shown += old._shown
            self.is_whole, self.anchor = old.is_whole, old.anchor
        self.lay_out(lambda key: 1, old.split)
        self.jump, row = old.jump, old.row
        if isinstance(row, Note) or old.file.lines == self.file.lines:
            self.cursor = self._find(row)
        elif (index := old.index) is not None and self.file.lines:
            here = self.index_of(old.file.lines[index].new)
            self.show(here, here)
