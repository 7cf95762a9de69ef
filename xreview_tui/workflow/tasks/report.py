"""The final report of a task, as Markdown."""

import json
from collections.abc import Iterator

from xreview_tui.core import marks
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import Task, gate_state
from xreview_tui.core.grounding import anchor_text
from xreview_tui.core.markdown import inline, quoted
from xreview_tui.core.results import Readiness
from xreview_tui.core.reviews import Review
from xreview_tui.core.views import ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import Record, archive_notes, read_record, reply_text
from xreview_tui.workflow.queries.review_view import view_of
from xreview_tui.workflow.queries.staleness import held_against

_GATE_WORDS = {"pass": "PASS", "override": "OVERRIDDEN", "not_required": "NOT_REQUIRED"}


def render_report(ctx: Context, task: Task, readiness: Readiness) -> str:
    records = [read_record(ctx, review.uid) for review in ctx.ledger.task_reviews(task.id)]
    views = [held_against(view_of(ctx, r, running=False), task.content_digest) for r in records]
    blocks = [
        "# Cross-provider review",
        *_summary(task, readiness),
        _machine_block(task, readiness, records, views),
        *_caveats(ctx, task, records, views),
    ]
    for record, view in zip(records, views, strict=True):
        blocks += _review(record, view)
    return "\n\n".join(blocks) + "\n"


def _summary(task: Task, readiness: Readiness) -> Iterator[str]:
    lines = [
        f"Branch: {inline(task.branch)}",
        f"Base: {task.base or 'none (an empty start)'}",
        f"Content digest: {task.content_digest}",
        f"Completed: {task.ended_at} by {task.ended_by}",
        *(inline(condition.detail) for condition in readiness.conditions),
    ]
    if not task.settings.required:
        lines.append("A gate was not required: gate.required = false.")
    yield "\n".join(f"- {line}" for line in lines)


def _cleanup(review: Review) -> str:
    return "archived" if review.closure and review.closure.archive else "closed"


def _rounds(record: Record) -> int:
    return sum(turn.verdict is not None for turn in record.turns)


def _machine_block(
    task: Task, readiness: Readiness, records: list[Record], views: list[ReviewView]
) -> str:
    """Holds nothing that a reviewer wrote, so no reviewer can forge it."""
    facts = {
        "status": "complete",
        "gate": _GATE_WORDS[readiness.conditions[2].basis or ""],
        "gate_required": task.settings.required,
        "base": task.base,
        "content_digest": task.content_digest,
        "checkpoint": readiness.checkpoint,
        "other_open_tasks": len(readiness.other_branches),
    }
    lines = [
        "cross_provider_review:",
        *(f"  {key}: {json.dumps(value)}" for key, value in facts.items()),
    ]
    lines.append("  reviews:" if records else "  reviews: []")
    for record, view in zip(records, views, strict=True):
        entry = {
            "review_id": view.review_id,
            "mode": view.mode,
            "reviewer": view.reviewer,
            "labels": view.labels,
            "rounds": _rounds(record),
            "verdict": view.verdict,
            "stale": view.stale,
            "findings": {finding.id: finding.mark_text for finding in view.findings},
            "cleanup": _cleanup(record.review),
        }
        lines.append(
            "    - "
            + "\n      ".join(f"{key}: {json.dumps(value)}" for key, value in entry.items())
        )
    return "\n".join(["```yaml", *lines, "```"])


def _caveats(
    ctx: Context, task: Task, records: list[Record], views: list[ReviewView]
) -> Iterator[str]:
    findings = [finding for record in records for finding in record.findings]
    kept = archive_notes(ctx).values()
    latest = gate_state(task).latest_round
    last_gate = [view for view in views if latest and view.review_id == latest.review_id]
    lists = {
        "Overrides": [f"{e.at}, {e.by}: {e.text}" for e in task.events if e.kind == "override"],
        "Rounds granted": [f"{e.at}, {e.by}" for e in task.events if e.kind == "grant"],
        "Unverified fixes": [f"{f.key}: {f.title}" for f in findings if marks.is_unverified(f)],
        "Transferred to the developer": [
            f"{f.key} ({f.mark}{', unseen' if marks.awaits_person(f) else ''}): {f.title}"
            for f in findings
            if f.mark in marks.TRANSFERS
        ],
        "Changed files withheld from the reviewer": [
            str(item) for view in views for item in view.withheld if item.changed
        ],
        "Not assessed": [gap for view in last_gate or views for gap in view.not_assessed],
        "Tasks still open on other branches": [
            f"{other.branch}: gate {gate_state(other).phase}, "
            f"{sum(map(marks.in_inbox, ctx.ledger.task_findings(other.id)))} findings waiting"
            for other in ctx.ledger.tasks(task.project_id, "open")
            if other.id != task.id
        ],
        "Sandboxes kept": [
            f"{n.name}, at {n.path}: {n.reason}" for n in kept if n.at >= task.opened_at
        ],
    }
    always = ("Overrides", "Unverified fixes", "Changed files withheld from the reviewer")
    for title, items in lists.items():
        if items or title in always:
            yield f"## {title}"
            yield "\n".join(f"- {inline(item)}" for item in dict.fromkeys(items)) or "None."


def _review(record: Record, view: ReviewView) -> Iterator[str]:
    closure = record.review.closure
    cleanup = "sandbox deleted"
    if closure and closure.archive:
        cleanup = f"sandbox moved to {closure.archive}: {closure.reason}"
    elif closure and closure.reason:
        cleanup = closure.reason
    verdicts: list[str] = [turn.verdict for turn in record.turns if turn.verdict]
    if view.verdict:
        verdicts[-1] = view.verdict_text
    labels = f" ({', '.join(view.labels)})" if view.labels else ""
    failed = [f"{a.reviewer} {a.outcome}" for a in view.attempts if not a.eligible]
    lines = [
        f"Mode: {view.mode}, on {view.subject}",
        f"Reviewer: {view.reviewer}{labels}. Author: {view.author}",
        f"Rounds: {len(verdicts)} ({', '.join(verdicts) or 'no verdict'})",
        *([f"Failed attempts: {', '.join(failed)}"] if failed else []),
        *(f"Check {check.name}: {check.status}" for check in view.checks),
        f"Cleanup: closed, {cleanup}",
    ]
    yield f"## Review {view.review_id}"
    yield "\n".join(f"- {inline(line)}" for line in lines)
    if message := reply_text(record.final_attempts(record.judged)):
        yield quoted(message)
    for turn in record.turns:
        if turn.dispute_summary:
            yield f"The reviewer's dispute summary, round {turn.iteration}:"
            yield quoted(turn.dispute_summary)
    for finding in worst_first(record.findings):
        yield from _finding(finding)


def _finding(finding: Finding) -> Iterator[str]:
    yield f"### {finding.id} {finding.severity}: {inline(finding.title)}"
    lines = [f"Mark: {marks.mark_text(finding)}"]
    if finding.place:
        lines.append(inline(f"At {finding.place}: {anchor_text(finding.citation)}"))
    if finding.explanation:
        lines.append(inline(f"{finding.raised_by}: {finding.explanation}"))
    for exchange in finding.debate:
        lines.append(inline(f"{exchange.by} disputed it: {exchange.position}"))
        lines.append(inline(f"{exchange.reviewer} answered ({exchange.status}): {exchange.reply}"))
    for entry in finding.marks:
        why = "; ".join(filter(None, (entry.ref, entry.note)))
        given = f"{inline(str(entry.by))} marked it {entry.mark or 'open again'}"
        lines.append(f"{given}: {inline(why)}" if why else given)
    yield "\n".join(f"- {line}" for line in lines)
