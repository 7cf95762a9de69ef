"""The new-review form. It shows what would be sent before anything is spent."""

from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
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
from xreview_tui.ui.room.drafts import BRIEF, CHECK_SEPARATOR, SUBJECTS, StartDraft, start_options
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
_STYLES = ("plain", "split", "cold", "same family", "prove", "refine")
_SETTLE_SEC = 0.25
_ADVICE = {"author_unknown": "Choose the author above: no reviewer of that family is used."}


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
        self._floor_field = field("Down to", self._floor)
        self._boxes = {name: text_box(_TEXTS[name][1], getattr(draft, name)) for name in _TEXTS}
        self._fields = {name: field(_TEXTS[name][0], box) for name, box in self._boxes.items()}
        self._preview = Static()
        self._shown: tuple[object, bool] | None = None  # what is previewed, and whether it can run
        self._is_reading = self._needs_author = False
        self._timer: Timer | None = None

    def body(self) -> ComposeResult:
        yield field("Subject", self._subject)
        fields = self._fields
        yield from (fields["target"], field("Author", self._author), fields["reviewers"])
        yield HorizontalGroup(fields["model"], fields["effort"], classes="pair")
        yield from (field("Kind", self._style), self._floor_field)
        yield from (fields[name] for name in (*BRIEF, *_FOR_A_GATE))
        yield HorizontalGroup(fields["question"], fields["review_id"], classes="pair")
        yield Scroller(self._preview)

    def on_mount(self) -> None:
        self.on_choice_changed()

    def on_choice_changed(self) -> None:
        self._boxes["target"].placeholder = hint = SUBJECTS[self._subject.value]
        self._fields["target"].display = bool(hint)
        self._floor_field.display = self._style.value == "refine"
        for name in _FOR_A_GATE:
            self._fields[name].display = self._subject.value == "task gate"
        self._look()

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
        if isinstance(found, Preview):
            self._preview.update(Content("\n").join(preview_lines(found)))
        else:
            self._refused(found)
        self._look()

    def _refused(self, refusal: XreviewError) -> None:
        advice = _ADVICE.get(refusal.code, refusal.hint)
        if refusal.details.get("same_family_available"):
            advice += " With one subscription, set Kind to same family for an advisory review."
        style = WARN if refusal.code in _ADVICE else BAD
        self._preview.update(prose(refusal.message, style) + prose(f"\n{advice}"))

    def action_submit(self) -> None:
        if draft := self._look():
            self.answer(draft)
        elif self._shown and self._needs_author:
            self.set_focus(self._author)
