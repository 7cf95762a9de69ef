"""install and uninstall."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, context
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import EXIT_OK, XreviewError
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.install import agents, changes, codex_rule, git_install, skill_scripts
from xreview_tui.integrations.install.changes import InstallPlan, InstallScope, Move, Write
from xreview_tui.workflow.context import Context

_DONE = {"create": "Created", "change": "Changed", "remove": "Removed", "move": "Moved"}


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


def configure_uninstall(parser: ArgumentParser) -> None:
    parser.add_argument(
        "target",
        choices=[*agents.AGENTS, "git", "skill"],
        type=str.lower,
        help="an agent, git's hooks, or the scripts of the cross-provider-review skill",
    )
    scope = parser.add_mutually_exclusive_group().add_argument
    scope("--user", action="store_true", help="for all your projects (an agent's default)")
    scope("--project", action="store_true", help="for this one (the default of git and skill)")
    add = parser.add_argument
    add("--pre-commit", action="store_true", help="git: the pre-commit hook, not pre-push")
    add("--dry-run", action="store_true", help="show the changes, and make none")


def configure_install(parser: ArgumentParser) -> None:
    configure_uninstall(parser)
    rule = parser.add_mutually_exclusive_group().add_argument
    about = "codex: allow the narrow way out of its sandbox, without being asked"
    rule("--sandbox-rule", action="store_true", help=about)
    rule("--no-sandbox-rule", action="store_true", help="codex: do not offer it")


def _scope(ctx: Context, args: Args) -> InstallScope:
    for flag, target in (("pre_commit", "git"), ("sandbox_rule", "codex")):
        if getattr(args, flag, False) and args.target != target:
            option = f"--{flag.replace('_', '-')}"
            raise XreviewError("bad_arguments", f"{option} goes with {target}.", "Leave it out.")
    if args.target == "git" and not ctx.is_git:
        raise XreviewError(
            "not_git", f"{ctx.root} is not a git project.", "Run `git init`, or use -C."
        )
    return "user" if args.user or (args.target in agents.AGENTS and not args.project) else "project"


def _consents_to_rule(ctx: Context, args: Args) -> bool:
    if args.sandbox_rule:
        if not args.dry_run:
            require_person(ctx.actor, "let xreview out of Codex's sandbox")
        return True
    can_ask = ctx.actor.kind == "person" and not (args.json or args.dry_run)
    is_unsafe = ctx.is_git and codex_rule.editable_part(ctx.root)
    if args.no_sandbox_rule or codex_rule.is_installed() or is_unsafe or not can_ask:
        return False
    output.note(codex_rule.CONSENT)
    return output.confirm("Add that rule?")


def run_install(args: Args) -> int:
    ctx = context(args)
    scope = _scope(ctx, args)
    if args.target == "git":
        plan = git_install.install(ctx.root, scope, "pre-commit" if args.pre_commit else "pre-push")
    elif args.target == "skill":
        plan = skill_scripts.install(Path.home() if scope == "user" else ctx.root)
    else:
        add_rule = args.target == "codex" and _consents_to_rule(ctx, args)
        place = agents.place_of(args.target, scope, ctx.root)
        plan = agents.install(place, add_rule, ctx.root if ctx.is_git else None)
    return _carry_out(ctx, args, scope, plan, "It is installed already; nothing to change.")


def run_uninstall(args: Args) -> int:
    ctx = context(args)
    scope = _scope(ctx, args)
    if args.target == "git":
        hooks = ("pre-commit",) if args.pre_commit else git_install.HOOKS
        plan = git_install.uninstall(ctx.root, scope, hooks)
    elif args.target == "skill":
        plan = skill_scripts.uninstall(Path.home() if scope == "user" else ctx.root)
    else:
        other: InstallScope = "project" if scope == "user" else "user"
        place = agents.place_of(args.target, scope, ctx.root)
        plan = agents.uninstall(place, agents.place_of(args.target, other, ctx.root))
    return _carry_out(ctx, args, scope, plan, "It is not installed; nothing to change.")


def _change(step: Write | Move) -> FileChange:
    if isinstance(step, Move):
        return FileChange("move", well_formed(str(step.path)), well_formed(str(step.to)))
    return FileChange(step.action, well_formed(str(step.path)), diff=step.diff())


def _lines(done: Installation, nothing: str) -> Iterator[str]:
    for change in done.changes:
        verb = f"Would {change.action}" if done.dry_run else _DONE[change.action]
        yield f"{verb} {change.path}" + (f" to {change.to}" if change.to else "")
        yield from [output.indented(change.diff)] if change.diff else []
    yield from [] if done.changes else [nothing]
    yield from [f"The files as they were: {done.backup}"] if done.backup else []
    yield from (f"note: {notice}" for notice in done.notices)


def _carry_out(
    ctx: Context, args: Args, scope: InstallScope, plan: InstallPlan, nothing: str
) -> int:
    backup = None if args.dry_run else changes.apply(plan, ctx.home)
    done = Installation(
        args.target,
        scope,
        args.dry_run,
        [_change(step) for step in plan.steps],
        well_formed(str(backup)) if backup else None,
        [well_formed(notice) for notice in plan.notices],
    )
    output.result(args.json, done, _lines(done, nothing))
    return EXIT_OK
