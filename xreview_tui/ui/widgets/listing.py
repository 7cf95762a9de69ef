"""A small table whose cursor stays with its item, and whose columns give way on a narrow screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual.content import Content
from textual.events import Click, MouseScrollDown, MouseScrollUp
from textual.message import Message
from textual.widget import Widget

from xreview_tui.ui.text import MUTED, fit, line

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Column(Generic[Item]):
    title: str
    cell: Callable[[Item], Content]
    width: int = 0  # 0 takes what is left
    right: bool = False
    needs: int = 0  # it is left out of a narrower table


class Listing(Widget, Generic[Item], can_focus=True):
    DEFAULT_CSS = """
    Listing { text-wrap: nowrap; text-overflow: clip; }
    Listing > .listing--cursor {
        background: $block-cursor-blurred-background;
        text-style: $block-cursor-blurred-text-style;
    }
    Listing:focus > .listing--cursor {
        background: $block-cursor-background; text-style: $block-cursor-text-style;
    }
    """
    COMPONENT_CLASSES = {"listing--cursor"}
    ALLOW_SELECT = False

    class Moved(Message):
        """The item under the cursor may be another, or may have changed."""

    class Chosen(Message):
        """A double click."""

    def __init__(
        self, title: str, columns: Sequence[Column[Item]], key: Callable[[Item], object]
    ) -> None:
        super().__init__(classes="pane")
        self.border_title = line(title)
        self._columns, self._key = columns, key
        self.items: list[Item] = []
        self._cursor, self._first, self._empty = 0, 0, line("Looking…", MUTED)

    @property
    def current(self) -> Item | None:
        return self.items[self._cursor] if self.items else None

    def show(self, items: list[Item], empty: Content, at: object = None) -> None:
        """`at` is the key to put the cursor on; by default the one that it is on."""
        at = self._key(self.current) if at is None and self.current is not None else at
        cursor = next((n for n, item in enumerate(items) if self._key(item) == at), self._cursor)
        self._first += cursor - self._cursor
        self.items, self._empty, self._cursor = items, empty, cursor
        self.move(0)

    def move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self.items) - 1), 0)
        height = max(self.size.height - 1, 1)
        first = min(self._first, self._cursor, len(self.items) - height)
        self._first = max(first, self._cursor - height + 1, 0)
        more = len(self.items) > height
        self.border_subtitle = line(f"{self._cursor + 1} of {len(self.items)}") if more else ""
        self.refresh()
        self.post_message(self.Moved())

    def on_resize(self) -> None:
        self.move(0)

    def on_click(self, event: Click) -> None:
        inside = event.get_content_offset(self)
        if inside and 0 < inside.y <= len(self.items) - self._first:
            self.move(self._first + inside.y - 1 - self._cursor)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def on_mouse_scroll_up(self, _: MouseScrollUp) -> None:
        self.move(-1)

    def on_mouse_scroll_down(self, _: MouseScrollDown) -> None:
        self.move(1)

    def render(self) -> Content:
        if not self.items:
            return Content("\n").join(self._empty.wrap(max(self.size.width, 1)))
        width = self.size.width
        columns = [column for column in self._columns if column.needs <= width]
        spare = max(width - sum(column.width + 2 for column in columns), 4)

        def row(lead: str, cells: list[Content]) -> Content:
            pairs = zip(cells, columns, strict=True)
            fitted = (fit(cell, column.width or spare, column.right) for cell, column in pairs)
            return Content(lead) + Content("  ").join(fitted)

        rows = [row("  ", [line(column.title, MUTED) for column in columns])]
        for number in range(self._first, min(self._first + self.size.height - 1, len(self.items))):
            cells = [column.cell(self.items[number]) for column in columns]
            if number == self._cursor:
                cursor = self.get_visual_style("listing--cursor", partial=True)
                rows.append(row("▸ ", cells).stylize_before(cursor))
            else:
                rows.append(row("  ", cells))
        return Content("\n").join(rows)
