"""A scrolling widget whose cost follows the viewport, and which repaints only lines that differ."""

from rich.segment import Segment
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    DEFAULT_CSS = """
    LineView { overflow-x: hidden; overflow-y: auto; scrollbar-size-vertical: 1; }
    """
    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._strips: LRUCache[object, Strip] = LRUCache(500)
        self._parsed: dict[str | Style, Style] = {}
        self._on_screen: dict[int, Strip] = {}

    def line_at(self, y: int) -> tuple[Content, str]:
        """The content of a line of the viewport, and the component class that it is drawn in."""
        raise NotImplementedError

    @property
    def line_width(self) -> int:
        """The scrollbar's column is always left free, so that text never reflows when it shows."""
        return max(1, self.size.width - 1)

    @property
    def top(self) -> int:
        return round(self.scroll_y)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()
        self._parsed.clear()

    def _parse(self, style: str | Style) -> Style:
        if style not in self._parsed:
            self._parsed[style] = self._get_style(style)
        return self._parsed[style]

    def _strip_at(self, y: int) -> Strip:
        (content, component), width = self.line_at(y), self.size.width
        key = content.plain, tuple(content.spans), component, width
        if (strip := self._strips.get(key)) is None:
            base = self.get_visual_style(component) if component else self.visual_style
            parts = content.render(base, "", self._parse)
            segments = [Segment(text, style.rich_style) for text, style in parts]
            strip = self._strips[key] = Strip(segments).adjust_cell_length(width, base.rich_style)
        return strip

    def render_line(self, y: int) -> Strip:
        strip = self._on_screen[y] = self._strip_at(y)
        return strip

    def repaint(self) -> None:
        width, height = self.size
        for y in range(height):
            if self._strip_at(y) is not self._on_screen.get(y):
                self.refresh(Region(0, y, width, 1))

    def scroll_to_line(self, top: int) -> None:
        top = max(0, min(top, self.virtual_size.height - self.size.height))
        if top != self.top:
            # Set directly: `scroll_to` waits for the layout that gives the widget its scrollbar.
            self.scroll_target_y = self.scroll_y = top
