"""The three conditions under which a task may complete."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core import marks
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import GateEvent, Task, gate_state, standing_blocks
from xreview_tui.core.text import counted, short_list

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
]


class Condition(Struct, frozen=True):
    name: Literal["checkpoint", "findings", "gate"]
    holds: bool
    detail: str
    fix: str | None = None
    items: tuple[str, ...] = ()  # the sandboxes, finding keys or review that it is about
    basis: GateBasis | None = None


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


def gate_condition(
    task: Task, findings: list[Finding], digest: str, receipt_problems: list[str]
) -> Condition:
    """`receipt_problems` is what does not add up in the latest round's receipts."""
    state = gate_state(task)
    latest, blocks = state.latest_round, standing_blocks(findings)
    again = f"xreview recheck {latest.review_id}" if latest else "xreview gate"

    def condition(basis: GateBasis, detail: str, fix: str | None = None) -> Condition:
        about = (latest.review_id,) if latest and latest.review_id else ()
        return Condition("gate", fix is None, detail, fix, about, basis)

    if override := override_for(task, digest):
        return condition(
            "override", f"A person overrode the gate for this content: {override.text}"
        )
    if state.escalated:
        unmet = condition(
            "escalated",
            f"The gate failed {state.fails} times in a row and waits for a person.",
            "xreview task grant-round, xreview override --reason TEXT, "
            "or xreview task abandon --reason TEXT",
        )
    elif task.failed_checks and task.failed_checks.content_digest == digest:
        unmet = condition("checks_failed", task.failed_checks.summary, again)
    elif latest is None:
        unmet = condition("unreviewed", "No gate review has judged this task.", again)
    elif latest.verdict != "PASS":
        unmet = condition("failed", f"The latest round ({latest.review_id}) said FAIL.", again)
    elif latest.content_digest != digest:
        unmet = condition("stale", "The PASS is stale: the content has changed since.", again)
    elif receipt_problems:
        detail = f"The PASS has no valid receipt: {short_list(receipt_problems, 3)}."
        unmet = condition("receipt_invalid", detail, again)
    elif blocks:
        detail = f"A BLOCK stands: {short_list([finding.key for finding in blocks])}."
        unmet = condition("block_stands", detail, again)
    else:
        return condition("pass", f"The gate ({latest.review_id}) said PASS on this content.")
    if not task.settings.required:
        return condition("not_required", f"gate.required is false. {unmet.detail}")
    return unmet
