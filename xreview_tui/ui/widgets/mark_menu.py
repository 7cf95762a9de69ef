"""The one-key menu of marks. It lies over the foot of the screen, so the finding stays in view."""

from dataclasses import dataclass
from itertools import groupby, zip_longest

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
    "disagree": ("d", "it is wrong"),
    "resolved": ("r", "it is fixed"),
    "refuted": ("f", "shown to be wrong"),
    "out_of_scope": ("o", "not this task's"),
    "withdrawn": ("w", "taken back"),
    "debt": ("t", "tracked, for later"),
    "accepted_risk": ("k", "you will live with it"),
    "mitigated": ("m", "the harm is limited"),
    "escalated": ("e", "for someone else"),
}
_KINDS = {"stance": "Stays open", "settled": "Settled", "transferred": "Transferred"}
_COLUMNS = {kind: list(marks) for kind, marks in groupby(MARKS, lambda mark: MARKS[mark].kind)}
_WIDEST_COLUMN = 44


def _option(mark: str | None, width: int) -> Content:
    if mark is None:
        return fit(Content(), width)
    key, meaning = _KEYS[mark]
    name = fit(Content(mark + ("…" if MARKS[mark].needs else "")), 15)
    about = (meaning if width >= 38 else "", MUTED)
    return fit(Content.assemble((key, f"bold {ACCENT}"), " ", name, about), width)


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
        return max(1, min(self.size.width // len(_COLUMNS), _WIDEST_COLUMN))

    def render(self) -> Content:
        width = self._column_width
        rows = [[fit(line(_KINDS[kind], "bold"), width) for kind in _COLUMNS]]
        rows += [[_option(mark, width) for mark in row] for row in zip_longest(*_COLUMNS.values())]
        return Content("\n").join(Content("").join(row) for row in rows)

    def on_click(self, event: Click) -> None:
        if offset := event.get_content_offset(self):
            columns = list(_COLUMNS.values())[offset.x // self._column_width :]
            if columns and 1 <= offset.y <= len(columns[0]):
                self.post_message(self.Clicked(columns[0][offset.y - 1]))
