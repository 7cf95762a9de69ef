"""Opening a task, and a person's decisions about it."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from xreview_tui.config.files import MAX_CONFIG_BYTES, parse_toml
from xreview_tui.config.load import Table, merge, project_table, user_table, validate
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core import marks
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import GateEvent, Phase, Task, gate_state, require_grant_allowed
from xreview_tui.core.settings import Settings
from xreview_tui.runtime import clock
from xreview_tui.runtime.caller import is_confined
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.tasks.bases import former_names, left_out, task_base


class TaskView(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    branch: str
    status: str
    current: bool
    base: str | None
    opened_at: str
    ended_at: str | None
    reviews: list[str]
    open_findings: int
    gate: Phase | Literal["stale"]
    gate_required: bool
    fails_in_a_row: int
    max_rounds: int
    escalate_to_user: bool
    dispute_summary: str | None
    authors: tuple[str, ...]
    reason: str | None


def open_task(ctx: Context, branch: str | None = None) -> Task | None:
    """A task follows its branch through a rename."""
    name = branch or ctx.branch()
    tasks = (
        {task.branch: task for task in ctx.ledger.tasks(ctx.project_id, "open")}
        if ctx.project_id
        else {}
    )
    if name in tasks or not tasks or not ctx.is_git:
        return tasks.get(name)
    renamed = next((tasks[old] for old in former_names(ctx, name) if old in tasks), None)
    if renamed is None or is_confined():
        return renamed and replace(renamed, branch=name)
    with ctx.ledger.writing():
        return ctx.ledger.save_task(replace(ctx.ledger.task(renamed.id), branch=name))


def current_task(ctx: Context, base: str | None = None) -> Task:
    """This branch's open task, or the unsaved one (id 0) that a review would open."""
    if task := open_task(ctx):
        return task
    pinned = task_base(ctx, base) if ctx.is_git else None
    usual = task_base(ctx, None) if pinned and base else pinned
    skipped = left_out(ctx, usual, pinned)
    # A late --base must not bring the branch's own settings into force.
    at_base = project_table_at(ctx, usual if skipped else pinned)
    chosen = ctx.ledger.fact(ctx.project_id, "setting", "gate", Table) if ctx.project_id else None
    # A value that a person chose counts before it is committed, while the file still holds it.
    working = project_table(ctx.root).get("gate", {})
    vouched = {key: value for key, value in (chosen or {}).items() if working.get(key) == value}
    table = merge(
        merge(user_table(), at_base), {"gate": vouched, "check": at_base.get("check", [])}
    )
    settings = msgspec.convert(table, Settings)
    return Task(
        project_id=ctx.project_id,
        branch=ctx.branch(),
        base=pinned,
        left_out=skipped,
        opened_at=clock.now(),
        settings=settings.gate,
        checks=settings.check,
    )


def ensure_saved(ctx: Context, task: Task) -> Task:
    """The ledger's present version of a task, opening it if need be. Call inside `writing()`."""
    if not task.id:
        return open_task(ctx, task.branch) or ctx.ledger.save_task(
            replace(task, project_id=ctx.project_id)
        )
    if (fresh := ctx.ledger.task(task.id)).status != "open":
        raise XreviewError(
            "task_ended", f"The task has just been {fresh.status}.", "Run the command again."
        )
    return fresh


def project_table_at(ctx: Context, base: str | None) -> Table:
    """So that a change cannot write the settings for its own review."""
    if base is None:
        return project_table(ctx.root)
    git = Git(ctx.root)
    row = git.run("ls-tree", base, "--", PROJECT_CONFIG).split()
    if not row or not row[0].startswith(b"100"):
        return {}
    source = f"{PROJECT_CONFIG} at {base[:10]}"
    (data,) = git.blobs([row[2].decode()], MAX_CONFIG_BYTES + 1)
    try:
        return validate(parse_toml(data or b"", source), source, from_project=True)
    except XreviewError:
        return {}  # History cannot be corrected, and a file that never loaded never had any force.


