"""A person's decisions about a task. An agent can make none of them."""

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import GateEvent, Task, require_grant_allowed
from xreview_tui.core.results import TaskView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.tasks.check_lists import drop_failed
from xreview_tui.workflow.tasks.lifecycle import (
    current_task,
    ensure_saved,
    open_task,
    present_task,
    seen_with,
)
from xreview_tui.workflow.tasks.listing import task_view
from xreview_tui.workflow.tasks.report_file import reserve_report
from xreview_tui.workflow.tasks.work import Work


def _reason(text: str | None) -> str:
    if not text or not text.strip():
        raise XreviewError("reason_required", "This decision needs a reason.", "Add --reason TEXT.")
    return text.strip()


def acted_on(ctx: Context, branch: str | None) -> Task | None:
    """Return the task that a decision acts on: that branch's, or else the present one."""
    if branch and branch != ctx.branch():
        return open_task(ctx, branch)
    return present_task(ctx)


def _require_open(ctx: Context, branch: str | None = None) -> Task:
    if task := acted_on(ctx, branch):
        return task
    raise XreviewError(
        "no_task", f"No task is open on {branch or ctx.branch()}.", "See `xreview task list`."
    )


def _announced(ctx: Context, task: Task) -> TaskView:
    """Publish the task's reviews, so that control rooms see the decision, and return its view."""
    for review in ctx.ledger.task_reviews(task.id):
        publish(ctx, review)
    return task_view(ctx, task)


def override(ctx: Context, reason: str | None, shown: str | None = None) -> TaskView:
    """Let the present content, and no other, past the gate.

    `shown` is its digest when the person was asked, since an agent may edit while they type.
    """
    require_person(ctx.actor, "override the gate")
    text = _reason(reason)
    ctx.register()
    reserve_report(ctx, current_task(ctx))
    work = Work(ctx)
    digest, found = work.digest, seen_with(current_task(ctx, work), work)
    if shown not in (None, digest):
        cause = "The content has changed since you were asked, so nothing is overridden."
        raise XreviewError("files_changing", cause, "Look at the change, and decide again.")
    event = GateEvent(
        kind="override", at=clock.now(), by=ctx.actor, content_digest=digest, text=text
    )
    with ctx.ledger.writing():
        task = ensure_saved(ctx, found)
        task = ctx.ledger.save_task(replace(task, events=(*task.events, event)))
    return _announced(ctx, task)


def grant_round(ctx: Context) -> TaskView:
    """Give an escalated gate one more round."""
    require_person(ctx.actor, "grant another round")
    ctx.register()
    with ctx.ledger.writing():
        task = ensure_saved(ctx, _require_open(ctx))
        require_grant_allowed(task)
        event = GateEvent(kind="grant", at=clock.now(), by=ctx.actor)
        task = ctx.ledger.save_task(replace(task, events=(*task.events, event)))
    return _announced(ctx, task)


def drop_checks(ctx: Context, reason: str | None) -> TaskView:
    """Drop the checks that failed and have not passed since, so that they no longer block."""
    require_person(ctx.actor, "drop a failed check")
    text = _reason(reason)
    ctx.register()
    with ctx.ledger.writing():
        task = drop_failed(ctx, ensure_saved(ctx, _require_open(ctx)), text)
    return _announced(ctx, task)


def abandon(ctx: Context, reason: str | None, branch: str | None = None) -> TaskView:
    """End the task without completing it. Its sandboxes stay until they are closed."""
    require_person(ctx.actor, "abandon a task")
    text = _reason(reason)
    with ctx.project_lock(), ctx.ledger.writing():
        found = _require_open(ctx, branch)
        if not found.id:
            raise XreviewError(
                "no_task",
                f"No task is open on {found.branch}. What blocks it comes from another branch.",
                "See `xreview check`. To abandon that branch's task, add --branch BRANCH.",
            )
        task = ensure_saved(ctx, found)
        ended = replace(
            task, status="abandoned", ended_at=clock.now(), ended_by=ctx.actor, reason=text
        )
        task = ctx.ledger.save_task(ended)
    return _announced(ctx, task)
