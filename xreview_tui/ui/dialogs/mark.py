"""The one-key menu of marks."""

from collections.abc import Callable
from itertools import groupby

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.style import Style
from textual.widgets import Static

from xreview_tui.core.marks import MARKS
from xreview_tui.core.text import counted
from xreview_tui.ui.dialogs.basic import Dialog, Prompt
from xreview_tui.ui.text import ACCENT, MUTED, dotted, fit, line
from xreview_tui.ui.wording.findings import severity_tag
from xreview_tui.workflow.views import FindingView

_KEYS = {
    "agree": ("a", "it is real"),
    "partial": ("p", "it is partly real"),
    "disagree": ("d", "it is wrong"),
    "resolved": ("r", "it is fixed"),
    "refuted": ("f", "it is wrong, and here is the evidence"),
    "out_of_scope": ("o", "it is not this task's"),
    "withdrawn": ("w", "whoever raised it took it back"),
    "debt": ("t", "it is tracked, to be fixed later"),
    "accepted_risk": ("k", "you will live with it"),
    "mitigated": ("m", "something else limits the harm"),
    "escalated": ("e", "someone else must decide"),
}
_KINDS = {"stance": "Stays open", "settled": "Settled", "transferred": "Yours to carry"}
_ASKS = {"note": "The evidence, or the reason", "ref": "The identifier under which it is tracked"}

Chosen = Callable[[list[FindingView], str, str | None, str | None], None]


def _option(mark: str) -> Content:
    (key, meaning), needs = _KEYS[mark], MARKS[mark].needs
    about = line(f"{meaning}{f' (+ {needs})' if needs else ''}", MUTED)
    text = Content.assemble("  ", (key, f"bold {ACCENT}"), "  ", fit(Content(mark), 15), about)
    return text.stylize(Style.from_meta({"@click": f"screen.choose({mark!r})"}))


class MarkMenu(Dialog[None]):
    """Calls back at once, so that the next key typed finds the cursor on the next finding."""

    BINDINGS = [
        Binding(key, f"choose({mark!r})", priority=True) for mark, (key, _) in _KEYS.items()
    ]

    def __init__(self, findings: list[FindingView], chosen: Chosen) -> None:
        self._what = findings[0].key if len(findings) == 1 else counted(len(findings), "finding")
        super().__init__(f"Mark {self._what}")
        self._findings, self._chosen = findings, chosen

    @property
    def _summary(self) -> Content:
        first, more = self._findings[0], len(self._findings) - 1
        title = dotted(
            line(first.title, "bold", 48 if more else 62), f"{more} more" if more else ""
        )
        return severity_tag(first.severity).pad_right(1) + title

    def body(self) -> ComposeResult:
        lines = [self._summary, Content()]
        for kind, marks in groupby(MARKS, lambda mark: MARKS[mark].kind):
            lines += [line(_KINDS[kind], "bold"), *map(_option, marks)]
        menu = Static(Content("\n").join(lines))
        menu.auto_links = False
        yield menu

    def action_choose(self, mark: str) -> None:
        app, needs = self.app, MARKS[mark].needs
        if app.screen is not self:
            return
        self.dismiss(None)
        if needs is None:
            self._chosen(self._findings, mark, None, None)
            return

        def given(text: str | None) -> None:
            if text:
                note, ref = (text, None) if needs == "note" else (None, text)
                self._chosen(self._findings, mark, note, ref)

        app.push_screen(Prompt(f"{self._what}: {mark}", self._summary, "", _ASKS[needs]), given)
