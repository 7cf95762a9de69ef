"""Running a long job: its progress, the questions that it asks, and what its refusal leads to."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from textual.content import Content

from xreview_tui.api import Observer, Project, XreviewError
from xreview_tui.core.results import GateDenied, TrustRequest
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.text import ACCENT, MUTED, prose

T = TypeVar("T")


def confirm(room: RoomApp, question: str, details: str) -> bool:
    """Asks the user from a job's thread, and waits for the answer. `details` is shown whole."""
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
    project: Project,
    doing: str,
    turn: Callable[[Observer], T],
    then: Callable[[T], object] | None = None,
    failed: Callable[[], object] | None = None,
    remedies: Mapping[str, Callable[[XreviewError], None]] | None = None,
) -> None:
    """Runs a turn as a job, and shows its progress.

    `remedies` say, by error code, what to offer after a refusal.
    """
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
                again = partial(begin, room, project, doing, turn, then, failed, remedies)
                _refused(room, project, outcome, again)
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


def _refused(
    room: RoomApp, project: Project, refusal: XreviewError, again: Callable[[], None]
) -> None:
    """Show a refusal: offer to trust checks, show a check's output, or say the error."""
    from xreview_tui.ui.dialogs import TextDialog

    if refusal.code == "checks_untrusted":
        room.work("", project.to_trust, partial(_offer_trust, room, project, again))
    elif isinstance(refusal, GateDenied):
        output = ["\n".join(check.output.rstrip().split("\n")[-200:]) for check in refusal.failed]
        room.say("\n".join([str(refusal), *output]), "error", toast=False)
        body: list[str | Content] = [str(refusal), "", *(prose(text, MUTED) for text in output)]
        room.push_screen(TextDialog("A check failed", body, danger=True))
    elif refusal.code == "escalated":
        room.say(f"{refusal.message} Press {room.key_for('escalation')} to decide.", "error")
    else:
        room.say(str(refusal), "error")


def _offer_trust(
    room: RoomApp, project: Project, again: Callable[[], None], asked: TrustRequest
) -> None:
    from xreview_tui.ui.dialogs import Confirm

    checks = asked.checks or ()
    commands = [prose(f"  $ {check.command}", ACCENT, limit=10**6) for check in checks]
    about = (
        "The project's .xreview.toml names these commands. A gate runs them in the real "
        "project, as you. No round was used."
        if checks
        else "The project's .xreview.toml no longer names the checks that the task began with."
    )

    def agreed(_: bool) -> None:
        shown = TrustRequest(checks)  # Its settings were not shown.
        room.work("trusting the checks", partial(project.trust, shown), lambda _: again())

    room.ask(Confirm("Trust these checks?", [about, "", *commands], "Trust and run"), agreed)
