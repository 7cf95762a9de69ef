"""A task, and the rules of its gate.

The gate's state is a fold over the task's events. Each verdict is a round, and a turn that failed
to give one is none. FAILs in a row are counted across all the task's reviews, so a new review buys
no new tries. Nor does a new branch: a BLOCK from another task brings that task's FAILs along. At
`max_rounds` the gate escalates, and only a person can move it on.
"""

from heapq import merge
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import Verdict
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding, HandleOf
from xreview_tui.core.redaction import redact
from xreview_tui.core.reviews import Base, Request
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


class OutsideBlock(Struct, frozen=True):
    """A BLOCK that was raised outside a task, on code that the task has too."""

    review_uid: int
    review_id: str
    finding_id: str
    origin: str  # where it was raised, in words


class FailedChecks(Struct, frozen=True):
    """Why the checks last stopped a gate on this content."""

    content_digest: str
    summary: str


class Task(Struct, frozen=True, kw_only=True):
    """The work on one branch that a gate judges and `complete` ends, with its gate's history."""

    id: int = 0
    project_id: str
    branch: str  # this and the next four say where its work was last seen
    tip: str | None = None
    base: str | None
    pinned: tuple[str, ...] = field(default=(), name="held")  # as in Base
    pinned_at: str | None = field(default=None, name="held_from")
    status: Literal["open", "completed", "abandoned", "merged"] = "open"  # only schema 2 merged
    head_log_mark: str | None = None  # where HEAD's reflog ended when it was seen there
    branches: tuple[str, ...] = ()  # every one that it has been seen on
    base_unknown: bool = False  # then `base` is only where its first review began
    named_base: str | None = None  # given with --base, in place of the trunk
    left_out: str | None = None  # the commits that this skips
    opened_at: str
    settings: GateSettings
    checks: tuple[Check, ...] = ()  # the project's checks as they stood at the base
    authors: tuple[str, ...] = ()  # of every review so far; their families stay barred
    events: tuple[GateEvent, ...] = ()
    outside_blocks: tuple[OutsideBlock, ...] = ()
    outside_events: tuple[GateEvent, ...] = ()  # the FAILs and decisions that those bring along
    inherited: tuple[Check, ...] = ()  # failed checks that came with another task's commits
    failed_checks: FailedChecks | None = None
    failing: tuple[Check, ...] = ()  # each runs in every gate until it passes or is dropped
    unreviewed: Request | None = None  # the brief and checks last given, if no round came of them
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

    @property
    def outside_origins(self) -> dict[str, str]:
        """Where each outside BLOCK was raised, by the finding's key."""
        return {f"{b.review_id}/{b.finding_id}": b.origin for b in self.outside_blocks}


class GateState(Struct, frozen=True):
    phase: Phase
    fails: int  # in a row
    allowed: int  # the FAIL with this number escalates
    latest_round: GateEvent | None  # of the task's own
    latest_fail: GateEvent | None

    @property
    def escalated(self) -> bool:
        return self.phase == "escalated"


def _since_pass(events: tuple[GateEvent, ...]) -> int:
    """Return the index after the last PASS that starts the count of FAILs anew.

    A carried or partial one does not, since it would buy new tries for nothing.
    """
    passes = (
        n for n, e in enumerate(events, 1) if e.verdict == "PASS" and not (e.carried or e.partial)
    )
    return max(passes, default=0)


def failing_run(task: Task) -> list[GateEvent]:
    """Return the task's own FAILs in a row, with a grant for each decision of a person's since."""
    run = [event for event in task.events[_since_pass(task.events) :] if event.verdict != "PASS"]
    return [event if event.kind == "round" else replace(event, kind="grant") for event in run]


def gate_state(task: Task) -> GateState:
    """Replay the task's events, and return its gate's phase and its count of FAILs."""
    phase: Phase = "unreviewed"
    fails, allowed, latest_fail = 0, task.settings.max_rounds, None
    start = _since_pass(task.events)
    run = merge(task.events[start:], task.outside_events, key=lambda event: event.at)
    for event in (*task.events[:start], *run):
        cause: Cause
        if event.kind != "round":
            # Either decision buys one more round; the next FAIL comes back to the person.
            cause, allowed = event.kind, max(allowed, fails + 1)
        elif event.verdict == "PASS":
            cause = "pass"
            if not (event.carried or event.partial):
                fails, allowed = 0, task.settings.max_rounds
        else:
            fails, latest_fail = fails + 1, event
            cause = "last_fail" if fails >= allowed else "fail"
        phase = NEXT_PHASE[phase].get(cause, phase)
    latest = next((event for event in reversed(task.events) if event.kind == "round"), None)
    return GateState(phase, fails, allowed, latest, latest_fail)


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


def escalation_text(task: Task) -> str:
    """Return that the gate waits for a person, and where it failed if that was elsewhere."""
    origins = short_list([*dict.fromkeys(task.outside_origins.values())])
    where = f", over a BLOCK from {origins}," if task.outside_events else ""
    return f"The gate failed {gate_state(task).fails} times in a row{where} and waits for a person."


def escalating_round(task: Task) -> GateEvent | None:
    """Return the FAIL after which an open task waits for a person, if it does."""
    state = gate_state(task)
    return state.latest_fail if state.escalated and task.status == "open" else None


def require_round_allowed(task: Task) -> None:
    """Refuse a new round while the gate is escalated."""
    state = gate_state(task)
    if "pass" not in NEXT_PHASE[state.phase]:
        raise XreviewError(
            "escalated",
            escalation_text(task),
            f"They can run {decisions_text()}.",
            dispute_summary=state.latest_fail and state.latest_fail.text,
        )


def require_grant_allowed(task: Task) -> None:
    """Refuse to grant a round unless the gate is escalated."""
    if "grant" not in NEXT_PHASE[gate_state(task).phase]:
        raise XreviewError(
            "not_escalated",
            "The gate has not escalated, so a round needs no grant.",
            "Run `xreview finish`.",
        )


def standing_blocks(findings: list[Finding]) -> list[Finding]:
    """Return the gate's BLOCKs that neither a reviewer nor a person has settled."""
    return [finding for finding in findings if marks.stands(finding)]


def block_names(task: Task | None, blocks: list[Finding], handle_of: HandleOf) -> str:
    """Return a list of these BLOCKs, which says where each outside one came from."""
    origins = task.outside_origins if task else {}
    return short_list(
        [
            block.name(handle_of)
            + (f" (from {origins[block.key]})" if block.key in origins else "")
            for block in blocks
        ]
    )


def decide(
    said: list[Verdict], blocks: list[Finding], handle_of: HandleOf, task: Task | None = None
) -> tuple[Verdict, str | None]:
    """Return a round's verdict from its members' verdicts, and why if that overrules a PASS.

    One FAIL decides, and no PASS gets past a BLOCK that stands.
    """
    if "FAIL" in said:
        return "FAIL", None
    if blocks:
        names = block_names(task, blocks, handle_of)
        return "FAIL", f"The reviewer said PASS, but a BLOCK stands: {names}."
    return "PASS", None
