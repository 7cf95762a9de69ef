"""A next step in the control room's words, where no command can be typed."""

from typing import Literal

from xreview_tui.core.completion import Condition
from xreview_tui.core.steps import Action

WayForward = Literal[
    "go to the review",
    "go to the finding",
    "decide",
    "review the plan",
    "recheck",
    "start the gate",
]
_WAYS: dict[Action, WayForward] = {
    "wait": "go to the review",
    "close": "go to the review",
    "mark": "go to the finding",
    "decide": "decide",
    "start": "review the plan",
}


def way_forward(condition: Condition) -> WayForward | None:
    """Return what Enter does on a condition that is not met."""
    if condition.basis == "block_stands":  # A person can settle it, and needs no new round.
        return "go to the finding"
    if condition.step is None:
        return None
    if condition.step.action != "finish":
        return _WAYS[condition.step.action]
    if condition.name == "checkpoint":
        return "go to the review"
    return "recheck" if condition.step.review_id else "start the gate"
