"""A window on a log. Its cost follows the window, never the file or the line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from rich.cells import cell_len
from textual.content import Content
from textual.events import MouseScrollDown, MouseScrollUp
from textual.message import Message
from textual.widget import Widget

from xreview_tui.core.text import printable
from xreview_tui.ui.text import ACCENT, MUTED, WARN, line
from xreview_tui.workflow.watch.logfile import LogFile

_GUTTER = 2
_POLL_SEC = 0.2


@dataclass(frozen=True, slots=True)
class LogRow:
    start: int
    data: bytes
    begins_line: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.data)


def _shown(data: bytes) -> str:
    """Decodes a log's bytes for the screen, one character for each, so offsets stay true."""
    return printable(re.sub(r"[\t\r\n]", " ", data.decode("utf-8", "surrogateescape")))


@lru_cache(maxsize=64)
def _wrapped(data: bytes, width: int) -> list[bytes]:
    body = data.rstrip(b"\n").removesuffix(b"\r")
    if body.isascii():
        starts = list(range(0, len(body), width)) or [0]
    else:
        starts, offset, used = [0], 0, 0
        for character, seen in zip(
            body.decode("utf-8", "surrogateescape"), _shown(body), strict=True
        ):
            if used and used + cell_len(seen) > width:
                starts.append(offset)
                used = 0
            used += cell_len(seen)
            offset += len(character.encode("utf-8", "surrogateescape"))
    return [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True)]


class LogView(Widget, can_focus=True):
    """A scrolling view of a log file.

    `top` is the offset of the first row. While `following`, the end stays in view.
    """

    class Moved(Message):
        pass

    def __init__(self, file: LogFile) -> None:
        super().__init__()
        self.file, self.top, self.following = file, 0, True
        self.needle, self.rows = b"", list[LogRow]()
        self.match: int | None = None

    def on_mount(self) -> None:
        self.set_interval(_POLL_SEC, self.look)

    def on_resize(self) -> None:
        self.look()
        self.move(0)

    def look(self) -> None:
        before = (self.file.size, self.file.problem)
        if is_new := self.file.refresh():
            self.top, self.match, self.following = 0, None, True
        if is_new or before != (self.file.size, self.file.problem):
            self.move(0)

    def show_file(self, file: LogFile) -> None:
        self.file, self.top, self.match, self.following = file, 0, None, True
        self.on_resize()

    def _piece(self, offset: int) -> list[LogRow]:
        """Read the chunk of the log that contains `offset`, and return it as wrapped rows."""
        start, data = self.file.piece_at(offset)
        if start + len(data) <= offset:
            raise OSError("the file was cut short")
        rows, begins = list[LogRow](), self.file.read(start - 1, start) in (b"", b"\n")
        for part in _wrapped(data, max(self.size.width - _GUTTER, 2)):
            rows.append(LogRow(start, part, begins and not rows))
            start += len(part)
        return rows

    def _from(self, offset: int) -> Iterator[LogRow]:
        """Yields the log's rows downward, from the one that contains `offset`."""
        while offset < self.file.size:
            rows = self._piece(offset)
            yield from rows[bisect_right(rows, offset, key=lambda row: row.start) - 1 :]
            offset = rows[-1].end

    def _before(self, offset: int) -> Iterator[LogRow]:
        while offset > 0:
            rows = self._piece(offset - 1)
            yield from (row for row in reversed(rows) if row.start < offset)
            offset = rows[0].start

    def move(self, by: int) -> None:
        try:
            height = max(self.size.height, 1)
            last_page = list(islice(self._before(self.file.size), height))
            lowest = last_page[-1].start if last_page else 0
            passed = self._before(self.top) if by < 0 else self._from(self.top)
            for row in islice(passed, -by if by < 0 else by + 1):
                self.top = row.start
            if by:
                self.following = by > 0 and self.top >= lowest
            self.top = lowest if self.following else min(self.top, lowest)
            self.rows = list(islice(self._from(self.top), height))
        except OSError as error:  # It changed under the read. The next look starts again.
            self.rows, self.file.problem = [], str(error.strerror or error).lower()
        self.refresh()
        self.post_message(self.Moved())

    def go_to(self, offset: int | None) -> None:
        """Scrolls to an offset. None is the end, and follows it."""
        self.following, self.top = offset is None, offset or 0
        self.move(0)

    def show_match(self, offset: int) -> None:
        self.match = offset
        if self.rows and self.rows[0].start <= offset < self.rows[-1].end:
            self.go_to(self.top)
        else:
            self.go_to(offset)
            self.move(-(self.size.height // 3))

    def on_mouse_scroll_up(self, _: MouseScrollUp) -> None:
        self.move(-3)

    def on_mouse_scroll_down(self, _: MouseScrollDown) -> None:
        self.move(3)

    def _matches(self) -> list[int]:
        window = b"".join(row.data for row in self.rows).lower()
        found = re.finditer(re.escape(self.needle.lower()), window) if self.needle else ()
        return [self.rows[0].start + match.start() for match in found]

    def _drawn(self, row: LogRow, matches: list[int]) -> Content:
        text = Content(_shown(row.data).rstrip(" "))
        for at in (at - row.start for at in matches if row.start - len(self.needle) < at < row.end):
            low, high = (len(_shown(row.data[: max(n, 0)])) for n in (at, at + len(self.needle)))
            colour = WARN if at + row.start == self.match else ACCENT
            text = text.stylize(f"bold reverse {colour}", low, high)
        return Content.assemble(("▸ " if row.begins_line else "  ", MUTED), text)

    def render(self) -> Content:
        if self.file.problem:
            return line(f"Cannot show {self.file.path.name}: {self.file.problem}.", WARN)
        if not self.rows:
            return line("Nothing has been written yet.", MUTED)
        matches = self._matches()
        return Content("\n").join(self._drawn(row, matches) for row in self.rows)
