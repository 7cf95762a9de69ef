"""A list whose cursor is on a row's key, so that no refresh can move it to another row."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from textual.content import Content
from textual.events import Click
from textual.geometry import Size

from xreview_tui.ui.text import ACCENT, MUTED
from xreview_tui.ui.widgets.lines import BLANK_LINE, Line, LineView

Item = TypeVar("Item")

_CURSOR, _RESTING = Content.styled("▌", ACCENT), Content.styled("▸", MUTED)


class RowList(LineView, Generic[Item]):
    """`draw` gives an item's lines for a width. `moved` hears of the user's own moves, at once."""

    COMPONENT_CLASSES = {"rows--cursor", "rows--resting"}
    DEFAULT_CSS = """
    RowList > .rows--cursor { background: $primary 25%; }
    RowList > .rows--resting { background: $foreground 7%; }
    RowList:ansi > .rows--cursor { background: transparent; text-style: bold; }
    RowList:ansi > .rows--resting { background: transparent; }
    """

    def __init__(
        self,
        id: str,
        draw: Callable[[Item, int], list[Content]],
        moved: Callable[[], None],
        heading: Callable[[int], Content] | None = None,
    ) -> None:
        super().__init__(id)
        self._draw, self._moved, self._heading = draw, moved, heading
        self.items: Mapping[str, Item] = {}
        self.row_keys: list[str] = []
        self.index = 0
        self.row_height = 1
        self.leads = False  # the keys act on this list's cursor
        self.shows_cursor = True
        self.placeholder = ""
        self._drawn: dict[str, tuple[Item, list[Content]]] = {}
        self._drawn_for = Size(0, 0)

    @property
    def key(self) -> str | None:
        return self.row_keys[self.index] if self.row_keys else None

    @property
    def current(self) -> Item | None:
        return self.items[self.row_keys[self.index]] if self.row_keys else None

    @property
    def _header(self) -> int:
        return 1 if self._heading and self.row_keys else 0

    @property
    def lines_wanted(self) -> int:
        return max(1, self._header + len(self.row_keys) * self.row_height)

    def show(self, items: Mapping[str, Item]) -> None:
        """The cursor keeps its row, and the rows in view keep their place."""
        key, top = self.key, self.top
        in_view = 0 <= self.index * self.row_height - top < self.size.height
        anchor = self.index if in_view else top // self.row_height
        anchor_key = self.row_keys[anchor] if anchor < len(self.row_keys) else ""
        self.items, self.row_keys = items, list(items)
        found = self.row_keys.index(key) if key and key in items else self.index
        self.index = max(0, min(found, len(items) - 1))
        self.set_length(self.lines_wanted)
        shift = self.row_keys.index(anchor_key) - anchor if anchor_key in items else 0
        self.scroll_to_line(top + shift * self.row_height)
        self.repaint()

    def redraw(self) -> None:
        """For when `draw` would give other lines for the same items."""
        self._drawn.clear()
        self.set_length(self.lines_wanted)
        self.repaint()

    def go_to(self, key: str) -> bool:
        if key in self.items:
            self.index = self.row_keys.index(key)
            self.reveal()
        return key in self.items

    def move(self, rows: int) -> None:
        self.index = max(0, min(self.index + rows, len(self.row_keys) - 1))
        self.reveal()
        self._moved()

    def page(self, direction: int) -> None:
        self.move(direction * max(1, (self.size.height - self._header) // self.row_height - 1))

    def reveal(self) -> None:
        first, room = self.index * self.row_height, self.size.height - self._header
        if room > 0 and not self.top <= first <= self.top + room - self.row_height:
            # A jump of half a page means that most moves repaint two rows, and not all of them.
            self.scroll_to_line(first - room // 2 // self.row_height * self.row_height)
        self.repaint()

    def on_resize(self) -> None:
        if self._drawn_for != self.size:
            self._drawn_for = self.size
            self.redraw()
            self.reveal()

    def line_at(self, y: int, size: Size, top: int) -> Line:
        if not self.row_keys:
            return Line(Content.styled(self.placeholder, MUTED)) if y == 0 else BLANK_LINE
        if y == 0 and self._heading:
            return Line(self._heading(size.width))
        index, part = divmod(top + y - self._header, self.row_height)
        if index >= len(self.row_keys):
            return BLANK_LINE
        item, drawn = self.items[key := self.row_keys[index]], self._drawn.get(key)
        if drawn is None or drawn[0] is not item:
            if len(self._drawn) > 200:
                self._drawn.clear()
            drawn = self._drawn[key] = item, self._draw(item, size.width)
        text = drawn[1][part]
        if index != self.index or not self.shows_cursor:
            return Line(text)
        if self.leads:
            return Line(text, _CURSOR, "rows--cursor")
        return Line(text, BLANK_LINE.gutter if part else _RESTING, "rows--resting")

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y >= self._header:
            index = (self.top + offset.y - self._header) // self.row_height
            if index < len(self.row_keys):
                self.move(index - self.index)
