"""What the settings at the task's base say about a change."""

from collections.abc import Collection

from xreview_tui.config.load import settings_from, user_table
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.coverage import FileKind
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.file_kinds import ATTRIBUTES, classify
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Base, Scope
from xreview_tui.core.settings import GateSettings
from xreview_tui.core.text import path_text
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.attributes import attributes_in
from xreview_tui.snapshot.content import FileEntry
from xreview_tui.snapshot.git import FILE, Git
from xreview_tui.snapshot.policy import AGENT_CONFIG, SECRET, Policy
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.scopes import Snapshot
from xreview_tui.workflow.queries.content import base_tree
from xreview_tui.workflow.tasks.base_settings import (
    project_table_at,
    task_settings,
    with_persons_values,
)


def base_and_settings(ctx: Context, scope: Scope, task: Task | None) -> tuple[Base, GateSettings]:
    """Return the task's base and its settings there, so that a change cannot set its own rules."""
    if task and not task.base_unknown:
        return task.start, task.settings
    base = Base(scope.trunk) if scope.trunk else scope.start
    at_base = project_table_at(ctx, base) if base.commit else {}
    return base, task_settings(ctx, at_base).gate


def file_kinds(
    ctx: Context, scope: Scope, task: Task | None, paths: Collection[str]
) -> dict[str, FileKind]:
    """Classify changed files as source, docs, generated and so on, by the base's rules."""
    base, settings = base_and_settings(ctx, scope, task)
    tree = base_tree(ctx, base) if paths else {}
    return classify(paths, attributes_in(Git(ctx.root), tree, paths, ATTRIBUTES), settings, tree)


def require_base_view(ctx: Context, task: Task, snapshot: Snapshot) -> None:
    """Refuse an agent's gate if the task's own edit to the settings hides or exposes a file."""
    at_base = with_persons_values(ctx, project_table_at(ctx, task.start))
    pinned = settings_from(user_table(), at_base)
    present = ctx.settings
    same = (
        pinned.secrets == present.secrets and pinned.limits.file_bytes == present.limits.file_bytes
    )
    if same or ctx.actor.kind == "person":
        return
    then, now, selection = Policy(pinned), Policy(present), snapshot.selection
    changed = {item.path for item in selection.withheld if item.changed}
    gone = {name.encode(): FileEntry(FILE, "") for name in changed}
    affected = [
        path_text(path)
        for path, e in (gone | selection.content.entries).items()
        if (before := then.withholds(path, e.size, e.is_key))
        != now.withholds(path, e.size, e.is_key)
        if before in (SECRET, AGENT_CONFIG) or (before is None and path_text(path) in changed)
    ]
    affected += [path_text(path) for path in selection.masking.allowed if not then.allows(path)]
    if affected:
        raise XreviewError(
            "settings_changed",
            f"This task's own edit to {PROJECT_CONFIG} hides or exposes {short_list(affected)}.",
            "A person can run the gate, or put that setting in their own config.toml.",
        )
