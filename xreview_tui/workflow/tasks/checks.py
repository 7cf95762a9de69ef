"""A gate's mechanical checks, which run in the real project before any model is asked."""

import os
from contextvars import ContextVar
from functools import partial

import msgspec
from msgspec.structs import replace

from xreview_tui.config.load import project_table, user_table
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import FailedChecks, Task
from xreview_tui.core.redaction import redact
from xreview_tui.core.results import GateDenied
from xreview_tui.core.reviews import CheckResult, Request
from xreview_tui.core.settings import Check
from xreview_tui.core.text import one_line, path_text, short_list
from xreview_tui.core.views import CheckView
from xreview_tui.runtime.command import run_command
from xreview_tui.snapshot.content import Content
from xreview_tui.workflow.context import Context, Observer
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.views import as_views

Checks = tuple[Check, ...]

# What runs a check's command. The entry from Codex's sandbox puts it back inside one.
SHELL: ContextVar[tuple[str, ...]] = ContextVar("SHELL", default=("/bin/sh", "-c"))

_SHELL_CANNOT_RUN = (126, 127)


def _trusted(ctx: Context) -> Checks | None:
    return ctx.ledger.fact(ctx.project_id, "trust", "checks", Checks)


def _written(ctx: Context) -> Checks:
    return msgspec.convert(project_table(ctx.root).get("check", ()), Checks)


def project_checks(ctx: Context, task: Task) -> tuple[Checks, bool]:
    """The project's checks, and whether a person has trusted exactly those.

    A change can add a check by itself. To drop or alter one of the base's takes a person.
    """
    written, trusted = _written(ctx), _trusted(ctx)
    if written and written == trusted:
        return written, True
    checks = tuple(dict.fromkeys((*task.checks, *written)))
    return checks, not checks or checks == trusted


def checks_to_trust(ctx: Context) -> Checks:
    """The project's present list. It may be empty where the task began with some."""
    require_person(ctx.actor, "trust a project's checks")
    written, task = _written(ctx), lifecycle.open_task(ctx)
    if not written and not (task and task.checks):
        hint = "Add [[check]] entries to .xreview.toml."
        raise XreviewError("no_checks", "The project has no checks.", hint)
    return written


def trust(ctx: Context, shown: Checks) -> None:
    require_person(ctx.actor, "trust a project's checks")
    project_id = ctx.register()
    with ctx.ledger.writing():
        ctx.ledger.save_fact(project_id, "trust", "checks", shown)
        if task := lifecycle.open_task(ctx):
            ctx.ledger.save_task(replace(task, checks=shown))


def _users_own() -> Checks:
    return msgspec.convert(user_table().get("check", ()), Checks)


def has_checks(ctx: Context, task: Task, request: Request) -> bool:
    return bool(request.checks or _users_own() or project_checks(ctx, task)[0])


def run_checks(
    ctx: Context, task: Task, request: Request, whole: Content | None, observer: Observer
) -> tuple[CheckResult, ...]:
    """Raises a Denial unless every check passes and leaves the content as it was.

    `whole` is the content under a gate. A review of less runs only the checks that it names.
    """
    from_project, is_trusted = project_checks(ctx, task) if whole else ((), True)
    own = _users_own() if whole else ()
    before = whole or content.present(ctx)
    checks = dict.fromkeys((*own, *from_project, *map(Check, request.checks)))
    results: list[CheckResult] = []
    if not (is_trusted or request.trust_checks):
        why = "the project's file names it, and no person has trusted that list"
        results = [_result(check, "untrusted", detail=why) for check in from_project]
    for check in () if results else checks:
        observer.notice(f"Running check: {one_line(redact(check.command))}")
        results.append(_run(ctx, check, before))
        if results[-1].status != "passed":
            break
    failed = [result for result in results if result.status != "passed"]
    summary = " ".join(f"Check `{result.name}`: {result.detail}." for result in failed)
    if whole and (failed or task.failed_checks):
        ctx.register()
        with ctx.ledger.writing():
            record = FailedChecks(before.digest(), summary) if failed else None
            ctx.ledger.save_task(replace(lifecycle.ensure_saved(ctx, task), failed_checks=record))
    if failed:
        untrusted = failed[0].status == "untrusted"
        raise GateDenied(
            "checks_untrusted" if untrusted else "check_failed",
            f"The gate fails, and no round was used. {summary}",
            "A person can run `xreview trust`; CI passes --trust-checks."
            if untrusted
            else "Fix that, then run the gate again.",
            as_views(results, CheckView),
        )
    return tuple(results)


def _result(check: Check, status: str, **fields: object) -> CheckResult:
    command = redact(check.command)
    given = {"name": one_line(check.name or command, 80), "command": command, "status": status}
    return msgspec.convert(given | fields, CheckResult)


def _run(ctx: Context, check: Check, before: Content) -> CheckResult:
    ran = run_command([*SHELL.get(), check.command], ctx.root, dict(os.environ), check.timeout_sec)
    code, result = (
        ran.exit_code,
        partial(_result, check, exit_code=ran.exit_code, output=ran.output),
    )
    if code is None or code in _SHELL_CANNOT_RUN:
        return result("could_not_run", detail=ran.problem or f"it could not run (exit {code})")
    old, new = before.tree(), content.present(ctx).tree()
    if changed := sorted(path_text(p) for p in old.keys() | new.keys() if old.get(p) != new.get(p)):
        ending = f", and exited with {code}" if code else ""
        return result("changed_content", detail=f"it changed {short_list(changed)}{ending}")
    return result("failed" if code else "passed", detail=f"it exited with {code}")
