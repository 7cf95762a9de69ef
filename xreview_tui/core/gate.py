"""A task, and the rules of its gate.

The gate's state is a fold over the task's events. Each verdict is a round, and a turn that failed
to give one is none. FAILs in a row are counted across all the task's reviews, so a new review buys
no new tries. At `max_rounds` the gate escalates, and only a person can move it on.
"""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import Verdict
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding, HandleOf
from xreview_tui.core.redaction import redact
from xreview_tui.core.reviews import Base
from xreview_tui.core.settings import Check, GateSettings
from xreview_tui.core.steps import decisions_text
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import short_list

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
    """A round, or a person's grant or override, in a task's history."""

    kind: Literal["round", "grant", "override"]
    at: str
    by: Actor
    content_digest: str | None = None
    verdict: Verdict | None = None
    review_id: str | None = None
    turn: int | None = None
    text: str | None = None  # a round's dispute summary, or a person's reason
    base: str | None = None
    change_id: str | None = None
    partial: bool = False  # it saw less than the task
    carried: bool = False  # no model was asked
    restarts: bool = False  # the first event of a task that was merged in


class FailedChecks(Struct, frozen=True):
    """Why the checks last stopped a gate on this content."""

    content_digest: str
    summary: str


class Task(Struct, frozen=True, kw_only=True):
    """A piece of work that a gate judges and `complete` ends, with its gate's history."""

    id: int = 0
    project_id: str
    branch: str  # this and the next four say where its work was last seen
    tip: str | None = None
    base: str | None
    pinned: tuple[str, ...] = field(default=(), name="held")  # as in Base
    pinned_at: str | None = field(default=None, name="held_from")
    status: Literal["open", "completed", "abandoned", "merged"] = "open"
    branches: tuple[str, ...] = ()  # every one that it has been seen on
    base_unknown: bool = False  # then `base` is only where its first review began
    named_base: str | None = None  # given with --base, in place of the trunk
    left_out: str | None = None  # the commits that this skips
    opened_at: str
    settings: GateSettings
    checks: tuple[Check, ...] = ()  # the project's checks as they stood at the base
    authors: tuple[str, ...] = ()  # of every review so far; their families stay barred
    events: tuple[GateEvent, ...] = ()
    failed_checks: FailedChecks | None = None
    failing: tuple[Check, ...] = ()  # each runs in every gate until it passes or is dropped
    dropped: tuple[str, ...] = ()  # who dropped which check, and why
    skipped: tuple[str, ...] = ()  # the digests that gate.allow_skip let through
    ended_at: str | None = None
    ended_by: Actor | None = None
    reason: str | None = None
    head: str | None = None  # HEAD when it completed
    head_reviewed: bool = True  # False if HEAD had work that uncommitted edits had replaced
    review_ids: tuple[str, ...] = ()  # at its completion; a recheck takes a review to a later task
    content_digest: str | None = None
    report: str | None = None

    @property
    def start(self) -> Base:
        """The base from which its diff starts."""
        return Base(self.base, self.pinned, self.pinned_at)


class GateState(Struct, frozen=True):
    phase: Phase
    fails: int  # in a row
    allowed: int  # the FAIL with this number escalates
    latest_round: GateEvent | None

    @property
    def escalated(self) -> bool:
        return self.phase == "escalated"


def gate_state(task: Task) -> GateState:
    """Replay the task's events, and return its gate's phase and its count of FAILs."""
    phase: Phase = "unreviewed"
    fails, allowed, latest = 0, task.settings.max_rounds, None
    for event in task.events:
        cause: Cause
        if event.restarts:
            phase, fails, allowed = "unreviewed", 0, task.settings.max_rounds
        if event.kind == "round":
            latest = event
            if event.verdict == "PASS":
                cause = "pass"
                if not (event.carried or event.partial):  # Those would buy new tries for nothing.
                    fails, allowed = 0, task.settings.max_rounds
            else:
                fails += 1
                cause = "last_fail" if fails >= allowed else "fail"
        else:
            # Either decision buys one more round; the next FAIL comes back to the person.
            cause, allowed = event.kind, max(allowed, fails + 1)
        phase = NEXT_PHASE[phase].get(cause, phase)
    return GateState(phase, fails, allowed, latest)


def check_name(check: Check) -> str:
    """Return the check's name, or else its redacted command, on one short line."""
    return one_line(check.name or redact(check.command), 80)


def is_failing(task: Task) -> bool:
    """Whether a check of the task is failing, or its gate has failed or escalated."""
    return bool(task.failing) or gate_state(task).phase in ("failed", "escalated")


def accepted_digests(task: Task) -> set[str]:
    """Return the digests that have passed, or that a person's decision or setting let through."""
    accepted = {*task.skipped, task.content_digest}
    for event in task.events:
        if event.verdict == "FAIL":
            accepted -= {event.content_digest} - {task.content_digest}
        elif not event.partial:
            accepted.add(event.content_digest)
    return {digest for digest in accepted if digest}


def worst_state_first(tasks: list[Task]) -> list[Task]:
    """Sort tasks by their gates: escalated, then failed, then by their number of FAILs."""

    def gravity(task: Task) -> tuple[bool, bool, int, bool, int]:
        state = gate_state(task)
        return state.escalated, state.phase == "failed", state.fails, bool(task.events), -task.id

    return sorted(tasks, key=gravity, reverse=True)


def joined(tasks: list[Task]) -> Task:
    """Merge several tasks into one, with all their history and the gate's state of the first."""
    events: list[GateEvent] = []
    for task in reversed(tasks):
        events += [replace(event, restarts=bool(events)) for event in task.events[:1]]
        events += task.events[1:]
    sums = {
        name: tuple(dict.fromkeys(item for task in tasks for item in getattr(task, name)))
        for name in ("branches", "authors", "failing", "dropped", "skipped")
    }
    return replace(tasks[0], events=tuple(events), **sums)


def escalating_round(task: Task) -> GateEvent | None:
    """Return the FAIL after which an open task waits for a person, if it does."""
    state = gate_state(task)
    return state.latest_round if state.escalated and task.status == "open" else None


def require_round_allowed(task: Task) -> None:
    """Refuse a new round while the gate is escalated."""
    state = gate_state(task)
    if "pass" not in NEXT_PHASE[state.phase]:
        raise XreviewError(
            "escalated",
            f"The gate has failed {state.fails} times in a row and waits for a person.",
            f"They can run {decisions_text()}.",
            dispute_summary=state.latest_round and state.latest_round.text,
        )


def require_grant_allowed(task: Task) -> None:
    """Refuse to grant a round unless the gate is escalated."""
    if "grant" not in NEXT_PHASE[gate_state(task).phase]:
        raise XreviewError(
            "not_escalated",
            "The gate has not escalated, so a round needs no grant.",
            "Run `xreview gate`, or `xreview recheck ID`.",
        )


def standing_blocks(findings: list[Finding]) -> list[Finding]:
    """Return the gate's BLOCKs that neither a reviewer nor a person has settled."""
    return [finding for finding in findings if marks.stands(finding)]


def decide(
    said: list[Verdict], blocks: list[Finding], handle_of: HandleOf
) -> tuple[Verdict, str | None]:
    """Return a round's verdict from its members' verdicts, and why if that overrules a PASS.

    One FAIL decides, and no PASS gets past a BLOCK that stands.
    """
    if "FAIL" in said:
        return "FAIL", None
    if blocks:
        names = short_list([finding.name(handle_of) for finding in blocks])
        return "FAIL", f"The reviewer said PASS, but a BLOCK stands: {names}."
    return "PASS", None
