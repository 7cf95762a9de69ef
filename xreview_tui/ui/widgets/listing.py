"""A list in columns, which give way on a narrow screen. It keeps its own cursor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual.content import Content
from textual.events import Click, Focus
from textual.message import Message

from xreview_tui.ui.cursor import Cursor
from xreview_tui.ui.text import MUTED, fit, line
from xreview_tui.ui.widgets.rows import RowList

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Column(Generic[Item]):
    title: str
    cell: Callable[[Item], Content]
    width: int = 0  # 0 takes what is left
    right: bool = False
    needs: int = 0  # it is left out of a narrower list


class Listing(RowList[Item]):
    class Moved(Message):
        """Says that the item under the cursor may be another, or may have changed."""

    class Chosen(Message):
        """Says that a row was double-clicked."""

    def __init__(
        self, title: str, columns: Sequence[Column[Item]], name: Callable[[Item], str]
    ) -> None:
        super().__init__(title.lower(), has_heading=bool(columns[0].title))
        self._columns, self._name_of = columns, name
        self.border_title, self.placeholder = line(title), "Looking…"

    @property
    def all(self) -> list[Item]:
        return list(self.cursor.items.values())

    @property
    def current(self) -> Item | None:
        return self.cursor.current

    def fill(self, items: list[Item], placeholder: str = "") -> None:
        self.placeholder = placeholder
        self._moved_to(self.cursor.refilled({self._name_of(item): item for item in items}))

    def move(self, rows: int) -> None:
        self._moved_to(self.cursor.moved(rows))

    def go_to(self, key: str) -> None:
        self._moved_to(self.cursor.at(key))

    def on_row_list_clicked(self, message: RowList.Clicked) -> None:
        self.go_to(message.key)

    def _moved_to(self, cursor: Cursor[Item]) -> None:
        self.show_cursor(cursor)
        self.post_message(self.Moved())

    def _row(self, cell: Callable[[Column[Item]], Content], width: int) -> Content:
        columns = [column for column in self._columns if column.needs <= width]
        spare = max(width + 1 - sum(column.width + 2 for column in columns), 4)
        cells = (fit(cell(column), column.width or spare, column.right) for column in columns)
        return Content("  ").join(cells).pad_left(1)

    def heading(self, width: int) -> Content:
        return self._row(lambda column: line(column.title, MUTED), width)

    def draw(self, item: Item, width: int) -> list[Content]:
        return [self._row(lambda column: column.cell(item), width)]

    def on_focus(self, _: Focus) -> None:
        self.leads = True
        self.repaint()

    def on_blur(self) -> None:
        self.leads = False
        self.repaint()

    def on_click(self, event: Click) -> None:
        if event.chain == 2:
            self.post_message(self.Chosen())
