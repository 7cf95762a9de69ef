"""Shows a page. Showing a newer version of the same page keeps the reader's place."""

from textual.content import Content
from textual.geometry import Size

from xreview_tui.ui.render.blocks import BLANK, Block, Page
from xreview_tui.ui.text import WARN
from xreview_tui.ui.widgets.lines import BLANK_LINE, Line, LineView

_MIN_BODY_LINES = 3
_PAUSED = Content.styled(" ↓ paused: scroll to the end to follow ", f"reverse {WARN}")


class PageView(LineView):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._about: object = None
        self._page = Page([])
        self._pinned: list[Content] = []
        self._lines: list[Content] = []
        self._owners: list[Block] = []
        self._following = False

    def show(self, about: object, page: Page) -> None:
        """Shows a page. With the same `about` as before, the scroll position stays."""
        is_same = about == self._about
        if is_same and page is self._page:
            return
        was_at_end = is_same and 0 < self.top >= self._last_top
        self._about, self._page = about, page
        self._following = page.follows and (self._following or not is_same)
        self._lay_out(keep_place=is_same)
        if was_at_end:  # A reply comes below what was written.
            self.scroll_to_line(self._last_top)

    def move(self, lines: int) -> None:
        self.scroll_to_line(self.top + lines)

    @property
    def page_rows(self) -> int:
        return max(1, self.size.height - len(self._pinned) - 1)

    def on_resize(self) -> None:
        self._lay_out(keep_place=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._following = self._page.follows and self.top >= self._last_top

    @property
    def _last_top(self) -> int:
        return len(self._pinned) + len(self._lines) - self.size.height

    def _lay_out(self, keep_place: bool) -> None:
        if not self.size:
            return
        width, top, following = self.text_size.width, self.top if keep_place else 0, self._following
        at_top = self._owners[top] if 0 < top < len(self._owners) else BLANK
        into = top - self._owners.index(at_top) if at_top is not BLANK else 0
        room = max(1, self.size.height - _MIN_BODY_LINES)
        pinned = [text for block in self._page.pinned for text in block.lines(width)]
        self._pinned = pinned[:room]
        self._lines, self._owners = [], []
        for block in self._page.body:
            lines = block.lines(width)
            self._lines += lines
            self._owners += [block] * len(lines)
        if at_top is not BLANK and at_top in self._owners:
            top = self._owners.index(at_top) + into
        self.set_length(len(self._pinned) + len(self._lines))
        self.scroll_to_line(self._last_top if following else top)
        self._following = following
        self.repaint()

    def line_at(self, y: int, size: Size, top: int) -> Line:
        if y < len(self._pinned):
            return Line(self._pinned[y])
        index = top + y - len(self._pinned)
        is_behind = self._page.follows and not self._following and index + 1 < len(self._lines)
        if is_behind and y == size.height - 1:
            return Line(_PAUSED)
        return Line(self._lines[index]) if index < len(self._lines) else BLANK_LINE
