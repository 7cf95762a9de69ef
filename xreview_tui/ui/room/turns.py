"""The keys that spend a reviewer's time: start, approve, recheck, ask and debate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual.content import Content

from xreview_tui.api import Observer, XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.settings import Check
from xreview_tui.core.views import ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.room.drafts import About, Draft, StartDraft, settled
from xreview_tui.ui.text import ACCENT, MUTED, prose


def begin(
    room: RoomApp,
    doing: str,
    turn: Callable[[Observer], ReviewView],
    then: Callable[[ReviewView], object] | None = None,
    failed: Callable[[], object] | None = None,
) -> None:
    """Shows its progress, and deals with a gate that is denied."""
    state, token = room.state, object()

    def show(text: str) -> None:
        if token in state.under_way:
            state.under_way[token] = f"{doing}: {text}"
            state.changed()

    def ended(outcome: ReviewView | XreviewError) -> None:
        del state.under_way[token]
        state.changed()
        if isinstance(outcome, XreviewError):
            if failed:
                failed()
            _refused(room, outcome, partial(begin, room, doing, turn, then, failed))
        elif then:
            then(outcome)

    observer = ProgressObserver(
        lambda text: room.call_later(show, text),
        lambda text: room.call_later(room.say, text, "information", False),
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


def new(room: RoomApp, gate: bool = False) -> None:
    from xreview_tui.ui.dialogs.start import StartForm, start_options

    state, project = room.state, room.project

    def submitted(draft: StartDraft) -> None:
        def started(view: ReviewView) -> None:
            state.start_draft = StartDraft()
            if state.moves == moves:  # Otherwise the operator has turned to something else.
                state.return_to(view.review_id)

        state.start_draft, moves = draft, state.moves
        start = partial(project.start, detach=True, **start_options(draft))
        begin(room, "Starting a review", lambda observer: start(observer=observer), started)

    draft = replace(state.start_draft, subject="task gate") if gate else state.start_draft
    room.ask(StartForm(draft), submitted)


def approve(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm
    from xreview_tui.ui.dialogs.start import proposal_lines

    project, name = room.project, room.state.review_id
    launch = partial(project.approve, name, detach=True)

    def confirm(lines: list[Content]) -> None:
        room.ask(
            Confirm(f"Approve {name}?", lines, "Approve", danger=False),
            lambda _: begin(room, f"Starting {name}", lambda observer: launch(observer=observer)),
        )

    room.work("", lambda: proposal_lines(*project.control_room.proposal(name)), confirm)


def recheck(room: RoomApp, name: str = "") -> None:
    from xreview_tui.ui.dialogs import Prompt

    name = name or room.state.review_id

    def submitted(question: str) -> None:
        again = partial(room.project.recheck, name, question=question or None, detach=True)
        begin(room, f"Rechecking {name}", lambda observer: again(observer=observer))

    about = "The reviewer gets a new snapshot, and is asked about the fixes and regressions."
    hint = "anything to tell it (optional)"
    room.ask(Prompt(f"Recheck {name}?", about, placeholder=hint, required=False), submitted)


def write(room: RoomApp, debate: bool) -> None:
    """Opens the text box."""
    state, finding = room.state, room.state.finding
    about = state.review_id, finding.id if debate and finding else None
    if state.drafts.get(about, Draft("")).sending:
        room.say("The reviewer has not answered your last message yet.", "warning")
        return
    room.clear_notifications()  # They lie where the text box does.
    state.writing, state.tab = about, "Finding" if debate else "Conversation"


def put_away(room: RoomApp, text: str, send: bool) -> None:
    """Closes the text box. What was written is kept, whatever becomes of it."""
    state = room.state
    about, state.writing = state.writing, None
    if about and text:
        state.drafts[about] = Draft(text, sending=send)
        if send:
            _send(room, about, text)
    state.focus_on("findings" if state.findings_lead else "reviews")


def _send(room: RoomApp, about: About, text: str) -> None:
    state, project, (name, finding_id) = room.state, room.project, about

    def turn(observer: Observer) -> ReviewView:
        if finding_id:
            return project.debate(name, finding_id, text, detach=True, observer=observer)
        return project.ask(name, text, detach=True, observer=observer)

    def keep(draft: Draft) -> None:
        state.drafts = settled(state.drafts | {about: draft}, state.board)
        state.changed()

    begin(
        room,
        f"Writing to {name}",
        turn,
        lambda view: keep(Draft(text, sending=True, turn=view.turn)),
        lambda: keep(Draft(text)),
    )
