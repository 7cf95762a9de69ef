"""A scrolling widget whose cost follows the viewport, and which repaints only lines that differ."""

from typing import NamedTuple

from rich.segment import Segment
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from xreview_tui.ui.text import ACCENT, MUTED, UNTINTED
from xreview_tui.ui.textual_internals import parse_style, update_scrollbars

CURSOR, RESTING = Content.styled("▌", ACCENT), Content.styled("▸", MUTED)
_NOTHING, _SPACE = Content(), Content(" ")


class Line(NamedTuple):
    text: Content = _NOTHING
    gutter: Content = _SPACE
    component: str = ""  # the component class that it is drawn in

    def looks_like(self, other: "Line | None") -> bool:
        if other is None or self.gutter is not other.gutter or self.component != other.component:
            return False
        return self.text is other.text or self.text.is_same(other.text)


BLANK_LINE = Line()


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._strips: LRUCache[object, Strip] = LRUCache(200)
        self._parsed: dict[str | Style, Style] = {}
        self._on_screen: dict[int, Line] = {}
        self._frame = Size(0, 0), 0

    def line_at(self, y: int, size: Size, top: int) -> Line:
        """Returns one line of the viewport. `size` is without the gutter and the scrollbar."""
        raise NotImplementedError

    @property
    def text_size(self) -> Size:
        """The room for text. The scrollbar's column stays free, so text never reflows for it."""
        width, height = self.size
        return Size(max(1, width - 2), height)

    @property
    def top(self) -> int:
        return round(self.scroll_y)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()
        self._parsed.clear()

    def _parse(self, style: str | Style) -> Style:
        if style not in self._parsed:
            is_plain = isinstance(style, str) and self.app.current_theme.ansi
            wanted = UNTINTED.get(str(style), style) if is_plain else style
            self._parsed[style] = parse_style(self, wanted)
        return self._parsed[style]

    def render_lines(self, crop: Region) -> list[Strip]:
        self._frame = self.text_size, self.top  # Too slow to ask for at every line.
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        size, top = self._frame
        text, gutter, component = self._on_screen[y] = self.line_at(y, size, top)
        key = text.plain, tuple(text.spans), gutter.plain, component, size.width
        if (strip := self._strips.get(key)) is None:
            base = self.get_visual_style(component) if component else self.visual_style
            parts = (gutter + text).render(base, "", self._parse)
            strip = Strip([Segment(part, style.rich_style) for part, style in parts])
            strip = self._strips[key] = strip.adjust_cell_length(size.width + 2, base.rich_style)
        return strip

    def repaint(self) -> None:
        size, top = self.text_size, self.top
        lines = ((y, self.line_at(y, size, top)) for y in range(size.height))
        changed = [y for y, line in lines if not line.looks_like(self._on_screen.get(y))]
        if changed:
            self.refresh(*(Region(0, y, size.width + 2, 1) for y in changed))

    def on_resize(self) -> None:
        update_scrollbars(self)  # Textual leaves a scrollbar that is not needed.

    def set_length(self, lines: int) -> None:
        if lines != self.virtual_size.height:
            # Assigning it would lay the whole screen out again, for every line that is added.
            self.set_reactive(ScrollView.virtual_size, Size(0, lines))
            update_scrollbars(self)

    def scroll_to_line(self, top: int) -> None:
        top = max(0, min(top, self.virtual_size.height - self.size.height))
        if top != self.top:
            # Set directly: `scroll_to` waits for the layout that gives the widget its scrollbar.
            self.scroll_target_y = self.scroll_y = top
