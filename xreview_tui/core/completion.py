"""The three conditions under which a task may complete."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core import marks
from xreview_tui.core.findings import Finding, HandleOf, worst_first
from xreview_tui.core.gate import (
    GateEvent,
    Task,
    block_names,
    check_name,
    escalation_text,
    gate_state,
    standing_blocks,
)
from xreview_tui.core.steps import Step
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


class Condition(Struct, frozen=True):
    """One of the three conditions: whether it is met, why, and what to do if it is not."""

    name: Literal["checkpoint", "findings", "gate"]
    holds: bool
    detail: str
    fix: str | None = None
    items: tuple[str, ...] = ()  # the sandboxes, finding keys or review that it is about
    basis: GateBasis | None = None
    step: Step | None = None  # the first thing to do; `fix` words it as a command


def checkpoint_condition(
    sandboxes: list[str],
    running: list[str],
    dead: list[str],
    handle_of: HandleOf,
    finish: Step | None = None,
) -> Condition:
    """Return the condition that no sandbox is left, and that no review is running or dead.

    `finish` is the step that closes them, if they are all the task's own.
    """
    step = close_all = finish or Step("close", arguments=("--all",))
    fix = close_all.command()
    if running:
        cause, named = f"Checkpoint {len(sandboxes)}; still running", running
        step = Step("wait", running[0], handle_of(running[0]))
        fix = f"{step.command()}, then {fix}"
    elif sandboxes:
        cause, named = f"Checkpoint {len(sandboxes)}; still on disk", sandboxes
    elif dead:  # Its receipts may contain a FAIL that only closing it will record.
        cause, named = "Died, and was never closed", dead
    else:
        return Condition("checkpoint", True, "The checkpoint reads zero and nothing is running.")
    detail = f"{cause}: {short_list([handle_of(name) for name in named])}."
    return Condition(
        "checkpoint", False, detail, fix, (*running, *sandboxes) or (*dead,), step=step
    )


def findings_condition(findings: list[Finding], handle_of: HandleOf) -> Condition:
    """Return the condition that each BLOCK and WARN has a disposition."""
    waiting = worst_first([finding for finding in findings if marks.needs_disposition(finding)])
    if not waiting:
        return Condition("findings", True, "No BLOCK or WARN finding waits for a disposition.")
    names, worst = [finding.name(handle_of) for finding in waiting], waiting[0]
    step = Step(
        "mark", worst.review_id, handle_of(worst.review_id), (worst.id,), ("[--note TEXT]",)
    )
    return Condition(
        "findings",
        False,
        f"{counted(len(names), 'finding')} without a disposition: {short_list(names)}.",
        step.command(),
        tuple(finding.key for finding in waiting),
        step=step,
    )


def override_for(task: Task, digest: str) -> GateEvent | None:
    """Return a person's latest override of the gate for this content, if there is one."""
    overrides = (event for event in reversed(task.events) if event.kind == "override")
    return next((event for event in overrides if event.content_digest == digest), None)


class WorkFacts:
    """What the gate's condition needs to know beyond the task's record.

    Finding out takes time, so each fact is a method. These defaults give the work no benefit.
    """

    def is_empty(self) -> bool:
        """Whether nothing in the work differs from the task's base."""
        return False

    def advice(self) -> Advice:
        """Return whether `suggest` would review this work or skip it."""
        return "review"

    def has_unconfirmed_block(self) -> bool:
        """Whether a failed attempt raised a BLOCK that no round has judged since."""
        return False

    def has_plan_review(self) -> bool:
        return False

    def handle_of(self, review_id: str) -> str:
        return review_id

    def next_round(self, latest: GateEvent | None) -> Step:
        """Return the step that gets this content a verdict. It names a review to recheck."""
        if latest and latest.review_id:
            return Step("finish", latest.review_id, self.handle_of(latest.review_id))
        return Step("finish")


def deciding_round(task: Task, digest: str) -> GateEvent | None:
    """Return the round whose verdict counts for this content, if there is one.

    That is the latest round. After a PASS it is the latest on this content, since a PASS belongs
    to its content.
    """
    rounds = [event for event in task.events if event.kind == "round"]
    if rounds and rounds[-1].verdict == "PASS":
        rounds = [event for event in rounds if event.content_digest == digest] or rounds
    return rounds[-1] if rounds else None


