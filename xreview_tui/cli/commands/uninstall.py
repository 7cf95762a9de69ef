"""uninstall: take the skill and the hooks out again."""

from argparse import ArgumentParser
from collections.abc import Iterator

import msgspec

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.integrations.install import installer
from xreview_tui.integrations.install.installer import (
    EVERYTHING,
    TARGETS,
    Installation,
    InstallRequest,
)

_NOTHING = "It is not installed; nothing to change."
_DONE = {"create": "Created", "change": "Changed", "remove": "Removed", "move": "Moved"}


def configure(parser: ArgumentParser) -> None:
    add_arguments(parser, is_optional=True)
    parser.add_argument("--yes", "-y", action="store_true", help="undo `init` without asking")


def add_arguments(parser: ArgumentParser, is_optional: bool = False) -> None:
    about = "an agent, git's hooks, or the cross-provider-review skill"
    target = parser.add_argument("target", choices=TARGETS, type=str.lower, help=about)
    if is_optional:
        target.choices, target.help = (*TARGETS, EVERYTHING), f"{about}; by default all of `init`"
        target.nargs, target.required, target.default = "?", False, EVERYTHING
    scope = parser.add_mutually_exclusive_group().add_argument
    scope("--user", action="store_true", help="for all your projects (an agent's default)")
    scope("--project", action="store_true", help="for this one (the default of git and skill)")
    add = parser.add_argument
    add("--pre-commit", action="store_true", help="git: the pre-commit hook, not pre-push")
    add("--dry-run", action="store_true", help="show the changes, and make none")


def run(project: Project, args: Args) -> int:
    def agrees(plan: Installation) -> bool:
        if args.yes or args.json or project.actor.kind != "person":
            return bool(args.yes)
        output.note("\n".join(change_lines(plan, _NOTHING)))
        asked.append(plan)
        return output.confirm("Remove these?")

    asked: list[Installation] = []
    done = installer.uninstall(project.context, request_from(args), agrees)
    is_declined = done.dry_run and not args.dry_run
    lines = [] if asked and is_declined else [*change_lines(done, _NOTHING)]
    if is_declined:
        lines.append("Nothing was changed. `xreview uninstall --yes` does it.")
    return output.result(args, done, lines, not is_declined)


def request_from(args: Args) -> InstallRequest:
    return msgspec.convert(vars(args), InstallRequest)


def change_lines(done: Installation, nothing: str) -> Iterator[str]:
    for change in done.changes:
        verb = f"Would {change.action}" if done.dry_run else _DONE[change.action]
        yield f"{verb} {change.path}" + (f" to {change.to}" if change.to else "")
        yield from [output.indented(change.diff)] if change.diff else []
    yield from [] if done.changes else [nothing]
    yield from [f"The files as they were: {done.backup}"] if done.backup else []
    yield from (f"note: {notice}" for notice in done.notices)
