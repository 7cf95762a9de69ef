"""The new-review form. It shows what would be sent before anything is spent."""

from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import HUMAN
from xreview_tui.core.findings import SEVERITIES
from xreview_tui.core.results import Preview
from xreview_tui.ui.dialogs.basic import Scroller
from xreview_tui.ui.dialogs.form import Form, field, text_box, typed
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.render.preview import preview_lines
from xreview_tui.ui.room.drafts import CHECK_SEPARATOR, SUBJECTS, StartDraft, start_options
from xreview_tui.ui.text import BAD, MUTED, WARN, line, prose
from xreview_tui.ui.widgets.choice import Choice

# Each text field's label, and what it is for.
_TEXTS = {
    "target": ("Which", ""),
    "reviewers": ("Reviewer", "the first that is ready; name one, or several for a panel"),
    "model": ("Model", "the reviewer's own"),
    "effort": ("Effort", "its own"),
    "task": ("Task", "what was asked for; it also names the review"),
    "goal": ("Goal", "what it should achieve"),
    "requirements": ("Requires", "what must be true"),
    "constraints": ("Limits", "what must not change"),
    "checks": ("Checks", f"commands that must pass, with{CHECK_SEPARATOR}between them"),
    "claims": ("Claims", "the author's account of what was done"),
    "evidence": ("Evidence", "files, such as a log of what was run"),
    "question": ("Question", "anything to look at hardest"),
    "review_id": ("Name", "made from the title"),
}
_FOR_A_GATE = ("checks", "claims", "evidence")
_FIRST = ("subject", "target", "task", "reviewers")  # The other fields begin folded away.
_STYLES = ("plain", "split", "cold", "same family", "prove", "refine")
_SETTLE_SEC = 0.25
_ADVICE = {"author_unknown": "Choose the author above: no reviewer of that family is used."}


class More(Static, can_focus=True):
    """The form's last line, which stands for the fields that are folded away."""

    BINDINGS = [Binding("enter,right,space", "screen.unfold")]
    ALLOW_SELECT = False

    async def on_click(self) -> None:
        await self.run_action("screen.unfold")


class StartForm(Form[StartDraft]):
    AUTO_FOCUS = "Choice"
    HINT = "↑↓ field · ←→ choose · enter start · esc cancel"

    def __init__(self, draft: StartDraft) -> None:
        super().__init__("New review")
        self._given = draft
        self._subject = Choice(*SUBJECTS, value=draft.subject)
        authors = dict.fromkeys(("as set", *AGENT_FAMILIES, HUMAN, draft.author))
        self._author = Choice(*authors, value=draft.author)
        self._style = Choice(*_STYLES, value=draft.style)
        self._floor = Choice(*SEVERITIES, value=draft.floor)
        self._boxes = {name: text_box(_TEXTS[name][1], getattr(draft, name)) for name in _TEXTS}
        texts = {name: field(_TEXTS[name][0], box) for name, box in self._boxes.items()}
        self._fields = {
            "subject": field("Subject", self._subject),
            **{name: texts[name] for name in _FIRST[1:]},
            "author": field("Author", self._author),
            "style": field("Kind", self._style),
            "floor": field("Down to", self._floor),
            **texts,
        }
        # A field that has a value is never folded, since it is sent, and a check is run.
        empty = StartDraft()
        unset = {name for name in self._fields if getattr(draft, name) == getattr(empty, name)}
        self._folded = unset - {*_FIRST, "floor"}
        self._more = field("More", More(line("▸ author, model, kind of review, brief", MUTED)))
        self._preview = Static()
        self._shown: tuple[object, bool] | None = None  # what is previewed, and whether it can run
        self._is_reading = self._needs_author = False
        self._timer: Timer | None = None

    def body(self) -> ComposeResult:
        yield Scroller(*self._fields.values(), self._more, id="fields")
        yield Scroller(self._preview, id="preview")

    def on_mount(self) -> None:
        self.on_choice_changed()

    def on_choice_changed(self) -> None:
        self._boxes["target"].placeholder = SUBJECTS[self._subject.value]
        self._show_fields()
        self._look()

    def _show_fields(self) -> None:
        subject = self._subject.value
        applies = {
            "target": bool(SUBJECTS[subject]),
            "floor": self._style.value == "refine",
            **dict.fromkeys(_FOR_A_GATE, subject == "task gate"),
        }
        for name, row in self._fields.items():
            row.display = applies.get(name, True) and name not in self._folded
        self._more.display = bool(self._folded)

    def action_unfold(self) -> None:
        self._folded.clear()
        self._show_fields()
        self.set_focus(self._author)

    def on_input_changed(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_SETTLE_SEC, self._look)

    def _look(self) -> StartDraft | None:
        """Previews the form as it stands. Returns its fields once that is shown and can run."""
        texts = {name: typed(box, getattr(self._given, name)) for name, box in self._boxes.items()}
        chosen = {"subject": self._subject, "author": self._author, "style": self._style}
        chosen["floor"] = self._floor
        draft = StartDraft(**texts, **{name: choice.value for name, choice in chosen.items()})
        try:
            # The question changes nothing that is listed, so typing it reads no file again.
            bare: dict[str, Any] = start_options(draft) | {"question": None}
        except XreviewError as refusal:
            self._shown = None
            self._preview.update(line(str(refusal), WARN))
            return None
        if self._shown and self._shown[0] == bare:
            return draft if self._shown[1] else None
        if not self._is_reading:
            self._is_reading, self._shown = True, None
            self._say("Reading the project…")
            observer = ProgressObserver(
                lambda text: self.call_later(self._say, text), lambda _: None
            )
            arrived = partial(self._arrived, bare)
            self.room.work(
                "", partial(self.room.project.preview, observer=observer, **bare), arrived, arrived
            )
        return None

    def _say(self, text: str) -> None:
        if self._is_reading:
            self._preview.update(line(text, MUTED))

    def _arrived(self, options: object, found: Preview | XreviewError) -> None:
        """Show the preview, or the refusal, that was computed for these options."""
        self._is_reading, self._shown = False, (options, isinstance(found, Preview))
        self._needs_author = isinstance(found, XreviewError) and found.code == "author_unknown"
        if not self.is_attached:
            return
        if self._needs_author:
            self._folded.discard("author")
            self._show_fields()
        if isinstance(found, Preview):
            self._preview.update(Content("\n").join(preview_lines(found)))
        else:
            self._refused(found)
        self._look()

    def _refused(self, refusal: XreviewError) -> None:
        advice = _ADVICE.get(refusal.code, refusal.hint)
        if refusal.details.get("same_family_available"):
            advice += " With one subscription, set Kind, under More, to same family."
        style = WARN if refusal.code in _ADVICE else BAD
        self._preview.update(prose(refusal.message, style) + prose(f"\n{advice}"))

    def action_submit(self) -> None:
        if draft := self._look():
            self.answer(draft)
        elif self._shown and self._needs_author:
            self.set_focus(self._author)
