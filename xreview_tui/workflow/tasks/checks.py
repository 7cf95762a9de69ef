"""A gate's mechanical checks, which run in the real project before any model is asked."""

import os
import shlex
import shutil
from contextvars import ContextVar
from functools import partial
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.gate import FailedChecks, Task, accepted_digests, check_name
from xreview_tui.core.proofs import SHELL_CANNOT_RUN
from xreview_tui.core.redaction import redact
from xreview_tui.core.results import GateDenied
from xreview_tui.core.reviews import CheckResult, Request
from xreview_tui.core.secrets.memory import SecretMemory
from xreview_tui.core.settings import Check
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import short_list
from xreview_tui.runtime.command import run_command
from xreview_tui.snapshot.content import Content
from xreview_tui.snapshot.git import GitError
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.tasks.callers import note_caller
from xreview_tui.workflow.tasks.check_lists import (
    Checks,
    in_project_file,
    not_dropped,
    project_checks,
    standing_checks,
)
from xreview_tui.workflow.tasks.checkout import Checkout, Shell, checkout_of, differing_paths
from xreview_tui.workflow.tasks.remembered import reviewed_checks

# The argv that runs a command in a folder. The entries that agents use unasked confine it.
SHELL: ContextVar[Shell] = ContextVar(
    "SHELL", default=lambda command, _: ["/bin/sh", "-c", command]
)

_PARSE_SEC = 10


def run_checks(
    ctx: Context,
    task: Task,
    request: Request,
    whole: Content | None,
    observer: Observer,
    commit: str | None = None,
    secrets: SecretMemory | None = None,
) -> tuple[CheckResult, ...]:
    """Run a review's checks, and record on the task which fail.

    It raises GateDenied unless each passes and leaves the content as it was. `whole` is the content
    under a gate, and `commit` has it if the working tree may not. A review of less runs only the
    checks that it names. `secrets` are those of a new snapshot.
    """
    if whole:
        note_caller(ctx, is_gate=True)
    from_project, is_trusted = project_checks(ctx, task) if whole else ((), True)
    standing = standing_checks(task, from_project) if whole else ()
    before = whole or content.present(ctx)
    checks = tuple(dict.fromkeys((*standing, *map(Check, request.checks))))
    results: dict[Check, CheckResult] = {}
    if not (is_trusted or request.trust_checks):
        why = "the project's file names it, and no person has trusted that list"
        results = {check: _result(check, "untrusted", detail=why) for check in from_project}
    elif checks:
        with checkout_of(ctx, before, commit, SHELL.get()) as checkout:
            for check in checks:
                observer.notice(f"Running check: {one_line(redact(check.command))}")
                results[check] = redacted(ctx, _run(ctx, check, before, checkout), secrets)
                if results[check].status != "passed":
                    break
    failed = {check: result for check, result in results.items() if result.status != "passed"}
    summary = " ".join(f"Check `{result.name}`: {result.detail}." for result in failed.values())
    if whole:
        record = FailedChecks(before.digest(), summary)
        _record(ctx, task, request, standing, results, record)
    if failed:
        check, result = next(iter(failed.items()))
        advice = _advice(ctx, task, check, result, commit)
        if (
            whole
            and not _is_dropped(ctx, task, check)
            and _fails_on_base(ctx, task, check, result, observer)
        ):
            advice = _way_out(ctx, task, check)
        raise GateDenied(
            "checks_untrusted" if result.status == "untrusted" else "check_failed",
            f"The gate fails, and no round was used. {summary}",
            advice,
            tuple(results.values()),
        )
    return tuple(results.values())


def _record(
    ctx: Context,
    task: Task,
    request: Request,
    standing: Checks,
    results: dict[Check, CheckResult],
    record: FailedChecks,
) -> None:
    """Record on the task which of a gate's checks fail, and what that gate was asked.

    A new command that cannot start is a typo, and is forgotten.
    """
    failed = {check: result for check, result in results.items() if result.status != "passed"}
    started = [check for check in failed if _has_started(ctx, task, check, failed[check])]
    is_typo = bool(failed) and not started and not failed.keys() & set(standing)
    if not (task.failing or task.failed_checks or task.unreviewed or (failed and not is_typo)):
        return
    ctx.register()
    with ctx.ledger.writing():
        saved = lifecycle.ensure_saved(ctx, task)
        left = (c for c in not_dropped(saved, saved.failing) if c in failed or c not in results)
        saved = replace(saved, failing=tuple(dict.fromkeys((*left, *started))))
        if failed:
            named = (c for c in request.checks if Check(c) in started or Check(c) not in failed)
            saved = replace(saved, unreviewed=Request(brief=request.brief, checks=(*named,)))
        # A failure on other content that has passed stays, or going back to that would be ready.
        others = accepted_digests(saved) - {record.content_digest}
        if not (is_typo or (saved.failed_checks and saved.failed_checks.content_digest in others)):
            saved = replace(saved, failed_checks=record if failed else None)
        ctx.ledger.save_task(saved)


