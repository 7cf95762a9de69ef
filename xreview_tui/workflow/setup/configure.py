"""Seeing and changing settings."""

import msgspec
from msgspec.structs import replace

from xreview_tui.config import edit
from xreview_tui.config.load import Table, lookup, merge, project_table, user_config_path
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.actors import require_person
from xreview_tui.core.results import Saved
from xreview_tui.core.settings import PERSON_ONLY, GateSettings
from xreview_tui.reviewers.profiles import resolve
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.authors import authors_named


def set_value(ctx: Context, key: str, text: str, in_project: bool = False) -> Saved:
    """Into the user's file, or the project's."""
    ctx.require_unconfined()
    change = edit.as_table(key, text, in_project)
    key, value = next(edit.leaves(change))
    if any(lookup(change, guarded) is not None for guarded in PERSON_ONLY):
        require_person(ctx.actor, f"change {key}")
    authors_named(ctx, tuple(change.get("author", ())))
    for name in change.get("reviewers", ()):
        resolve(name, ctx.settings)
    path = ctx.root / PROJECT_CONFIG if in_project else user_config_path()
    edit.update(path, change, in_project)
    notices = _repin(ctx, change["gate"], in_project) if "gate" in change else []
    if in_project and "trunk" in change:  # The file alone would count only once it is on the trunk.
        for project_id in (ctx.register(), *ctx.worktree_ids()[1:]):
            ctx.ledger.save_fact(project_id, "setting", "trunk", change["trunk"])
    if not in_project and lookup(project_table(ctx.root), key) not in (None, value):
        notices.append(f"{PROJECT_CONFIG} also sets {key}; pass --project to change it there.")
    ctx.reload_settings()
    return Saved(key, edit.masked(key, value), str(path), notices)


def _repin(ctx: Context, gate: Table, in_project: bool) -> list[str]:
    """A task pins its gate settings against its agent, not against the developer."""
    if not in_project and not ctx.project_id:
        return []
    project_id = ctx.register()
    with ctx.ledger.writing():
        if in_project:
            chosen = ctx.ledger.fact(project_id, "setting", "gate", Table) or {}
            ctx.ledger.save_fact(project_id, "setting", "gate", chosen | gate)
        tasks = ctx.ledger.tasks_among(ctx.worktree_ids(), "open")
        for task in tasks:
            settings = msgspec.convert(
                merge(msgspec.to_builtins(task.settings), gate), GateSettings
            )
            ctx.ledger.save_task(replace(task, settings=settings))
    return ["It applies to this project's open tasks too."] if tasks else []
