"""Which checks apply to a task, which a person has trusted, and dropping one."""

import msgspec
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config.load import Table, project_table, user_table
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task, check_name
from xreview_tui.core.reviews import Request
from xreview_tui.core.settings import Check
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import lifecycle

Checks = tuple[Check, ...]


def _trusted(ctx: Context) -> Checks | None:
    return ctx.ledger.fact(ctx.project_id, "trust", "checks", Checks)


def _may_run(ctx: Context, checks: Checks) -> bool:
    """Whether a person has trusted exactly this list, in any worktree of the clone."""
    trusted = (ctx.ledger.fact(one, "trust", "checks", Checks) for one in ctx.worktree_ids())
    return not checks or checks in trusted


def checks_in(table: Table) -> Checks:
    return msgspec.convert(table.get("check", ()), Checks)


def in_project_file(ctx: Context) -> Checks:
    """Return the checks that the project's settings file lists now."""
    return checks_in(project_table(ctx.settings_root()))


def is_file_trusted(ctx: Context) -> bool:
    """Whether the project's file lists no checks, or exactly those that a person has trusted."""
    return _may_run(ctx, in_project_file(ctx))


def not_dropped(task: Task, checks: Checks) -> Checks:
    """Return the checks that the task's `gate.dropped_checks` does not name."""
    dropped = set(task.settings.dropped_checks)
    return tuple(check for check in checks if not {check.name, check.command} & dropped)


def project_checks(ctx: Context, task: Task) -> tuple[Checks, bool]:
    """Return the project's checks, and whether a person has trusted exactly those.

    A change can add a check by itself. To drop or alter one of the base's takes a person in this
    worktree, since the list that another has trusted may be an older one.
    """
    written = in_project_file(ctx)
    if written and written == _trusted(ctx):
        return written, True
    checks = tuple(dict.fromkeys((*not_dropped(task, task.checks), *written)))
    return checks, _may_run(ctx, checks)


def has_any(ctx: Context) -> bool:
    """Whether the project's file lists checks, or did so when the present task began."""
    return bool(in_project_file(ctx) or ((task := lifecycle.present_task(ctx)) and task.checks))


def checks_to_trust(ctx: Context) -> Checks:
    """Return the project's list for a person to trust. It is empty if the change drops them all."""
    require_person(ctx.actor, "trust a project's checks")
    if not has_any(ctx):
        cause = "The project has no checks, and no setting that needs trust."
        raise XreviewError("no_checks", cause, "Add [[check]] entries to .xreview.toml.")
    return in_project_file(ctx)


def trust(ctx: Context, shown: Checks) -> None:
    """Record a person's trust in this list of checks, and make it the present task's."""
    require_person(ctx.actor, "trust a project's checks")
    project_id, found = ctx.register(), lifecycle.present_task(ctx)
    with ctx.ledger.writing():
        before = _trusted(ctx) or ()
        ctx.ledger.save_fact(project_id, "trust", "checks", shown)
        if found:
            task = lifecycle.ensure_saved(ctx, found)
            gone = {*task.checks, *before} - set(shown)
            task = _without(ctx, task, [c for c in task.failing if c in gone], "a new list")
            ctx.ledger.save_task(replace(task, checks=shown))


def drop_failed(ctx: Context, task: Task, reason: str) -> Task:
    """Drop the task's failing checks, with a reason. Call it inside `writing()`.

    One that is configured runs again until it is taken out there.
    """
    if not task.failing:
        raise XreviewError("no_checks", "No failed check stands.", "See `xreview check`.")
    commands = {check.command for check in task.failing}

    def cleared(request: Request) -> Request:
        return replace(request, checks=tuple(c for c in request.checks if c not in commands))

    for review in ctx.ledger.task_reviews(task.id):
        ctx.ledger.update_review(review.uid, request=cleared(review.request))
    task = replace(task, unreviewed=task.unreviewed and cleared(task.unreviewed))
    return ctx.ledger.save_task(_without(ctx, task, list(task.failing), reason))


def _without(ctx: Context, task: Task, checks: list[Check], reason: str) -> Task:
    """Return the task with these checks no longer failing, and a note of who dropped them."""
    if not checks:
        return task
    notes = [f"{check_name(check)}: {clock.now()}, {ctx.actor}: {reason}" for check in checks]
    failing = tuple(check for check in task.failing if check not in checks)
    return replace(task, failing=failing, failed_checks=None, dropped=(*task.dropped, *notes))


def standing_checks(task: Task | None, from_project: Checks) -> Checks:
    """Return the checks that run unasked: the user's, the project's, and any still failing."""
    users_own = checks_in(user_table())
    return (*users_own, *from_project, *(not_dropped(task, task.failing) if task else ()))


def every_check(ctx: Context, task: Task | None, request: Request) -> Checks:
    """Return the checks that run unasked, and those that the request adds."""
    from_project = project_checks(ctx, task)[0] if task else in_project_file(ctx)
    return tuple(dict.fromkeys((*standing_checks(task, from_project), *map(Check, request.checks))))