def _is_dropped(ctx: Context, task: Task, check: Check) -> bool:
    """Whether it is a check of the base that the change takes out or alters."""
    return check in task.checks and check not in in_project_file(ctx)


def _advice(ctx: Context, task: Task, check: Check, result: CheckResult, commit: str | None) -> str:
    """Return what to do about a check that did not pass."""
    if result.status == "untrusted":
        return "A person can run `xreview trust`; CI passes --trust-checks."
    if _is_dropped(ctx, task, check):
        return (
            f"`{result.name}` is the base's check, which this change drops or alters. That takes a "
            "person: `xreview trust`, or for CI its name in the setting gate.dropped_checks."
        )
    advice = "Fix that, then run the command again."
    if check in task.failing:
        drop = "`xreview task drop-checks --reason TEXT`"
        advice += f" It runs until it passes, or a person runs {drop}."
    if commit and content.present_digest(ctx) != content.committed(ctx, commit).digest():
        advice += (
            " It ran in a clean checkout, which lacks ignored files such as build output. "
            "With the rest stashed (git stash -u), it runs in the project."
        )
    return advice


def _fails_on_base(
    ctx: Context, task: Task, check: Check, result: CheckResult, observer: Observer
) -> bool:
    """Whether the check ends with the same failure in a clean checkout of the task's base.

    It runs there once for each base. False if that cannot be tried.
    """
    base = task.start.earliest
    if result.status != "failed" or not base or task.base_unknown:
        return False
    key = sha256(f"{base} {check.command}".encode(errors="replace")).hexdigest()
    if (code := ctx.ledger.fact(ctx.project_id, "check_on_base", key, int)) is None:
        try:
            at_base = content.committed(ctx, base)
            with checkout_of(ctx, at_base, base, SHELL.get(), for_advice=True) as checkout:
                observer.notice(f"Running it on the task's base too: {result.name}")
                code = _run(ctx, check, at_base, checkout).exit_code or 0
        except (GateDenied, GitError):  # The check's own failure is what has to be reported.
            return False
        ctx.ledger.save_fact(ctx.register(), "check_on_base", key, code)
    return code == result.exit_code


def _way_out(ctx: Context, task: Task, check: Check) -> str:
    """Return what to do about a check that fails on the base too."""
    drop = "run `xreview task drop-checks --reason TEXT`"
    if check in project_checks(ctx, task)[0]:
        drop = f"take it out of {PROJECT_CONFIG} and run `xreview trust`"
    elif check in standing_checks(None, ()):
        drop = f"take it out of their config.toml and {drop}"
    return (
        f"It fails on the task's base ({(task.start.earliest or '')[:10]}) too, in a clean "
        f"checkout, so this change may not be the cause. Fix it here, or a person can {drop}."
    )


def _has_started(ctx: Context, task: Task, check: Check, result: CheckResult) -> bool:
    """Whether a check's program has run: in an earlier review, or as the shell could find it."""
    if result.status == "untrusted":
        return False
    if check.command in reviewed_checks(ctx, task):
        return True
    if run_command(["/bin/sh", "-n", "-c", check.command], ctx.root, {}, _PARSE_SEC).exit_code:
        return False
    if result.exit_code not in SHELL_CANNOT_RUN:
        return True
    words = shlex.shlex(check.command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    program = next((word for word in words if "=" not in word), "")
    return shutil.which(ctx.root / program if "/" in program else program) is not None


def _result(check: Check, status: str, **fields: object) -> CheckResult:
    given = {"name": check_name(check), "command": redact(check.command), "status": status}
    return msgspec.convert(given | fields, CheckResult)


def _run(ctx: Context, check: Check, before: Content, checkout: Checkout) -> CheckResult:
    argv = checkout.argv(SHELL.get(), check.command)
    ran = run_command(argv, checkout.cwd, dict(os.environ), check.timeout_sec)
    code = ran.exit_code
    result = partial(_result, check, exit_code=code, output=ran.output)
    if code is None or code in SHELL_CANNOT_RUN:
        return result("could_not_run", detail=ran.problem or f"it could not run (exit {code})")
    if changed := differing_paths(before, checkout.content(ctx)):
        ending = f", and exited with {code}" if code else ""
        return result("changed_content", detail=f"it changed {short_list(changed)}{ending}")
    return result("failed" if code else "passed", detail=f"it exited with {code}")
