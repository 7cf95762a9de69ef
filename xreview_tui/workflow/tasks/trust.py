"""A person's trust in the project's file: asking for it, keeping it, and CI's way without it."""

import os

import msgspec
from msgspec.structs import replace

from xreview_tui.config.load import Table, loosenings_in, merge, project_table, with_value
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import TrustRequest
from xreview_tui.core.reviews import Request
from xreview_tui.core.settings import GateSettings
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import short_list
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import check_lists

_DECISION = "trust a project's checks and settings"


def to_trust(ctx: Context) -> TrustRequest:
    """Return all in the project's file that needs trust, whether or not it has that already."""
    require_person(ctx.actor, _DECISION)
    settings = tuple(loosenings_in(project_table(ctx.settings_root())))
    if settings and not check_lists.has_any(ctx):
        return TrustRequest(None, settings)
    return TrustRequest(check_lists.checks_to_trust(ctx), settings)


def trust(ctx: Context, shown: TrustRequest) -> None:
    """Trust what the person was shown, and so no edit that was made since then."""
    require_person(ctx.actor, _DECISION)
    if shown.checks is not None:
        check_lists.trust(ctx, shown.checks)
    trusted = ctx.trusted_values()
    for setting in shown.settings:
        trusted = with_value(trusted, setting.path, setting.value)
    keep_trusted(ctx, trusted)
    repin(ctx, {s.path[1]: s.value for s in shown.settings if s.path[0] == "gate"})
    ctx.reload_settings()


def keep_trusted(ctx: Context, table: Table) -> None:
    """Store a table of trusted values for every worktree of the repository."""
    project_ids = (ctx.register(), *ctx.worktree_ids()[1:])
    with ctx.ledger.writing():
        for project_id in project_ids:
            for name, value in table.items():
                ctx.ledger.save_fact(project_id, "setting", name, value)


def repin(ctx: Context, gate: Table) -> bool:
    """Give a person's gate settings to the open tasks, and return whether there were any.

    A task otherwise keeps the settings that it began with.
    """
    if not gate or not ctx.project_id:
        return False
    with ctx.ledger.writing():
        tasks = ctx.ledger.tasks_among(ctx.worktree_ids(), "open")
        for task in tasks:
            settings = msgspec.convert(
                merge(msgspec.to_builtins(task.settings), gate), GateSettings
            )
            ctx.ledger.save_task(replace(task, settings=settings))
    return bool(tasks)


def is_person_or_ci(ctx: Context) -> bool:
    """Whether the caller is a person or CI. Some agents leave no mark, so CI has to show one."""
    is_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    is_agent = bool(ctx.caller.agents or os.environ.get("AI_AGENT"))
    return ctx.actor.kind == "person" or (is_ci and not is_agent)


def load_for(ctx: Context, request: Request) -> None:
    """Bring the settings up to date for a new round, and vet its --trust-checks.

    Nobody can run `xreview trust` in CI, so there the flag covers the project's settings too.
    """
    if request.trust_checks and not is_person_or_ci(ctx):
        raise XreviewError(
            "person_required",
            "Only a person or CI may pass --trust-checks.",
            "Leave it out, and ask the developer to run `xreview trust` in their own terminal.",
        )
    ctx.trusts_everything = request.trust_checks and ctx.actor.kind != "person"
    ctx.reload_settings()


def notices(ctx: Context) -> list[str]:
    """Return a notice of the project's values that are not applied for lack of trust, if any."""
    if not (keys := [one_line(setting.key, 60) for setting in ctx.untrusted]):
        return []
    return [
        f"Not trusted, so not applied: {short_list(keys)} in {PROJECT_CONFIG}. "
        "A person can run `xreview trust`."
    ]
