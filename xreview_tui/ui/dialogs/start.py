"""The new-review form. It shows what would be sent before anything is spent."""

import shlex
from functools import partial

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Request
from xreview_tui.core.text import counted, short_list, size_text
from xreview_tui.ui.dialogs.basic import Scroller
from xreview_tui.ui.dialogs.form import Form, field, text_box
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.render.blocks import labelled
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, line, prose
from xreview_tui.ui.widgets.choice import Choice
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.reviews import start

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
_STYLES = ("plain", "split", "cold", "same family")
_WIDTH = 69  # what the narrowest dialog has room for
_SETTLE_SEC = 0.25
_ADVICE = {"author_unknown": "Choose the author above: no reviewer of that family is used."}


def preview_lines(preview: start.Preview) -> list[Content]:
    def fact(label: str, *parts: Content | str | None) -> Content:
        return Content("\n").join(labelled(label, dotted(*parts), width=10).lines(_WIDTH))

    withheld = short_list([f"{item.path} ({item.reason})" for item in preview.withheld], 20)
    changed = [change["path"] for change in preview.changes]
    fallbacks = f"then {', '.join(preview.fallbacks)}" if preview.fallbacks else None
    weight = line("counts for completion", GOOD) if preview.counts_for_completion else preview.mode
    size = f"{counted(preview.files, 'file')}, {size_text(preview.bytes)}"
    return [
        fact("Sends", line(preview.subject, "bold"), weight),
        fact("To", line(preview.reviewer, "bold"), preview.why, fallbacks),
        *([fact("Members", short_list(preview.members))] if len(preview.members) > 1 else []),
        fact("Snapshot", size, f"a prompt of {preview.prompt_chars:,} characters"),
        fact("Changed", f"{len(changed)}: {short_list(changed, 6)}" if changed else "nothing"),
        fact("Withheld", line(withheld, WARN, 2000) if withheld else "nothing"),
        *(line(notice, WARN, 1000) for notice in preview.notices),
    ]


def proposal_lines(ctx: Context, name: str) -> list[Content]:
    """What approving would send, and every command of the agent's that it would run."""
    review = get_review(ctx, name)
    request = replace(review.request, review_id=None, authors=review.authors)
    runs = [prose(f"Runs      $ {command}", ACCENT, 10**6) for command in request.checks]
    if request.trust_checks:
        runs.append(line("It runs the project's checks, whether or not you trust them.", WARN))
    return [*preview_lines(start.preview(ctx, request)), *runs]


def _subject_of(request: Request) -> tuple[str, str]:
    given = {
        "task gate": " " if request.mode == "gate" else None,
        "branch": request.base,
        "staged": " " if request.staged else None,
        "commit": request.commit,
        "paths": shlex.join(request.paths),
        "plan": request.plan,
    }
    return next(((name, text.strip()) for name, text in given.items() if text), ("uncommitted", ""))


class StartForm(Form[Request]):
    DEFAULT_CSS = """
    StartForm Scroller { height: 9; margin-top: 1; }
    """
    AUTO_FOCUS = "Choice"
    HINT = "↑↓ field · ←→ choose · enter start · esc cancel"

    def __init__(self, earlier: Request | None, gate: bool) -> None:
        super().__init__("New review")
        earlier = earlier or Request()
        subject, target = ("task gate", "") if gate else _subject_of(earlier)
        author = next(iter(earlier.authors), None)
        flags = (True, earlier.parts, earlier.cold, earlier.allow_same_family)
        style = [name for name, is_on in zip(_STYLES, flags, strict=True) if is_on][-1]
        self._subject, self._target = Choice(*_SUBJECTS, value=subject), text_box("", target)
        self._author = Choice("as set", "claude", "codex", "kimi", "gemini", "human", value=author)
        self._reviewers = text_box(
            "the first that is ready; name one, or several for a panel", " ".join(earlier.reviewers)
        )
        self._style = Choice(*_STYLES, value=style)
        self._question = text_box("anything to look at hardest (optional)", earlier.question)
        self._review_id = text_box("(optional)", earlier.review_id)
        self._target_field = field("Which", self._target)
        self._preview = Static()
        self._shown: tuple[Request, bool] | None = None  # what is previewed, and whether it can run
        self._is_reading = self._needs_author = False
        self._timer: Timer | None = None

    def body(self) -> ComposeResult:
        yield field("Subject", self._subject)
        yield self._target_field
        yield field("Author", self._author)
        yield field("Reviewer", self._reviewers)
        yield field("Kind", self._style)
        yield field("Question", self._question)
        yield field("Name", self._review_id)
        yield Scroller(self._preview)

    def on_mount(self) -> None:
        self.on_choice_changed()

    def on_choice_changed(self) -> None:
        self._target.placeholder = _SUBJECTS[self._subject.value]
        self._target_field.display = bool(self._target.placeholder)
        self._look()

    def on_input_changed(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_SETTLE_SEC, self._look)

    def _request(self) -> Request:
        subject, target, style = self._subject.value, self._target.value.strip(), self._style.value
        if _SUBJECTS[subject] and not target:
            raise XreviewError("bad_arguments", "Say which:", f"{_SUBJECTS[subject]}.")
        try:
            paths = tuple(shlex.split(target)) if subject == "paths" else ()
        except ValueError as error:
            raise XreviewError(
                "bad_arguments", f"{error}.", "Quote a path that has spaces."
            ) from error
        return Request(
            mode="gate" if subject == "task gate" else "advisory",
            paths=paths,
            base=target if subject == "branch" else None,
            staged=subject == "staged",
            commit=target if subject == "commit" else None,
            plan=target if subject == "plan" else None,
            authors=() if self._author.value == "as set" else (self._author.value,),
            reviewers=tuple(self._reviewers.value.replace(",", " ").split()),
            parts=("auto",) if style == "split" else (),
            cold=style == "cold",
            allow_same_family=style == "same family",
            question=self._question.value.strip() or None,
            review_id=self._review_id.value.strip() or None,
        )

    def _look(self) -> Request | None:
        """Previews the form as it stands. Gives the request once that is shown and can run."""
        try:
            request = self._request()
        except XreviewError as refusal:
            self._shown = None
            self._preview.update(line(str(refusal), WARN))
            return None
        # The question changes nothing that is listed, so typing it does not read the project again.
        bare = replace(request, question=None)
        if self._shown and self._shown[0] == bare:
            return request if self._shown[1] else None
        if not self._is_reading:
            self._is_reading, self._shown = True, None
            self._say("Reading the project…")
            observer = ProgressObserver(
                lambda text: self.call_later(self._say, text), lambda _: None
            )
            arrived = partial(self._arrived, bare)
            self.room.work(
                "", partial(start.preview, self.room.ctx, bare, observer), arrived, arrived
            )
        return None

    def _say(self, text: str) -> None:
        if self._is_reading:
            self._preview.update(line(text, MUTED))

    def _arrived(self, request: Request, found: start.Preview | XreviewError) -> None:
        self._is_reading, self._shown = False, (request, isinstance(found, start.Preview))
        self._needs_author = isinstance(found, XreviewError) and found.code == "author_unknown"
        if not self.is_attached:
            return
        if isinstance(found, start.Preview):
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
        if request := self._look():
            self.answer(request)
        elif self._shown and self._needs_author:
            self.set_focus(self._author)
