"""The keys that spend a reviewer's time: start, approve and recheck."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TypeVar

from textual.content import Content

from xreview_tui.api import Observer, XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.settings import Check
from xreview_tui.core.views import ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.room.drafts import StartDraft, filled_from
from xreview_tui.ui.text import ACCENT, MUTED, prose

T = TypeVar("T")


def confirm(room: RoomApp, question: str, details: str) -> bool:
    """For a job's thread, which waits for the answer. Nothing of `details` is cut."""
    from xreview_tui.ui.dialogs import Confirm

    answer: Future[bool] = Future()
    text = f"{question}\n\n{details}".strip()
    body = prose(text, limit=len(text))

    def ask() -> None:
        room.push_screen(Confirm("Go on?", body), lambda said: answer.set_result(bool(said)))

    room.call_later(ask)
    return room.jobs.wait_for(answer)


def begin(
    room: RoomApp,
    doing: str,
    turn: Callable[[Observer], T],
    then: Callable[[T], object] | None = None,
    failed: Callable[[], object] | None = None,
    remedies: Mapping[str, Callable[[XreviewError], None]] | None = None,
) -> None:
    """Shows its progress, and deals with a gate that is denied. `remedies` go by error code."""
    state, token = room.state, object()

    def show(text: str) -> None:
        if token in state.under_way:
            state.under_way[token] = f"{doing}: {text}"
            state.changed()

    def ended(outcome: T | XreviewError) -> None:
        del state.under_way[token]
        state.changed()
        if isinstance(outcome, XreviewError):
            if failed:
                failed()
            if remedies and outcome.code in remedies:
                remedies[outcome.code](outcome)
            else:
                _refused(room, outcome, partial(begin, room, doing, turn, then, failed, remedies))
        elif then:
            then(outcome)

    observer = ProgressObserver(
        lambda text: room.call_later(show, text),
        lambda text: room.call_later(room.say, text, "information", False),
        partial(confirm, room),
    )
    state.under_way[token] = f"{doing}…"
    state.changed()
    room.work(doing, lambda: turn(observer), ended, ended)


def _refused(room: RoomApp, refusal: XreviewError, again: Callable[[], None]) -> None:
    from xreview_tui.ui.dialogs import Reader

    if refusal.code == "checks_untrusted":
        room.work("", room.project.checks_to_trust, partial(_offer_trust, room, again))
    elif isinstance(refusal, GateDenied):
        output = ["\n".join(check.output.rstrip().split("\n")[-200:]) for check in refusal.failed]
        room.say("\n".join([str(refusal), *output]), "error", toast=False)
        body: list[str | Content] = [str(refusal), "", *(prose(text, MUTED) for text in output)]
        room.push_screen(Reader("A check failed", body, danger=True))
    elif refusal.code == "escalated":
        room.say(f"{refusal.message} Press {room.key_for('escalation')} to decide.", "error")
    else:
        room.say(str(refusal), "error")


def _offer_trust(room: RoomApp, again: Callable[[], None], checks: tuple[Check, ...]) -> None:
    from xreview_tui.ui.dialogs import Confirm

    commands = [prose(f"  $ {check.command}", ACCENT, limit=10**6) for check in checks]
    about = (
        "The project's .xreview.toml names these commands. A gate runs them in the real "
        "project, as you. No round was used."
        if checks
        else "The project's .xreview.toml no longer names the checks that the task began with."
    )

    def agreed(_: bool) -> None:
        room.work("trusting the checks", partial(room.project.trust, checks), lambda _: again())

    room.ask(Confirm("Trust these checks?", [about, "", *commands], "Trust and run"), agreed)


def new(room: RoomApp, gate: bool = False, refine: bool = False) -> None:
    from xreview_tui.ui.dialogs.start import StartForm, start_options

    state, project = room.state, room.project

    def submitted(draft: StartDraft) -> None:
        def started(view: ReviewView) -> None:
            state.start_draft = None
            if state.moves == moves:  # Otherwise the operator has turned to something else.
                state.return_to(view.review_id)

        state.start_draft, moves = draft, state.moves
        options = start_options(draft)
        start = partial(project.start, detach=True, **options)
        if draft.style == "refine":
            del options["mode"], options["prove"]  # It implies both.
            start = partial(project.refine, detach=True, min_severity=draft.floor, **options)
        begin(room, "Starting a review", lambda observer: start(observer=observer), started)

    draft = state.start_draft or filled_from(state.board.last_request)
    draft = replace(draft, style="refine") if refine else draft
    room.ask(StartForm(replace(draft, subject="task gate") if gate else draft), submitted)


def approve(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm
    from xreview_tui.ui.dialogs.start import proposal_lines

    project, name = room.project, room.state.review_id
    launch, handle = partial(project.approve, name, detach=True), room.state.board.handle(name)

    def show(lines: list[Content]) -> None:
        room.ask(
            Confirm(f"Approve {handle}?", lines, "Approve", danger=False),
            lambda _: begin(room, f"Starting {handle}", lambda observer: launch(observer=observer)),
        )

    room.work("", lambda: proposal_lines(*project.control_room.proposal(name)), show)


def recheck(room: RoomApp, name: str = "") -> None:
    from xreview_tui.ui.dialogs import Prompt

    name = name or room.state.review_id
    handle = room.state.board.handle(name)

    def submitted(question: str) -> None:
        again = partial(room.project.recheck, name, question=question or None, detach=True)
        begin(room, f"Rechecking {handle}", lambda observer: again(observer=observer))

    about = "The reviewer gets a new snapshot, and is asked about the fixes and regressions."
    hint = "anything to tell it (optional)"
    room.ask(Prompt(f"Recheck {handle}?", about, placeholder=hint, required=False), submitted)


def challenge(room: RoomApp) -> None:
    if finding := room.state.finding:
        ask = partial(room.project.challenge, finding.review_id, finding.id, detach=True)
        begin(room, f"Challenging {finding.id}", lambda observer: ask(observer=observer))
