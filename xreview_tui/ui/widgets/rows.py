"""Draws a cursor's rows."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual.content import Content
from textual.events import Click
from textual.geometry import Size
from textual.message import Message

from xreview_tui.ui.cursor import Cursor
from xreview_tui.ui.text import MUTED
from xreview_tui.ui.widgets.lines import BLANK_LINE, CURSOR, RESTING, Line, LineView

Item = TypeVar("Item")


class RowList(LineView, Generic[Item]):
    """A scrolling list of a cursor's rows.

    Subclasses write `draw`. It moves no cursor itself: a click is a message to its owner.
    """

    COMPONENT_CLASSES = {"rows--cursor", "rows--resting"}

    @dataclass
    class Clicked(Message):
        rows: "RowList[Any]"
        key: str

    def __init__(self, id: str, has_heading: bool = False) -> None:
        super().__init__(id)
        self.add_class("pane")
        self.cursor: Cursor[Item] = Cursor()
        self.row_height = 1
        self.leads = False  # the keys act on this list's cursor
        self.shows_cursor = True
        self.placeholder = ""
        self._has_heading = has_heading
        self._drawn: dict[str, tuple[Item, list[Content]]] = {}
        self._drawn_for = Size(0, 0)

    def draw(self, item: Item, width: int) -> list[Content]:
        raise NotImplementedError

    def heading(self, width: int) -> Content:
        raise NotImplementedError

    @property
    def _header(self) -> int:
        return int(self._has_heading and bool(self.cursor.keys))

    @property
    def page_rows(self) -> int:
        return max(1, (self.size.height - self._header) // self.row_height - 1)

    @property
    def lines_wanted(self) -> int:
        return max(1, self._header + len(self.cursor.keys) * self.row_height)

    def show_cursor(self, cursor: Cursor[Item]) -> None:
        """Shows the cursor's rows. When the list has changed, those in view keep their place."""
        before, self.cursor, top = self.cursor, cursor, self.top
        if cursor.keys is not before.keys:
            in_view = 0 <= before.index * self.row_height - top < self.size.height
            anchor = before.index if in_view else top // self.row_height
            key = before.keys[anchor] if anchor < len(before.keys) else ""
            shift = cursor.keys.index(key) - anchor if key in cursor.items else 0
            self.set_length(self.lines_wanted)
            self.scroll_to_line(top + shift * self.row_height)
        if cursor.key != before.key:
            self.reveal()
        self.repaint()

    def redraw(self) -> None:
        """Draws every row anew, for when `draw` would give other lines for the same items."""
        self._drawn.clear()
        self.set_length(self.lines_wanted)
        self.repaint()

    def reveal(self) -> None:
        first, room = self.cursor.index * self.row_height, self.size.height - self._header
        if room > 0 and not self.top <= first <= self.top + room - self.row_height:
            # A jump of half a page means that most moves repaint two rows, and not all of them.
            self.scroll_to_line(first - room // 2 // self.row_height * self.row_height)

    def on_resize(self) -> None:
        if self._drawn_for != self.size:
            self._drawn_for = self.size
            self.redraw()
            self.reveal()

    def line_at(self, y: int, size: Size, top: int) -> Line:
        if not self.cursor.keys:
            return Line(Content.styled(self.placeholder, MUTED)) if y == 0 else BLANK_LINE
        if y == 0 and self._has_heading:
            return Line(self.heading(size.width))
        index, part = divmod(top + y - self._header, self.row_height)
        if index >= len(self.cursor.keys):
            return BLANK_LINE
        item, drawn = self.cursor.items[key := self.cursor.keys[index]], self._drawn.get(key)
        if drawn is None or drawn[0] is not item:
            if len(self._drawn) > 200:
                self._drawn.clear()
            drawn = self._drawn[key] = item, self.draw(item, size.width)
        text = drawn[1][part]
        if index != self.cursor.index or not self.shows_cursor:
            return Line(text)
        if self.leads:
            return Line(text, CURSOR, "rows--cursor")
        return Line(text, BLANK_LINE.gutter if part else RESTING, "rows--resting")

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y >= self._header:
            index = (self.top + offset.y - self._header) // self.row_height
            if index < len(self.cursor.keys):
                self.post_message(self.Clicked(self, self.cursor.keys[index]))
