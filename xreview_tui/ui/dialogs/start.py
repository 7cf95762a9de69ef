"""The new-review form. It shows what would be sent before anything is spent."""

import shlex
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import AGENT_FAMILIES, HUMAN
from xreview_tui.core.findings import SEVERITIES
from xreview_tui.core.logins import payments_text
from xreview_tui.core.results import Preview
from xreview_tui.core.reviews import Request
from xreview_tui.core.text import counted, short_list, size_text
from xreview_tui.ui.dialogs.basic import Scroller
from xreview_tui.ui.dialogs.form import Form, field, text_box, typed
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.render.blocks import labelled
from xreview_tui.ui.room.drafts import CHECK_SEPARATOR, StartDraft
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, line, prose
from xreview_tui.ui.widgets.choice import Choice

# Each subject, and what it needs to be told.
_SUBJECTS = {
    "uncommitted": "",
    "task gate": "",
    "branch": "the ref that it left, such as main",
    "staged": "",
    "commit": "a commit, such as HEAD",
    "paths": "files or folders, separated by spaces",
    "plan": "the plan's file",
}
# Each text field's label, and what it is for.
_TEXTS = {
    "target": ("Which", ""),
    "reviewers": ("Reviewer", "the first that is ready; name one, or several for a panel"),
    "model": ("Model", "the reviewer's own"),
    "effort": ("Effort", "its own"),
    "task": ("Task", "what was asked for; it also names the review"),
    "goal": ("Goal", "what it should achieve"),
    "requirements": ("Requires", "what must hold"),
    "constraints": ("Limits", "what must not change"),
    "checks": ("Checks", f"commands that must pass, with{CHECK_SEPARATOR}between them"),
    "claims": ("Claims", "the author's account of what was done"),
    "evidence": ("Evidence", "files, such as a log of what was run"),
    "question": ("Question", "anything to look at hardest"),
    "review_id": ("Name", "made from the title"),
}
_BRIEF = ("task", "goal", "requirements", "constraints")
_FOR_A_GATE = ("checks", "claims", "evidence")
_STYLES = ("plain", "split", "cold", "same family", "prove", "refine")
_WIDTH = 69  # what the narrowest dialog has room for
_SETTLE_SEC = 0.25
_ADVICE = {"author_unknown": "Choose the author above: no reviewer of that family is used."}


def preview_lines(preview: Preview) -> list[Content]:
    def fact(label: str, *parts: Content | str | None) -> Content:
        return Content("\n").join(labelled(label, dotted(*parts), width=10).lines(_WIDTH))

    withheld = short_list([*map(str, preview.withheld)], 20)
    changed = [change["path"] for change in preview.changes]
    fallbacks = f"then {', '.join(preview.fallbacks)}" if preview.fallbacks else None
    weight = line("counts for completion", GOOD) if preview.counts_for_completion else preview.mode
    size = f"{counted(preview.files, 'file')}, {size_text(preview.bytes)}"
    return [
        fact("Sends", line(preview.subject, "bold"), weight),
        fact("To", line(preview.reviewer, "bold"), preview.why, fallbacks),
        *([fact("Members", short_list(preview.members))] if len(preview.members) > 1 else []),
        fact("Paid", payments_text(preview.paid_by)),
        fact("Snapshot", size, f"a prompt of {preview.prompt_chars:,} characters"),
        fact("Changed", f"{len(changed)}: {short_list(changed, 6)}" if changed else "nothing"),
        fact("Withheld", line(withheld, WARN, 2000) if withheld else "nothing"),
        *(line(notice, WARN, 1000) for notice in preview.notices),
    ]


def proposal_lines(preview: Preview, request: Request) -> list[Content]:
    """What approving would send, and every command of the agent's that it would run."""
    runs = [prose(f"Runs      $ {command}", ACCENT, 10**6) for command in request.checks]
    if request.trust_checks:
        runs.append(line("It runs the project's checks, whether or not you trust them.", WARN))
    return [*preview_lines(preview), *runs]


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise XreviewError("bad_arguments", f"{error}.", "Quote a path that has spaces.") from error


def start_options(draft: StartDraft) -> dict[str, Any]:
    """The keywords of `Project.start`."""
    subject, target = draft.subject, draft.target.strip()
    if _SUBJECTS[subject] and not target:
        raise XreviewError("bad_arguments", "Say which:", f"{_SUBJECTS[subject]}.")
    if draft.style == "refine" and subject != "task gate":
        raise XreviewError("bad_arguments", "refine works on the whole task.", "Choose task gate.")
    paths = _words(target) if subject == "paths" else []
    about: dict[str, dict[str, Any]] = {
        "task gate": {"mode": "gate"},
        "branch": {"base": target},
        "staged": {"staged": True},
        "commit": {"commit": target},
        "paths": {"paths": paths},
        "plan": {"plan": target},
    }
    if subject == "task gate":
        checks = (check.strip() for check in draft.checks.split(CHECK_SEPARATOR.strip()))
        about[subject] |= {
            "check": list(filter(None, checks)),
            "claims": draft.claims or None,
            "evidence": _words(draft.evidence),
        }
    texts = {name: getattr(draft, name) or None for name in ("model", "effort", *_BRIEF)}
    return (
        about.get(subject, {})
        | texts
        | {
            "author": () if draft.author == "as set" else draft.author,
            "reviewer": draft.reviewers.replace(",", " ").split(),
            "parts": "auto" if draft.style == "split" else None,
            "prove": draft.style in ("prove", "refine"),
            "cold": draft.style == "cold",
            "allow_same_family": draft.style == "same family",
            "question": draft.question.strip() or None,
            "review_id": draft.review_id.strip() or None,
        }
    )


class StartForm(Form[StartDraft]):
    AUTO_FOCUS = "Choice"
    HINT = "↑↓ field · ←→ choose · enter start · esc cancel"

    def __init__(self, draft: StartDraft) -> None:
        super().__init__("New review")
        self._given = draft
        self._subject = Choice(*_SUBJECTS, value=draft.subject)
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
        yield from (fields[name] for name in (*_BRIEF, *_FOR_A_GATE))
        yield HorizontalGroup(fields["question"], fields["review_id"], classes="pair")
        yield Scroller(self._preview)

    def on_mount(self) -> None:
        self.on_choice_changed()

    def on_choice_changed(self) -> None:
        self._boxes["target"].placeholder = hint = _SUBJECTS[self._subject.value]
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
        """Previews the form as it stands. Gives its fields once that is shown and can run."""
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
