"""Installing into an agent, git or the review skill, and taking that out again."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from xreview_tui.config.load import merge
from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.actors import require_person
from xreview_tui.core.agents import AGENTS, INSTALLS, InstallScope
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.install import (
    agents,
    changes,
    git_install,
    init,
    skill_scripts,
)
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.integrations.install.changes import InstallPlan, Move, Write
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import bases, check_lists, trust

TARGETS = (*INSTALLS, "git", "skill")
EVERYTHING = "all"  # what `init` sets up


class InstallRequest(Struct, frozen=True, kw_only=True):
    target: str
    user: bool = False
    project: bool = False
    pre_commit: bool = False
    sandbox_rule: bool = False
    permission_rule: bool = False
    no_mcp: bool = False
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


class Setup(Installation, frozen=True):
    found: init.Found
    next_steps: list[str]
    when: init.When
    trusts: list[str]  # the settings to which a yes gives a person's trust


def _scope(ctx: Context, asked: InstallRequest) -> InstallScope:
    """Refuse options that do not fit the target, then return "user" or "project"."""
    flags = (
        ("--pre-commit", asked.pre_commit, "git"),
        ("--sandbox-rule", asked.sandbox_rule, "codex"),
        ("--permission-rule", asked.permission_rule, "claude"),
    )
    for flag, is_given, target in flags:
        if is_given and asked.target != target:
            raise XreviewError("bad_arguments", f"{flag} goes with {target}.", "Leave it out.")
    if asked.target == "git" and not ctx.is_git:
        raise XreviewError(
            "not_git", f"{ctx.root} is not a git project.", "Run `git init`, or use -C."
        )
    by_default = asked.target in (*INSTALLS, EVERYTHING) and not asked.project
    return "user" if asked.user or by_default else "project"


def rule_to_offer(ctx: Context, asked: InstallRequest) -> str | None:
    """What a person has to agree to, for an agent that asks before each command."""
    if asked.target not in INSTALLS:
        return None
    return agents.rule_to_offer(ctx, AgentSettings(asked.target, _scope(ctx, asked), ctx.root))


def install(ctx: Context, asked: InstallRequest) -> Installation:
    scope, add_rule = _scope(ctx, asked), asked.sandbox_rule or asked.permission_rule
    if add_rule and not asked.dry_run:
        require_person(ctx.actor, f"let {AGENTS[asked.target].title} run xreview unasked")
    if asked.target == "git":
        hook = "pre-commit" if asked.pre_commit else "pre-push"
        done = _apply(ctx, asked, scope, git_install.install(ctx.root, scope, hook))
        if not asked.dry_run:
            git_install.expectation(ctx.root, hook).touch()
        return done
    if asked.target == "skill":
        plan = skill_scripts.install(Path.home() if scope == "user" else ctx.root)
    else:
        plan, settings = InstallPlan(), AgentSettings(asked.target, scope, ctx.root)
        agents.install(plan, settings, add_rule, not asked.no_mcp, ctx.root if ctx.is_git else None)
    return _apply(ctx, asked, scope, plan)


def set_up(ctx: Context, agrees: Callable[[Setup], bool], when: init.When | None = None) -> Setup:
    """Runs `init`: shows the plan to `agrees`, and applies that very plan or nothing."""
    wanted, is_person = init.plan_init(ctx, when), ctx.actor.kind == "person"
    found, plan = wanted.found, wanted.changes
    steps = ["xreview trust"] if (wanted.check or wanted.hook) and not is_person else []
    if not any(health.ready for health in found.reviewers):
        steps += ["xreview doctor", "xreview demo"]
    else:
        steps += [f"xreview finish --author {'claude' if 'claude' in found.agents else 'human'}"]
    plan.notices = list(dict.fromkeys(plan.notices))

    def result(dry_run: bool) -> Setup:
        done = _apply(ctx, InstallRequest(target=EVERYTHING, dry_run=dry_run), "user", plan)
        trusts = [f"hook.{name}" for name in wanted.hook if is_person]
        return Setup(**asdict(done), found=found, next_steps=steps, when=wanted.when, trusts=trusts)

    if not agrees(proposal := result(dry_run=True)):
        return proposal
    done = result(dry_run=False)
    if is_person and wanted.hook:
        trust.keep_trusted(ctx, merge(ctx.trusted_values(), {"hook": wanted.hook}))
    ctx.reload_settings()
    bases.note_init(ctx)
    if is_person and wanted.check:
        check_lists.trust(ctx, check_lists.checks_to_trust(ctx))
    if _has_trunk_hook(ctx):
        git_install.expectation(ctx.root, "pre-push").touch()
    return done


def _has_trunk_hook(ctx: Context) -> bool:
    """Whether the project has the push hook that `init` installs."""
    folder = git_install.hooks_folder(ctx.root) if ctx.is_git else None
    part = folder and folder.path.is_dir() and git_install.installed_part(folder.path / "pre-push")
    return bool(part and git_install.TRUNK_ONLY.encode() in part)


def uninstall(
    ctx: Context, asked: InstallRequest, agrees: Callable[[Installation], bool] = lambda _: True
) -> Installation:
    """Take xreview out again. Undoing all of `init` first shows its plan to `agrees`."""
    scope = _scope(ctx, asked)
    hooks: tuple[str, ...] = ()
    if asked.target == "git":
        hooks = ("pre-commit",) if asked.pre_commit else git_install.HOOKS
        plan = git_install.uninstall(ctx.root, scope, hooks)
    elif asked.target == "skill":
        plan = skill_scripts.uninstall(Path.home() if scope == "user" else ctx.root)
    else:
        plan, other = InstallPlan(), agents.SCOPES[scope == "user"]
        for name in INSTALLS if asked.target == EVERYTHING else [asked.target]:
            both = (AgentSettings(name, where, ctx.root) for where in (scope, other))
            agents.uninstall(plan, *both)
    if asked.target == EVERYTHING:
        init.remove_marked_settings(plan, ctx.root, users_too=scope == "user")
        if _has_trunk_hook(ctx):
            hooks = ("pre-push",)
            plan.steps += git_install.uninstall(ctx.root, "project", hooks).steps
        plan.notices += _what_stays(ctx, scope, hooks)
        proposal = _apply(ctx, replace(asked, dry_run=True), scope, plan)
        if plan.steps and not (asked.dry_run or agrees(proposal)):
            return proposal
    done = _apply(ctx, asked, scope, plan)
    for hook in () if asked.dry_run else hooks:
        git_install.expectation(ctx.root, hook).unlink(missing_ok=True)
    return done


def _what_stays(ctx: Context, scope: InstallScope, removed_hooks: tuple[str, ...]) -> list[str]:
    """Return the notices that say how far undoing `init` reaches, and what it leaves."""
    notices = []
    if scope == "user":
        notices.append(
            "This takes xreview out of your agents for all your projects. Each other project keeps "
            "its settings and push hook, until `xreview uninstall --project` is run there."
        )
    others = set(git_install.HOOKS) - set(removed_hooks)
    if any(git_install.expectation(ctx.root, hook).exists() for hook in others):
        notices.append("The git hook stays; `xreview uninstall git` removes it.")
    if sandbox_names(str(ctx.root)):
        notices.append("The open sandboxes stay; `xreview close --all` removes them.")
    return [*notices, f"The ledger and the backups stay in {ctx.home}."]


def _change(step: Write | Move) -> FileChange:
    if isinstance(step, Move):
        return FileChange("move", well_formed(str(step.path)), well_formed(str(step.to)))
    return FileChange(step.action, well_formed(str(step.path)), diff=step.diff())


def _apply(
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
