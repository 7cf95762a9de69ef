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
    "recheck": "recheck",
    "gate": "start the gate",
}


def way_forward(condition: Condition) -> WayForward | None:
    """Return what Enter does on a condition that is not met."""
    if condition.basis == "block_stands":  # A person can settle it, and needs no new round.
        return "go to the finding"
    return _WAYS[condition.step.action] if condition.step else None
