"""The three conditions under which a task may complete."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core import marks
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import GateEvent, Task, check_name, gate_state, standing_blocks
from xreview_tui.core.suggest import Advice
from xreview_tui.core.wording import counted, short_list

GateBasis = Literal[
    "pass",
    "override",
    "not_required",
    "unreviewed",
    "failed",
    "escalated",
    "stale",
    "block_stands",
    "checks_failed",
    "receipt_invalid",
    "partial",
    "no_change",
    "skipped",
    "plan_missing",
]
WayForward = Literal[
    "go to the review",
    "go to the finding",
    "decide",
    "review the plan",
    "recheck",
    "start the gate",
]
_RECHECK = "xreview recheck"


class Condition(Struct, frozen=True):
    name: Literal["checkpoint", "findings", "gate"]
    holds: bool
    detail: str
    fix: str | None = None
    items: tuple[str, ...] = ()  # the sandboxes, finding keys or review that it is about
    basis: GateBasis | None = None

    @property
    def way_forward(self) -> WayForward:
        """For one that does not hold: its `fix`, where no command can be typed."""
        if self.name == "checkpoint":
            return "go to the review"
        if self.name == "findings" or self.basis == "block_stands":
            return "go to the finding"
        if self.basis == "escalated":
            return "decide"
        if self.basis == "plan_missing":
            return "review the plan"
        is_recheck = self.items and (self.fix or "").startswith(_RECHECK)
        return "recheck" if is_recheck else "start the gate"


def checkpoint_condition(sandboxes: list[str], running: list[str], dead: list[str]) -> Condition:
    if running:
        detail = f"Checkpoint {len(sandboxes)}; still running: {short_list(running)}."
        fix = f"xreview wait {running[0]}, then xreview close --all"
        return Condition("checkpoint", False, detail, fix, (*running, *sandboxes))
    if sandboxes:
        detail = f"Checkpoint {len(sandboxes)}; still on disk: {short_list(sandboxes)}."
        return Condition("checkpoint", False, detail, "xreview close --all", tuple(sandboxes))
    if dead:  # Its receipts may hold a FAIL that only closing it will record.
        detail = f"Died, and was never closed: {short_list(dead)}."
        return Condition("checkpoint", False, detail, "xreview close --all", tuple(dead))
    return Condition("checkpoint", True, "The checkpoint reads zero and nothing is running.")


def findings_condition(findings: list[Finding]) -> Condition:
    waiting = worst_first([finding for finding in findings if marks.needs_disposition(finding)])
    if not waiting:
        return Condition("findings", True, "No BLOCK or WARN finding waits for a disposition.")
    keys = [finding.key for finding in waiting]
    return Condition(
        "findings",
        False,
        f"{counted(len(keys), 'finding')} without a disposition: {short_list(keys)}.",
        f"xreview mark {waiting[0].review_id} {waiting[0].id} MARK [--note TEXT]",
        tuple(keys),
    )


def override_for(task: Task, digest: str) -> GateEvent | None:
    overrides = (event for event in reversed(task.events) if event.kind == "override")
    return next((event for event in overrides if event.content_digest == digest), None)


class Circumstances:
    """What the records do not say about the work. Finding out takes time, so each is a question."""

    def is_empty(self) -> bool:
        """Nothing in it differs from the task's base."""
        return False

    def advice(self) -> Advice:
        return "review"

    def has_plan_review(self) -> bool:
        return False

    def next_command(self, latest: GateEvent | None) -> str:
        return f"{_RECHECK} {latest.review_id}" if latest else "xreview gate"


def deciding_round(task: Task, digest: str) -> GateEvent | None:
    """The latest. After a PASS, the latest on this content: a task can be on several branches."""
    rounds = [event for event in task.events if event.kind == "round"]
    if rounds and rounds[-1].verdict == "PASS":
        rounds = [event for event in rounds if event.content_digest == digest] or rounds
    return rounds[-1] if rounds else None


def what_rounds_show(
    task: Task, blocks: list[Finding], digest: str, receipt_problems: list[str]
) -> tuple[GateBasis, str]:
    state, latest = gate_state(task), deciding_round(task, digest)
    if state.escalated:
        return "escalated", f"The gate failed {state.fails} times in a row and waits for a person."
    if task.failed_checks and task.failed_checks.content_digest == digest:
        return "checks_failed", task.failed_checks.summary
    if task.failing:
        names = short_list([f"`{check_name(check)}`" for check in task.failing])
        return "checks_failed", f"A check failed, and has not passed since: {names}."
    if latest is None:
        return "unreviewed", "No gate review has judged this task."
    if latest.verdict != "PASS":
        return "failed", f"The latest round ({latest.review_id}) said FAIL."
    if latest.content_digest != digest:
        return "stale", "The PASS is stale: the content has changed since."
    if receipt_problems:
        return (
            "receipt_invalid",
            f"The PASS has no valid receipt: {short_list(receipt_problems, 3)}.",
        )
    if blocks:
        return "block_stands", f"A BLOCK stands: {short_list([f.key for f in blocks])}."
    if latest.partial:
        return "partial", "The PASS is for a part of the task: its --base left out commits."
    if latest.carried:
        return "pass", latest.text or ""
    return "pass", f"The gate ({latest.review_id}) said PASS on this content."


def gate_condition(
    task: Task,
    findings: list[Finding],
    digest: str,
    receipt_problems: list[str],
    work: Circumstances = Circumstances(),  # noqa: B008 - It holds nothing.
) -> Condition:
    """`receipt_problems` is what does not add up in the deciding round's receipts."""
    latest, blocks, settings = (
        deciding_round(task, digest),
        standing_blocks(findings),
        task.settings,
    )

    def condition(basis: GateBasis, detail: str, fix: str | None = None) -> Condition:
        about = (latest.review_id,) if latest and latest.review_id else ()
        return Condition("gate", fix is None, detail, fix, about, basis)

    if override := override_for(task, digest):
        return condition(
            "override", f"A person overrode the gate for this content: {override.text}"
        )
    basis, detail = what_rounds_show(task, blocks, digest, receipt_problems)
    if basis in ("unreviewed", "stale") and not blocks:
        if digest in task.skipped or (settings.allow_skip and work.advice() == "skip"):
            return condition("skipped", "No review: suggest skips it, and gate.allow_skip is on.")
        if gate_state(task).phase in ("passed", "overridden") and work.is_empty():
            return condition("no_change", "The task passed, and none of it differs from the base.")
    if basis != "pass" and not settings.required:
        basis, detail = "not_required", f"gate.required is false. {detail}"
    if basis == "escalated":
        decisions = "xreview task grant-round, xreview override --reason TEXT"
        return condition(basis, detail, f"{decisions}, or xreview task abandon --reason TEXT")
    if basis not in ("pass", "not_required"):
        return condition(basis, detail, work.next_command(latest))
    if settings.require_plan and task.status == "open" and work.advice() == "review":
        if not work.has_plan_review():
            detail = (
                "suggest flags this change, so gate.require_plan asks for a review of its plan."
            )
            return condition("plan_missing", detail, "xreview start --plan FILE")
        detail += " Its plan was reviewed, as gate.require_plan asks."
    return condition(basis, detail)
