"""Installing into an agent, git or the review skill, and taking that out again."""

from pathlib import Path

from msgspec import Struct

from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.install import agents, changes, codex_rule, git_install, skill_scripts
from xreview_tui.integrations.install.changes import InstallPlan, InstallScope, Move, Write
from xreview_tui.workflow.context import Context

TARGETS = (*agents.AGENTS, "git", "skill")


class InstallRequest(Struct, frozen=True, kw_only=True):
    target: str
    user: bool = False
    project: bool = False
    pre_commit: bool = False
    sandbox_rule: bool = False
    dry_run: bool = False


class FileChange(Struct, frozen=True):
    action: str
    path: str
    to: str | None = None
    diff: str = ""


class Installation(Struct, frozen=True):
    target: str
    scope: InstallScope
    dry_run: bool
    changes: list[FileChange]
    backup: str | None
    notices: list[str]


def _scope(ctx: Context, asked: InstallRequest) -> InstallScope:
    flags = (
        ("--pre-commit", asked.pre_commit, "git"),
        ("--sandbox-rule", asked.sandbox_rule, "codex"),
    )
    for flag, is_given, target in flags:
        if is_given and asked.target != target:
            raise XreviewError("bad_arguments", f"{flag} goes with {target}.", "Leave it out.")
    if asked.target == "git" and not ctx.is_git:
        raise XreviewError(
            "not_git", f"{ctx.root} is not a git project.", "Run `git init`, or use -C."
        )
    by_default = asked.target in agents.AGENTS and not asked.project
    return "user" if asked.user or by_default else "project"


def can_offer_sandbox_rule(ctx: Context) -> bool:
    is_unsafe = ctx.is_git and codex_rule.editable_part(ctx.root)
    return ctx.actor.kind == "person" and not (codex_rule.is_installed() or is_unsafe)


def install(ctx: Context, asked: InstallRequest) -> Installation:
    scope = _scope(ctx, asked)
    if asked.sandbox_rule and not asked.dry_run:
        require_person(ctx.actor, "let xreview out of Codex's sandbox")
    if asked.target == "git":
        hook = "pre-commit" if asked.pre_commit else "pre-push"
        done = _carry_out(ctx, asked, scope, git_install.install(ctx.root, scope, hook))
        if not asked.dry_run:
            git_install.expectation(ctx.root, hook).touch()
        return done
    if asked.target == "skill":
        plan = skill_scripts.install(Path.home() if scope == "user" else ctx.root)
    else:
        place = agents.place_of(asked.target, scope, ctx.root)
        plan = agents.install(place, asked.sandbox_rule, ctx.root if ctx.is_git else None)
    return _carry_out(ctx, asked, scope, plan)


def uninstall(ctx: Context, asked: InstallRequest) -> Installation:
    scope = _scope(ctx, asked)
    if asked.target == "git":
        hooks = ("pre-commit",) if asked.pre_commit else git_install.HOOKS
        plan = git_install.uninstall(ctx.root, scope, hooks)
        for hook in () if asked.dry_run else hooks:
            git_install.expectation(ctx.root, hook).unlink(missing_ok=True)
    elif asked.target == "skill":
        plan = skill_scripts.uninstall(Path.home() if scope == "user" else ctx.root)
    else:
        other: InstallScope = "project" if scope == "user" else "user"
        place = agents.place_of(asked.target, scope, ctx.root)
        plan = agents.uninstall(place, agents.place_of(asked.target, other, ctx.root))
    return _carry_out(ctx, asked, scope, plan)


def _change(step: Write | Move) -> FileChange:
    if isinstance(step, Move):
        return FileChange("move", well_formed(str(step.path)), well_formed(str(step.to)))
    return FileChange(step.action, well_formed(str(step.path)), diff=step.diff())


def _carry_out(
    ctx: Context, asked: InstallRequest, scope: InstallScope, plan: InstallPlan
) -> Installation:
    backup = None if asked.dry_run else changes.apply(plan, ctx.home)
    return Installation(
        asked.target,
        scope,
        asked.dry_run,
        [_change(step) for step in plan.steps],
        well_formed(str(backup)) if backup else None,
        [well_formed(notice) for notice in plan.notices],
    )
