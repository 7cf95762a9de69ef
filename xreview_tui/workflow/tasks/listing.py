"""Tasks as the fronts show them."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from xreview_tui.core.completion import override_for, what_rounds_show
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task, escalating_round, gate_state, is_failing, standing_blocks
from xreview_tui.core.results import TaskView
from xreview_tui.core.titles import task_title
from xreview_tui.core.views import ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import review_view
from xreview_tui.workflow.queries.lookup import handle_of
from xreview_tui.workflow.queries.staleness import NOT_READ, PresentDigests
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.queries.verify import deciding_problems
from xreview_tui.workflow.tasks.lifecycle import (
    as_moved,
    current_task,
    findings_of,
    open_task,
    open_tasks,
    present_task,
)


def open_findings(ctx: Context, task: Task, inbox: list[Finding]) -> int:
    """Count the task's share of the inbox, so that the tasks add up to what `status` says."""
    own = {review.review_id for review in ctx.ledger.task_reviews(task.id)}
    return sum(finding.review_id in own for finding in inbox)


def task_view(ctx: Context, task: Task, inbox: list[Finding] | None = None) -> TaskView:
    """Return the task's view. For the present task's PASS or override, it reads the project."""
    state = gate_state(task)
    if inbox is None:
        inbox = ctx.ledger.inbox(ctx.project_id)
    escalation = escalating_round(task)
    shown = TaskView(
        id=task.id,
        branch=task.branch,
        status=task.status,
        current=task.status == "open" and task.branch == ctx.branch(),
        base=task.base,
        opened_at=task.opened_at,
        ended_at=task.ended_at,
        reviews=list(task.review_ids) or [r.review_id for r in ctx.ledger.task_reviews(task.id)],
        open_findings=open_findings(ctx, task, inbox),
        gate=state.phase,
        gate_required=task.settings.required,
        fails_in_a_row=state.fails,
        max_rounds=state.allowed,
        escalate_to_user=escalation is not None,
        dispute_summary=escalation.text if escalation else None,
        authors=task.authors,
        reason=task.reason,
        title=task_title(task.branch, ctx.ledger.task_reviews(task.id)),
    )
    return _compared(ctx, task, shown)


def _compared(ctx: Context, task: Task, view: TaskView) -> TaskView:
    """Return the view with `gate` and `stale` as they are for the working tree."""
    has_passed = view.current and view.gate in ("passed", "overridden")
    if not has_passed or (digest := PresentDigests(ctx).of(committed=False)) is None:
        return view
    if override_for(task, digest):
        return replace(view, stale=False, gate="overridden")
    blocks, problems = standing_blocks(findings_of(ctx, task)), deciding_problems(ctx, task, digest)
    basis, _ = what_rounds_show(task, blocks, digest, problems, partial(handle_of, ctx))
    if basis == "pass":
        return replace(view, stale=False, gate="passed")
    if basis == "stale" or view.gate == "overridden":
        return replace(view, stale=True, gate="stale")
    return replace(view, gate="unreviewed" if basis in ("partial", "receipt_invalid") else "failed")


def list_tasks(ctx: Context, ended_too: bool = False) -> list[TaskView]:
    tasks = ctx.ledger.tasks(ctx.project_id, None if ended_too else "open")
    with suppress(XreviewError, OSError):  # A listing must still work. `check` names the cause.
        if open_tasks(ctx):
            present = current_task(ctx)
            others = [task for task in as_moved(tasks, present) if task.id != present.id]
            tasks = sorted([present, *others] if present.id else others, key=lambda task: -task.id)
    inbox = ctx.ledger.inbox(ctx.project_id)
    return [task_view(ctx, task, inbox) for task in tasks]


def unjudged(ctx: Context) -> list[ReviewView]:
    """Return the reviews that have no verdict, and so keep an empty inbox from being an all-clear.

    A closed review counts while its task is open, and no later verdict covers its subject.
    """
    found = [one for one in overview(ctx, now=NOT_READ) if not (one.foreign or one.is_judged)]
    task, judged = open_task(ctx), set()
    for review in reversed(ctx.ledger.task_reviews(task.id) if task else []):
        if (shown := review_view.view(ctx, review, NOT_READ)).is_judged:
            if review.scope.whole:
                break
            judged.add(shown.subject)
        elif review.status == "closed" and shown.subject not in judged and not shown.on_disk:
            found.append(shown)
    return found


def escalation(ctx: Context) -> TaskView | None:
    """Return the present task, if it waits for a person."""
    task = present_task(ctx) if any(map(is_failing, open_tasks(ctx))) else None
    return task_view(ctx, task) if task and escalating_round(task) else None


def stored_report(ctx: Context, task_id: int | None = None) -> str:
    """Return the report of a completed task; by default the latest."""
    done = ctx.ledger.tasks(ctx.project_id, "completed")
    if report := next((task.report for task in done if task_id in (None, task.id)), None):
        return report
    raise XreviewError(
        "no_task", "There is no such completed task.", "See `xreview task list --all`."
    )


def numbered_task(ctx: Context, number: int) -> TaskView:
    """Return the view of the task with this number."""
    return task_view(ctx, ctx.ledger.task(number))
