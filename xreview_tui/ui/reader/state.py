"""Which review, comparison and file the reader is on, and its moves from file to file.

A file is read off the event loop. A move into one that has not arrived is kept as `_on_arrival`,
and the keys already act on the finding that the move is for.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from xreview_tui.core.findings import place_text
from xreview_tui.core.views import FindingView
from xreview_tui.ui.reader.sheet import Note, Row, Sheet
from xreview_tui.workflow.watch.comparisons import CHANGE, LIVE, Comparison, tree_order

NO_FILE = ""  # the path under which findings without one are listed
Move = Callable[[Sheet], object]


class Selection(NamedTuple):
    """The lines that the cursor means. Deleted ones have no number, so they are quoted."""

    path: str
    line: int | None = None
    end_line: int | None = None
    deleted: str | None = None
    live: str | None = None  # their text, if they are the live tree's

    def __str__(self) -> str:
        return place_text(self.path, self.line, self.end_line)


@dataclass
class ReaderState:
    review_id: str = ""
    kind: str = CHANGE
    comparison: Comparison | None = None
    findings: dict[str, FindingView] = field(default_factory=dict)
    no_findings_text: str = ""
    paths: list[str] = field(default_factory=list)  # in the tree's order
    by_path: dict[str, list[str]] = field(default_factory=dict)  # the keys of each one's findings
    path: str | None = None
    opened: frozenset[str] = frozenset()  # the findings whose words are shown
    side_by_side: bool = False
    needle: str = ""
    trail: list[tuple[str, Row | None]] = field(default_factory=list)  # what Escape returns to
    _sheet: Sheet | None = None
    _on_arrival: Move | None = None
    _awaited: str | None = None  # the finding that the cursor is on its way to
    _visited: set[str] = field(default_factory=set)  # files that are neither changed nor cited
    _given: object = None

    @property
    def sheet(self) -> Sheet | None:
        return self._sheet if self._sheet and self._sheet.file.path == self.path else None

    @property
    def finding(self) -> FindingView | None:
        key = self._awaited or (self.sheet.finding if self.sheet else None)
        return self.findings.get(key or "")

    @property
    def selection(self) -> Selection | None:
        if not (self.path and (sheet := self.sheet)):
            return None
        lines = [sheet.file.lines[index] for index in sheet.chosen_lines()]
        if kept := [line for line in lines if line.sign != "-"]:
            live = "\n".join(line.text for line in kept) if self.kind == LIVE else None
            return Selection(self.path, kept[0].new, kept[-1].new, live=live)
        deleted = "\n".join(line.text for line in lines)
        return Selection(self.path, lines[0].new, None, deleted) if lines else Selection(self.path)

    # From the pane

    def turn_to(self, review_id: str, findings: list[FindingView]) -> None:
        if review_id != self.review_id:
            self.review_id, self.kind, self.comparison = review_id, CHANGE, None
            self.path = self._sheet = self._on_arrival = self._awaited = self._given = None
            self.opened, self.trail, self._visited = frozenset(), [], set()
        if findings is not self._given:
            was = self.finding
            self._given, self.findings = findings, {finding.key: finding for finding in findings}
            self.by_path = {}
            for finding in sorted(findings, key=lambda finding: finding.line or 0):
                self.by_path.setdefault(finding.file or NO_FILE, []).append(finding.key)
            self._list_paths()
            if self._awaited in self.findings:
                self.go_to_finding(self._awaited)
            elif was and self.findings.get(was.key, was).file != was.file:
                self.go_to_finding(was.key)

    def take_comparison(self, comparison: Comparison) -> None:
        is_first, self.comparison = self.comparison is None, comparison
        self._list_paths()
        is_unchanged = is_first and comparison.files and self.path not in comparison.files
        is_wanted = self._on_arrival is not None
        if self.path not in self.paths or (is_unchanged and not is_wanted):
            self.path = next(iter([*comparison.files, *self.paths]), None)

    def take_sheet(self, sheet: Sheet) -> None:
        if old := self.sheet:
            sheet.take_over_from(old)
        self._sheet = sheet

    def arrive(self) -> bool:
        """Makes the move that waited for the open file. It may lead on to another."""
        sheet, move = self.sheet, self._on_arrival
        if not (sheet and move) or (self._awaited and self._awaited not in sheet.keys):
            return False
        self._on_arrival = self._awaited = None
        move(sheet)
        return True

    def _list_paths(self) -> None:
        changed = self.comparison.files if self.comparison else ()
        self.paths = sorted({*changed, *self.by_path, *self._visited}, key=tree_order)

    # From the user

    def go_to(self, path: str, move: Move | None = None) -> None:
        self.path, self._on_arrival, self._awaited = path, move, None
        self.arrive()

    def go_to_finding(self, key: str) -> None:
        """Moves to a finding, as soon as it is listed: the user may just have added it."""
        self.opened |= {key}
        if finding := self.findings.get(key):
            self.path = finding.file or NO_FILE
        self._on_arrival, self._awaited = lambda sheet: sheet.go_to(Note(key)), key
        self.arrive()

    def follow(self, path: str, line: int | None, end_line: int | None, comes_back: bool) -> None:
        if comes_back and self.path is not None:
            self.trail.append((self.path, self.sheet.row if self.sheet else None))
        self._visited.add(path)
        self._list_paths()
        numbers = line or 1, end_line or line or 1

        def show(sheet: Sheet) -> None:
            # What was said is about the snapshot, which is the old side of the live comparison.
            sheet.show(*(sheet.index_of(number, is_old=self.kind == LIVE) for number in numbers))

        self.go_to(path, show)

    def compare(self, kind: str) -> None:
        if kind != self.kind:
            finding = self.finding
            self.kind, self.comparison, self._sheet, self.trail = kind, None, None, []
            if finding:
                self.go_to_finding(finding.key)

    def back(self) -> bool:
        """Drops the selection or the search, or undoes the last jump. Returns whether it did."""
        if (sheet := self.sheet) and sheet.anchor is not None:
            sheet.anchor = None
        elif self.needle:
            self.needle = ""
        elif self.trail:
            path, row = self.trail.pop()
            index = row.start if isinstance(row, range) else row
            if isinstance(index, int):
                self.go_to(path, lambda sheet: sheet.show(index, index))
            else:
                self.go_to(path, lambda sheet: sheet.go_to(index or ""))
        else:
            return False
        return True

    def move(self, rows: int) -> None:
        """Moves the cursor. A single step off the end of a file goes on into the next."""
        if (sheet := self.sheet) is None:
            return
        self._on_arrival = self._awaited = None
        is_off_the_end = abs(rows) == 1 and not 0 <= sheet.cursor + rows < len(sheet.rows)
        if not is_off_the_end or sheet.anchor is not None:
            sheet.move(rows)
        elif ahead := self._ahead(rows):
            self.go_to(ahead[0], lambda sheet: sheet.move(-rows * len(sheet.rows)))

    def _ahead(self, step: int) -> list[str]:
        if self.path not in self.paths:
            return []
        return self.paths[self.paths.index(self.path or "") :: step][1:]

    def _around(self, step: int) -> list[str]:
        """Returns all files in the order of a search that starts after this one and wraps round."""
        ahead = self._ahead(step)
        return ahead + self.paths[::step][: len(self.paths) - len(ahead)]

    def step_to_file(self, step: int) -> bool:
        if ahead := self._ahead(step):
            self.go_to(ahead[0])
        return bool(ahead)

    def step_to_hunk(self, step: int) -> bool:
        def enter(sheet: Sheet) -> None:
            if sheet.hunks:
                sheet.go_to(sheet.hunks[::step][0].start)

        if self.sheet and self.sheet.step_to_hunk(step):
            return True
        changed = self.comparison.files if self.comparison else {}
        if path := next((path for path in self._ahead(step) if path in changed), None):
            self.go_to(path, enter)
        return bool(path)

    def _keys_ahead(self, step: int) -> list[str]:
        sheet = self.sheet
        own = (sheet.keys if sheet else self.by_path.get(self.path or NO_FILE, []))[::step]
        if self._awaited in own:
            own = own[own.index(self._awaited or "") + 1 :]
        elif sheet:
            own = own[own.index(key) :] if (key := sheet.key_ahead(step)) else []
        around = self._around(step)
        return own + [key for path in around for key in self.by_path.get(path, [])[::step]]

    def step_to_finding(
        self, step: int, wanted: Callable[[FindingView], bool] = lambda _: True
    ) -> bool:
        found = (self.findings.get(key) for key in self._keys_ahead(step))
        if finding := next((f for f in found if f and wanted(f)), None):
            self.opened = frozenset()
            self.go_to_finding(finding.key)
        return finding is not None

    def matches(self, text: str) -> bool:
        """Whether the text matches the search. Letter case counts once the search has a capital."""
        return self.needle in (text.lower() if self.needle.islower() else text)

    def step_to_match(self, step: int) -> bool:
        """Moves to the next match, and returns whether there is one.

        It searches all of the open file, and the names and the hunks of the others.
        """
        sheet, changed = self.sheet, self.comparison.files if self.comparison else {}
        if sheet and sheet.step_to_match(self.matches, step, sheet.index):
            return True
        for path in self._around(step):
            hunks = changed[path].diff.partition("\n@@")[2] if path in changed else ""
            text = sheet.file.text or "" if sheet and path == self.path else ""
            if any(map(self.matches, (path, hunks, text))):
                self.go_to(path, lambda sheet: sheet.step_to_match(self.matches, step, None))
                return True
        return False

    def enter(self) -> None:
        """Unfolds lines, or shows or hides a finding's text."""
        if sheet := self.sheet:
            if isinstance(sheet.row, range):
                sheet.unfold(sheet.row)
            elif sheet.finding:
                self.opened ^= {sheet.finding}

    def toggle_whole(self) -> None:
        if sheet := self.sheet:
            sheet.toggle_whole()

    def drop_range(self) -> None:
        if sheet := self.sheet:
            sheet.anchor = None

    def toggle_range(self) -> None:
        if sheet := self.sheet:
            sheet.anchor = sheet.index if sheet.anchor is None else None
