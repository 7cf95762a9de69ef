"""A task, and the rules of its gate.

The gate's state is a fold over the task's events. Each verdict is a round, and a turn that failed
to give one is none. FAILs in a row are counted across all the task's reviews, so a new review buys
no new tries. At `max_rounds` the gate escalates, and only a person can move it on.
"""

from typing import Literal

from msgspec import Struct

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import Verdict
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.settings import Check, GateSettings
from xreview_tui.core.text import short_list

Phase = Literal["unreviewed", "passed", "failed", "escalated", "overridden"]
Cause = Literal["pass", "fail", "last_fail", "grant", "override"]

_OPEN: dict[Cause, Phase] = {
    "pass": "passed",
    "fail": "failed",
    "last_fail": "escalated",
    "override": "overridden",
}
# A cause that a phase does not list is refused there.
NEXT_PHASE: dict[Phase, dict[Cause, Phase]] = {
    "unreviewed": _OPEN,
    "passed": _OPEN,
    "failed": _OPEN,
    "overridden": _OPEN,
    "escalated": {"grant": "failed", "override": "overridden"},
}


class GateEvent(Struct, frozen=True, kw_only=True):
    kind: Literal["round", "grant", "override"]
    at: str
    by: Actor
    content_digest: str | None = None
    verdict: Verdict | None = None
    review_id: str | None = None
    turn: int | None = None
    text: str | None = None  # a round's dispute summary, or a person's reason


class FailedChecks(Struct, frozen=True):
    content_digest: str
    summary: str


class Task(Struct, frozen=True, kw_only=True):
    id: int = 0
    project_id: str
    branch: str
    status: Literal["open", "completed", "abandoned"] = "open"
    base: str | None
    left_out: str | None = None  # commits before the base that one would expect it to cover
    opened_at: str
    settings: GateSettings
    checks: tuple[Check, ...] = ()  # the project's checks as they stood at the base
    authors: tuple[str, ...] = ()  # of every review so far; their families stay barred
    events: tuple[GateEvent, ...] = ()
    failed_checks: FailedChecks | None = None
    ended_at: str | None = None
    ended_by: Actor | None = None
    reason: str | None = None
    head: str | None = None  # HEAD when it completed
    head_reviewed: bool = True  # False if HEAD held work that uncommitted edits had replaced
    review_ids: tuple[str, ...] = ()  # at its completion; a recheck takes a review to a later task
    content_digest: str | None = None
    report: str | None = None


class GateState(Struct, frozen=True):
    phase: Phase
    fails: int  # in a row
    allowed: int  # the FAIL with this number escalates
    latest_round: GateEvent | None

    @property
    def escalated(self) -> bool:
        return self.phase == "escalated"


def gate_state(task: Task) -> GateState:
    phase: Phase = "unreviewed"
    fails, allowed, latest = 0, task.settings.max_rounds, None
    for event in task.events:
        cause: Cause
        if event.kind == "round":
            latest = event
            if event.verdict == "PASS":
                cause, fails, allowed = "pass", 0, task.settings.max_rounds
            else:
                fails += 1
                cause = "last_fail" if fails >= allowed else "fail"
        else:
            # Either decision buys one more round; the next FAIL comes back to the person.
            cause, allowed = event.kind, max(allowed, fails + 1)
        phase = NEXT_PHASE[phase].get(cause, phase)
    return GateState(phase, fails, allowed, latest)


def escalating_round(task: Task) -> GateEvent | None:
    """The FAIL after which an open task waits for a person."""
    state = gate_state(task)
    return state.latest_round if state.escalated and task.status == "open" else None


def require_round_allowed(task: Task) -> None:
    state = gate_state(task)
    if "pass" not in NEXT_PHASE[state.phase]:
        raise XreviewError(
            "escalated",
            f"The gate has failed {state.fails} times in a row and waits for a person.",
            "They can run `xreview task grant-round`, `xreview override --reason TEXT` "
            "or `xreview task abandon --reason TEXT`.",
            dispute_summary=state.latest_round and state.latest_round.text,
        )


def require_grant_allowed(task: Task) -> None:
    if "grant" not in NEXT_PHASE[gate_state(task).phase]:
        raise XreviewError(
            "not_escalated",
            "The gate has not escalated, so a round needs no grant.",
            "Run `xreview gate`, or `xreview recheck ID`.",
        )


def standing_blocks(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if marks.stands(finding)]


def decide(said: list[Verdict], blocks: list[Finding]) -> tuple[Verdict, str | None]:
    """The worst word wins, and no PASS gets past a BLOCK. Also why a PASS was overruled."""
    if "FAIL" in said:
        return "FAIL", None
    if blocks:
        return (
            "FAIL",
            f"The reviewer said PASS, but a BLOCK stands: {short_list([f.key for f in blocks])}.",
        )
    return "PASS", None
