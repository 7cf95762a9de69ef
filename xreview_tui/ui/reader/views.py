"""The reader's two widgets: the tree of files, and the open file."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.content import Content
from textual.events import Click
from textual.geometry import Size
from textual.message import Message

from xreview_tui.core.findings import worst
from xreview_tui.ui.reader.sheet import Row, Sheet
from xreview_tui.ui.reader.state import ReaderState
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, SEVERITY_STYLES, fit, line
from xreview_tui.ui.widgets.lines import BLANK_LINE, CURSOR, RESTING, Line, LineView

_SELECTED = Content.styled("┃", ACCENT)
_MARGIN = 3  # rows kept in view beyond the cursor


def size_tag(added: int, removed: int) -> Content:
    parts = [(f" +{added:,}", GOOD)] * bool(added) + [(f" -{removed:,}", BAD)] * bool(removed)
    return Content.assemble(*parts)


class FileTree(LineView, can_focus=False):
    COMPONENT_CLASSES = {"rows--cursor", "rows--resting"}

    @dataclass
    class Clicked(Message):
        path: str

    def __init__(self) -> None:
        super().__init__("tree")
        self._state = ReaderState()
        self._paths: list[str] = []
        self._rows: list[tuple[str, str | None]] = []  # a folder, and a file's path or None
        self._revealed: str | None = None

    def show(self, state: ReaderState) -> None:
        self._state = state
        if state.paths is not self._paths:
            self._paths, self._rows, folder = state.paths, [], ""
            for path in state.paths:
                if (own := path.rpartition("/")[0]) != folder:
                    self._rows.append((folder := own, None))
                self._rows.append((folder, path))
            self.set_length(len(self._rows) + 1)
        if state.path != self._revealed and state.path in state.paths and self.size:
            self._revealed = state.path
            y = self._rows.index(((state.path or "").rpartition("/")[0], state.path))
            if not self.top <= y < self.top + self.size.height - 1:
                self.scroll_to_line(y - self.size.height // 2)
        self.repaint()

    def _file(self, path: str, width: int) -> Content:
        state, comparison = self._state, self._state.comparison
        file = comparison.files.get(path) if comparison else None
        is_viewed = comparison and path in comparison.viewed
        waiting = [f for key in state.by_path.get(path, ()) if (f := state.findings[key]).in_inbox]
        tail = size_tag(file.added, file.removed) if file else Content()
        if waiting:
            style = SEVERITY_STYLES[worst(*(finding.severity for finding in waiting))]
            tail += Content.styled(f" ◆{len(waiting)}", style)
        else:
            tail = tail.pad_right(3)
        name = line(path.rpartition("/")[2] or "(no file)", MUTED if is_viewed or not file else "")
        return (
            fit(
                Content.assemble(("✓ " if is_viewed else "  ", GOOD), name),
                width - tail.cell_length,
            )
            + tail
        )

    def line_at(self, y: int, size: Size, top: int) -> Line:
        comparison = self._state.comparison
        if y == 0:
            done = (
                f"{len(comparison.viewed)} of {len(comparison.files):,} viewed"
                if comparison
                else ""
            )
            return Line(Content.assemble(("Files  ", "bold"), (done, MUTED)))
        if top + y > len(self._rows):
            return BLANK_LINE
        folder, path = self._rows[top + y - 1]
        if path is None:
            shown = folder if len(folder) < size.width else f"…{folder[2 - size.width :]}"
            return Line(line(f"{shown}/", MUTED))
        text = self._file(path, size.width)
        return Line(text, RESTING, "rows--resting") if path == self._state.path else Line(text)

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        is_on_a_row = offset and 0 < offset.y <= len(self._rows) - self.top
        if offset and is_on_a_row and (path := self._rows[self.top + offset.y - 1][1]) is not None:
            self.post_message(self.Clicked(path))


class CodeView(LineView):
    """It scrolls by rows, not by lines, so a row's height matters only while it is in view."""

    COMPONENT_CLASSES = {"rows--cursor", "rows--resting"}

    @dataclass
    class Clicked(Message):
        row: int
        twice: bool

    def __init__(self) -> None:
        super().__init__("code")
        self.heading = Content()
        self.leads = False
        self._sheet: Sheet | None = None
        self._placeholder: list[Content] = []
        self._draw: Callable[[Row], list[Content]] = lambda _: []
        self._at: object = None
        self._jump: object = None
        self._frame_for: object = None
        self._lines: list[tuple[int, Content]] = []  # of the viewport, each with its row

    @property
    def page_rows(self) -> int:
        return max(2, len({row for row, _ in self._lines}) - 1)

    def show(
        self, sheet: Sheet | None, draw: Callable[[Row], list[Content]], placeholder: list[Content]
    ) -> None:
        self._sheet, self._draw, self._placeholder = sheet, draw, placeholder
        self._frame_for = None
        if sheet is None or not sheet.rows:
            self.set_length(0)
        elif self.size:
            last = len(sheet.rows) - 1
            # Where the last page begins takes drawing it, so that waits until it is near.
            is_near = last - sheet.cursor < 2 * self._room
            self.set_length(
                (self._top_for(last, self._room) if is_near else last) + self.size.height
            )
            if (at := (sheet.jump, sheet.cursor, sheet.row, self.size)) != self._at:
                self._reveal(sheet, has_jumped=sheet.jump is not self._jump)
                self._at, self._jump = at, sheet.jump
            self.scroll_to_line(self.top)
        self.repaint()
        self.call_after_refresh(self._draw_ahead)

    def _draw_ahead(self) -> None:
        """Colours the next page between two keys, before it is asked for."""
        if self._sheet and self.size:
            for row in self._sheet.rows[self.top + self._room : self.top + 2 * self._room]:
                self._draw(row)

    @property
    def _room(self) -> int:
        return max(1, self.size.height - 1)

    def _top_for(self, row: int, lines: int, highest: int = 0) -> int:
        """Returns the highest top row from which `row` ends within so many lines."""
        assert self._sheet
        rows, top = self._sheet.rows, row
        lines -= len(self._draw(rows[row]))
        while top > highest and (lines := lines - len(self._draw(rows[top - 1]))) >= 0:
            top -= 1
        return top

    def _reveal(self, sheet: Sheet, has_jumped: bool) -> None:
        cursor, margin = sheet.cursor, min(_MARGIN, self._room // 4)
        if has_jumped:
            self.scroll_to_line(self._top_for(cursor, max(2, self._room // 3)))
        elif cursor - margin < self.top:
            self.scroll_to_line(cursor - margin)
        else:
            self.scroll_to_line(self._top_for(cursor, self._room - margin, self.top))

    def line_at(self, y: int, size: Size, top: int) -> Line:
        sheet = self._sheet
        if y == 0:
            return Line(self.heading)
        if sheet is None or not sheet.rows:
            return Line(self._placeholder[y - 1]) if y <= len(self._placeholder) else BLANK_LINE
        if self._frame_for != (size, top):
            self._frame_for, self._lines = (size, top), []
            for row in range(top, len(sheet.rows)):
                if len(self._lines) >= size.height - 1:
                    break
                self._lines += [(row, text) for text in self._draw(sheet.rows[row])]
        if y > len(self._lines):
            return BLANK_LINE
        row, text = self._lines[y - 1]
        if row == sheet.cursor:
            return Line(
                text, *((CURSOR, "rows--cursor") if self.leads else (RESTING, "rows--resting"))
            )
        is_selected = isinstance(index := sheet.rows[row], int) and index in sheet.selection
        return Line(text, _SELECTED, "rows--cursor") if is_selected else Line(text)

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        is_link = "@click" in event.style.meta
        if offset and self._sheet and 0 < offset.y <= len(self._lines) and not is_link:
            self.post_message(self.Clicked(self._lines[offset.y - 1][0], event.chain == 2))
