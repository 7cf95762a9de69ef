"""A person's decisions about the gate that need a reason."""

from collections.abc import Callable
from functools import partial

from xreview_tui.api import Project
from xreview_tui.core.results import Readiness
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.dialogs.basic import Prompt


def _decide(
    room: RoomApp,
    prompt: Prompt,
    decision: Callable[[str], object],
    outcome: str,
    then: Callable[[], object],
) -> None:
    def done(_: object) -> None:
        room.say(outcome)
        then()

    room.ask(prompt, lambda why: room.work("recording your decision", lambda: decision(why), done))


def override(room: RoomApp, project: Project, then: Callable[[], object]) -> None:
    about = "It counts for the present content alone, and the report gives your reason."
    prompt = Prompt("Override the gate", about, placeholder="why this may go in without a PASS")

    def ask(shown: Readiness) -> None:
        decision = partial(project.override, shown=shown.content_digest)
        _decide(room, prompt, decision, "The gate is overridden for this content.", then)

    room.work("", project.check, ask)


def abandon(room: RoomApp, project: Project, branch: str, then: Callable[[], object]) -> None:
    about = "The task ends without a report. Its sandboxes stay until you close them."
    prompt = Prompt("Abandon the task", about, placeholder="why")
    decision = partial(project.task.abandon, branch=branch)
    _decide(room, prompt, decision, "The task is abandoned.", then)
