"""What a review's signs of life mean."""

from typing import Literal

from xreview_tui.core.wording import age_text

State = Literal[
    "proposed", "starting", "active", "quiet", "stuck", "dead", "answered", "failed", "closed"
]
RUNNING: frozenset[State] = frozenset({"starting", "active", "quiet", "stuck"})
STUCK_AFTER_SEC = 5.0


def running_state(beat_age: float | None, silence: float | None, quiet_after: float) -> State:
    """Return a running review's state from its heartbeat's age and its output's silence.

    None is a beat or an output that has not come yet.
    """
    if beat_age is not None and beat_age > STUCK_AFTER_SEC:
        return "stuck"
    if beat_age is None or silence is None:
        return "starting"
    return "quiet" if silence >= quiet_after else "active"


def orphan_reason(
    state: State, idle_sec: float, orphan_after: float, owner_gone: bool, damage: str | None = None
) -> str | None:
    """Return why a sandbox that is on disk counts as an orphan, if it does."""
    if state in RUNNING:
        return None
    if damage:
        return damage
    if state == "dead":
        return "its supervisor died"
    if idle_sec >= orphan_after:
        return f"untouched for {age_text(idle_sec)}"
    return "the agent or terminal that started it is gone" if owner_gone else None
