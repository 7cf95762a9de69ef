"""The one-key menu of marks. It lies over the foot of the screen, so the finding stays in view."""

from dataclasses import dataclass
from itertools import zip_longest

from textual.binding import Binding
from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.widget import Widget

from xreview_tui.core.marks import MARKS
from xreview_tui.ui.text import ACCENT, MUTED, fit, line

_KEYS = {
    "agree": ("a", "it is real"),
    "partial": ("p", "it is partly real"),
    "disagree": ("d", "you doubt it"),
    "resolved": ("r", "it is fixed"),
    "refuted": ("f", "shown to be wrong"),
    "out_of_scope": ("o", "not this task's"),
    "withdrawn": ("w", "taken back"),
    "debt": ("t", "tracked, for later"),
    "accepted_risk": ("k", "you will live with it"),
    "mitigated": ("m", "the harm is limited"),
    "escalated": ("e", "for someone else"),
}
_LEADING = {"resolved": "fixed", "refuted": "wrong", "debt": "later"}
_KINDS = {"stance": "stays open", "settled": "settled", "transferred": "transferred"}
_OTHERS = [[m for m in MARKS if MARKS[m].kind == kind and m not in _LEADING] for kind in _KINDS]
# The marks of each line of the menu. The second line has the headings of the others.
_ROWS = [tuple(_LEADING), (), *zip_longest(*_OTHERS)]
_WIDEST_COLUMN = 44


def _option(mark: str | None, width: int) -> Content:
    if mark is None:
        return fit(Content(), width)
    (key, meaning), asks = _KEYS[mark], "…" if MARKS[mark].needs else ""
    if mark in _LEADING:
        name = fit(line(_LEADING[mark] + asks, "bold"), 7)
        text = Content.assemble((f" {key} ", f"bold reverse {ACCENT}"), " ", name, (mark, MUTED))
    else:
        about = fit(Content(mark + asks), 15) + (meaning if width >= 40 else "")
        text = Content.assemble((f" {key} ", ACCENT), " ", about.stylize(MUTED))
    return fit(text, width)


class MarkMenu(Widget, can_focus=True):
    """The menu of marks.

    Its keys run the screen's action: a message would arrive after the next key typed.
    """

    BINDINGS = [
        Binding("escape,ctrl+c", "screen.choose_mark", priority=True),
        *(
            Binding(key, f"screen.choose_mark({mark!r})", priority=True)
            for mark, (key, _) in _KEYS.items()
        ),
    ]
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        mark: str

    @property
    def _column_width(self) -> int:
        return max(1, min(self.size.width // len(_KINDS), _WIDEST_COLUMN))

    def render(self) -> Content:
        width = self._column_width
        rows = [[_option(mark, width) for mark in row] for row in _ROWS]
        rows[1] = [line(f"─ {kind} ".ljust(width, "─"), MUTED) for kind in _KINDS.values()]
        return Content("\n").join(Content("").join(row) for row in rows)

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(_ROWS):
            marks = _ROWS[offset.y][offset.x // self._column_width :]
            if marks and marks[0]:
                self.post_message(self.Clicked(marks[0]))
