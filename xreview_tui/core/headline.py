"""Whether the work can ship, and the one thing to do next.

It is the control room's top line, and the first line of `check`.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from xreview_tui.core.results import Readiness
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView

Next = Literal["decide", "approve", "orphan", "stuck", "wait", "settle", "finish", "nothing"]
_FOR_A_PERSON: tuple[Next, ...] = ("decide", "approve", "orphan", "stuck")


class Headline(Struct, frozen=True):
    ready: bool
    checkpoint: int
    next: Next
    words: str  # `next`, for a person

    @property
    def answer(self) -> str:
        return "ready" if self.ready else "not ready"

    @property
    def needs_person(self) -> bool:
        """Whether nothing moves until a person acts. An agent can do all the rest."""
        return self.next in _FOR_A_PERSON

    def __str__(self) -> str:
        return f"{self.answer}: {self.words} (checkpoint {self.checkpoint})"


def headline(readiness: Readiness, views: Sequence[ReviewView]) -> Headline:
    """Return the headline of a worktree. `views` are its reviews and sandboxes."""
    next_: Next
    if readiness.ok and readiness.completed:
        next_, words = "nothing", "the task is complete"
    elif readiness.ok:
        next_, words = "finish", "finish the task"
    else:
        next_, words = _for_a_person(readiness, views) or _for_the_author(readiness, views)
    return Headline(readiness.ok, readiness.checkpoint, next_, one_line(words))


def _for_a_person(readiness: Readiness, views: Sequence[ReviewView]) -> tuple[Next, str] | None:
    if readiness.gate.step and readiness.gate.step.action == "decide":
        return "decide", "decide on the escalated gate"
    for view in views:
        if view.state == "proposed":
            return "approve", f"approve or decline {view.name}"
        if view.state == "stuck":
            return "stuck", f"cancel {view.name}, which is stuck"
        # An answer whose agent has gone is still the task's, and `finish` goes on from it.
        is_in_use = view.state == "answered" and view.task_id and view.task_id == readiness.task_id
        if view.orphan and not is_in_use:
            return "orphan", f"close the orphan {view.name}"
    return None


def _for_the_author(readiness: Readiness, views: Sequence[ReviewView]) -> tuple[Next, str]:
    checkpoint, findings, gate = readiness.conditions
    for view in views:
        if view.running and view.counts_for_completion and kind_of(view.turn_kind).gives_verdict:
            return "wait", f"wait for {view.name}"
    is_waiting = checkpoint.step and checkpoint.step.action == "wait"
    if gate.basis == "failed" and readiness.round_due and not is_waiting:
        return "finish", "have the fixes reviewed"
    if step := findings.step:
        others = len(findings.items) - 1
        more = f" and {others:,} more" if others else ""
        return "settle", f"settle {step.handle}/{step.findings[0]}{more}"
    if checkpoint.step and is_waiting:
        return "wait", f"wait for {checkpoint.step.handle}"
    if gate.basis == "plan_missing":
        return "finish", "have the plan reviewed"
    if gate.basis == "checks_failed":
        return "finish", "get the checks to pass"
    if readiness.round_due:
        return "finish", "have the work reviewed"
    if not gate.holds and gate.basis != "unreviewed":
        return "finish", "fix what the gate objects to"
    if checkpoint.step and checkpoint.step.action == "finish" and gate.holds:
        return "finish", "finish the task"
    if checkpoint.step:
        return "finish", "close the reviews that are left"
    return "nothing", "nothing to review yet"