def task_view(ctx: Context, task: Task) -> TaskView:
    state = gate_state(task)
    escalation = state.latest_round if state.escalated and task.status == "open" else None
    return TaskView(
        id=task.id,
        branch=task.branch,
        status=task.status,
        current=task.status == "open" and task.branch == ctx.branch(),
        base=task.base,
        opened_at=task.opened_at,
        ended_at=task.ended_at,
        reviews=list(task.review_ids) or [r.review_id for r in ctx.ledger.task_reviews(task.id)],
        open_findings=sum(map(marks.needs_disposition, ctx.ledger.task_findings(task.id))),
        gate=state.phase,
        gate_required=task.settings.required,
        fails_in_a_row=state.fails,
        max_rounds=state.allowed,
        escalate_to_user=escalation is not None,
        dispute_summary=escalation.text if escalation else None,
        authors=task.authors,
        reason=task.reason,
    )


def list_tasks(ctx: Context, ended_too: bool = False, limit: int = -1) -> list[TaskView]:
    if not ctx.project_id:
        return []
    open_task(ctx)  # Follows a rename first.
    tasks = ctx.ledger.tasks(ctx.project_id, None if ended_too else "open", limit)
    return [_with_staleness(ctx, task, task_view(ctx, task)) for task in tasks]


def _with_staleness(ctx: Context, task: Task, view: TaskView) -> TaskView:
    vouched = view.current and view.gate in ("passed", "overridden")
    if vouched and task.events[-1].content_digest != content.present_digest(ctx):
        return replace(view, gate="stale")
    return view


def stored_report(ctx: Context, task_id: int | None = None) -> str:
    """Of a completed task; by default the latest."""
    done = ctx.ledger.tasks(ctx.project_id, "completed") if ctx.project_id else []
    if report := next((task.report for task in done if task_id in (None, task.id)), None):
        return report
    raise XreviewError(
        "no_task", "There is no such completed task.", "See `xreview task list --all`."
    )


def _reason(text: str | None) -> str:
    if not text or not text.strip():
        raise XreviewError("reason_required", "This decision needs a reason.", "Add --reason TEXT.")
    return text.strip()


def _require_open(ctx: Context, branch: str | None = None) -> Task:
    if task := open_task(ctx, branch):
        return task
    raise XreviewError(
        "no_task", f"No task is open on {branch or ctx.branch()}.", "See `xreview task list`."
    )


def _announced(ctx: Context, task: Task) -> TaskView:
    for review in ctx.ledger.task_reviews(task.id):
        publish(ctx, review)
    return task_view(ctx, task)


def override(ctx: Context, reason: str | None) -> TaskView:
    """Let the present content, and no other, past the gate."""
    require_person(ctx.actor, "override the gate")
    text = _reason(reason)
    ctx.register()
    digest, task = content.present(ctx).digest(), current_task(ctx)
    event = GateEvent(
        kind="override", at=clock.now(), by=ctx.actor, content_digest=digest, text=text
    )
    with ctx.ledger.writing():
        task = ensure_saved(ctx, task)
        task = ctx.ledger.save_task(replace(task, events=(*task.events, event)))
    return _announced(ctx, task)


def grant_round(ctx: Context) -> TaskView:
    require_person(ctx.actor, "grant another round")
    ctx.require_unconfined()
    with ctx.ledger.writing():
        task = _require_open(ctx)
        require_grant_allowed(task)
        event = GateEvent(kind="grant", at=clock.now(), by=ctx.actor)
        task = ctx.ledger.save_task(replace(task, events=(*task.events, event)))
    return _announced(ctx, task)


def abandon(ctx: Context, reason: str | None, branch: str | None = None) -> TaskView:
    """Ends the task without completing it. Its sandboxes stay until they are closed."""
    require_person(ctx.actor, "abandon a task")
    text = _reason(reason)
    with ctx.project_lock(), ctx.ledger.writing():
        task = _require_open(ctx, branch)
        ended = replace(
            task, status="abandoned", ended_at=clock.now(), ended_by=ctx.actor, reason=text
        )
        task = ctx.ledger.save_task(ended)
    return _announced(ctx, task)
