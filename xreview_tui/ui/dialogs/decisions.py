"""A person's decisions about the gate that need a reason."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from xreview_tui.ui.dialogs.basic import Prompt
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import lifecycle

if TYPE_CHECKING:
    from xreview_tui.ui.app import ControlRoom


def _decide(
    room: "ControlRoom",
    prompt: Prompt,
    decision: Callable[[Context, str], object],
    outcome: str,
    then: Callable[[], object],
) -> None:
    ctx = room.ctx

    def done(_: object) -> None:
        room.say(outcome)
        then()

    def given(reason: str | None) -> None:
        if reason:
            room.work("recording your decision", lambda: decision(ctx, reason), done)

    room.push_screen(prompt, given)


def override(room: "ControlRoom", then: Callable[[], object]) -> None:
    about = "It holds for the present content alone, and the report gives your reason."
    prompt = Prompt("Override the gate", about, placeholder="why this may go in without a PASS")
    _decide(room, prompt, lifecycle.override, "The gate is overridden for this content.", then)


def abandon(room: "ControlRoom", then: Callable[[], object]) -> None:
    about = "The task ends without a report. Its sandboxes stay until you close them."
    prompt = Prompt("Abandon the task", about, placeholder="why")
    _decide(room, prompt, lifecycle.abandon, "The task is abandoned.", then)