def repeats_a_fail(latest: GateEvent | None, digest: str, findings: list[Finding]) -> bool:
    """Whether another round would judge just what the deciding round has failed.

    It would not after an edit, nor once marks since that round have left nothing to object to.
    """
    if not latest or (latest.verdict, latest.content_digest) != ("FAIL", digest) or latest.partial:
        return False
    if any(marks.stands(finding) or marks.needs_disposition(finding) for finding in findings):
        return True
    return not any(entry.at > latest.at for finding in findings for entry in finding.marks)


def is_round_due(
    gate: Condition, task: Task, findings: list[Finding], digest: str, work: WorkFacts
) -> bool:
    """Whether the gate's condition waits for a round, and that would judge something new."""
    if gate.step is None or gate.step.action != "finish":
        return False
    if gate.basis == "unreviewed":
        return not work.is_empty()
    return not repeats_a_fail(deciding_round(task, digest), digest, findings)


def what_rounds_show(
    task: Task, blocks: list[Finding], digest: str, receipt_problems: list[str], handle_of: HandleOf
) -> tuple[GateBasis, str]:
    """Return where the task's rounds and checks leave this content, and a sentence that says so."""
    state, latest = gate_state(task), deciding_round(task, digest)
    if state.escalated:
        return "escalated", escalation_text(task)
    if task.failed_checks and task.failed_checks.content_digest == digest:
        return "checks_failed", task.failed_checks.summary
    if task.failing:
        names = short_list([f"`{check_name(check)}`" for check in task.failing])
        return "checks_failed", f"A check failed, and has not passed since: {names}."
    stands = f"A BLOCK stands: {block_names(task, blocks, handle_of)}." if blocks else ""
    if any(block.key in task.outside_origins for block in blocks):
        return "block_stands", stands
    if latest is None:
        return "unreviewed", "No gate review has judged this task."
    review = handle_of(latest.review_id or "")
    if latest.verdict != "PASS":
        return "failed", f"The latest round ({review}) said FAIL."
    if latest.content_digest != digest:
        return "stale", "The PASS is stale: the content has changed since."
    if receipt_problems:
        return (
            "receipt_invalid",
            f"The PASS has no valid receipt: {short_list(receipt_problems, 3)}.",
        )
    if blocks:
        return "block_stands", stands
    if latest.partial:
        return "partial", "The PASS is for a part of the task: its --base left out commits."
    if latest.carried:
        return "pass", latest.text or ""
    return "pass", f"The gate ({review}) said PASS on this content."


def gate_condition(
    task: Task,
    findings: list[Finding],
    digest: str,
    receipt_problems: list[str],
    work: WorkFacts,
) -> Condition:
    """Return the condition that this content has passed the gate, or need not.

    `receipt_problems` is what does not add up in the deciding round's receipts.
    """
    latest, blocks, settings = (
        deciding_round(task, digest),
        standing_blocks(findings),
        task.settings,
    )

    def condition(basis: GateBasis, detail: str, step: Step | None = None) -> Condition:
        about = (latest.review_id,) if latest and latest.review_id else ()
        fix = step.command() if step else None
        return Condition("gate", step is None, detail, fix, about, basis, step)

    if override := override_for(task, digest):
        return condition(
            "override", f"A person overrode the gate for this content: {override.text}"
        )
    basis, detail = what_rounds_show(task, blocks, digest, receipt_problems, work.handle_of)
    if basis in ("unreviewed", "stale") and not blocks:
        if digest in task.skipped or (settings.allow_skip and work.advice() == "skip"):
            return condition("skipped", "No review: suggest skips it, and gate.allow_skip is on.")
        if gate_state(task).phase in ("passed", "overridden") and work.is_empty():
            return condition("no_change", "The task passed, and none of it differs from the base.")
    if basis == "pass" and task.status == "open" and work.has_unconfirmed_block():
        basis, detail = "stale", "The PASS is stale: a failed attempt has raised a BLOCK since."
    if basis != "pass" and not settings.required:
        basis, detail = "not_required", f"gate.required is false. {detail}"
    if basis == "escalated":
        return condition(basis, detail, Step("decide"))
    if basis not in ("pass", "not_required"):
        return condition(basis, detail, work.next_round(latest))
    if settings.require_plan and task.status == "open" and work.advice() == "review":
        if not work.has_plan_review():
            detail = (
                "suggest flags this change, so gate.require_plan asks for a review of its plan."
            )
            return condition("plan_missing", detail, Step("start", arguments=("--plan", "FILE")))
        detail += " Its plan was reviewed, as gate.require_plan asks."
    return condition(basis, detail)
