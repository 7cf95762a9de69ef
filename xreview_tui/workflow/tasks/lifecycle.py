"""Finding the present task, and opening one.

A task opens with its first review, and pins its base and its gate settings then. Both come from the
base commit, so that a change cannot write the rules for its own review.
"""

import msgspec
from msgspec.structs import replace

from xreview_tui.config.files import MAX_CONFIG_BYTES, parse_toml
from xreview_tui.config.load import Table, merge, project_table, user_table, validate
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.settings import Settings
from xreview_tui.runtime import clock
from xreview_tui.runtime.caller import is_confined
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks.bases import former_names, left_out, task_base


def open_task(ctx: Context, branch: str | None = None) -> Task | None:
    """A task follows its branch through a rename."""
    name = branch or ctx.branch()
    tasks = {task.branch: task for task in ctx.ledger.tasks(ctx.project_id, "open")}
    if name in tasks or not tasks or not ctx.is_git:
        return tasks.get(name)
    renamed = next((tasks[old] for old in former_names(ctx, name) if old in tasks), None)
    if renamed is None or is_confined():
        return renamed and replace(renamed, branch=name)
    with ctx.ledger.writing():
        return ctx.ledger.save_task(replace(ctx.ledger.task(renamed.id), branch=name))


def latest_task(ctx: Context) -> Task | None:
    """This branch's, open or ended."""
    return open_task(ctx) or ctx.ledger.latest_task(ctx.project_id, ctx.branch())


def current_task(ctx: Context, base: str | None = None) -> Task:
    """This branch's open task, or the unsaved one (id 0) that a review would open."""
    if task := open_task(ctx):
        return task
    pinned = task_base(ctx, base) if ctx.is_git else None
    usual = task_base(ctx, None) if pinned and base else pinned
    skipped = left_out(ctx, usual, pinned)
    # A late --base must not bring the branch's own settings into force.
    at_base = project_table_at(ctx, usual if skipped else pinned)
    chosen = ctx.ledger.fact(ctx.project_id, "setting", "gate", Table)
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
