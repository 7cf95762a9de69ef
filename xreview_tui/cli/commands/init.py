"""init: set xreview up for this project and your agents."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.commands.doctor import check_lines
from xreview_tui.cli.commands.uninstall import change_lines
from xreview_tui.cli.turns import Console
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.install import init, installer
from xreview_tui.integrations.install.installer import Setup
from xreview_tui.workflow.setup.confined_checks import try_checks

_NOTHING = "It is set up already; nothing to change."


def configure(parser: ArgumentParser) -> None:
    about = "when an agent's work is reviewed; by default on `finish`"
    parser.add_argument("--when", choices=list(init.WHEN), type=str.lower, help=about)
    either = parser.add_mutually_exclusive_group().add_argument
    either("--yes", "-y", action="store_true", help="do it without asking")
    either("--dry-run", action="store_true", help="show the changes, and make none")


def run(project: Project, args: Args) -> int:
    def agrees(plan: Setup) -> bool:
        if args.dry_run or args.yes or not (plan.changes or plan.trusts):
            return not args.dry_run
        if args.json or project.actor.kind != "person":
            return False
        output.note("\n".join([*_found(plan), *change_lines(plan, _NOTHING)]))
        asked.append(plan)
        return output.confirm("Set this up?")

    asked: list[Setup] = []
    when = args.when
    may_ask = project.actor.kind == "person" and not (args.yes or args.dry_run or args.json)
    if may_ask and not when and project.context.is_git and not init.chosen_when(project.context):
        when = _ask_when()
    done = installer.set_up(project.context, agrees, when)
    lines = [] if asked else [*_found(done), *change_lines(done, _NOTHING)]
    if asked and not done.dry_run and project.settings.check:
        lines += _offer_to_try(project)
    if done.dry_run:
        lines.append("Nothing was changed. `xreview init --yes` does it.")
    else:
        lines += ["", "xreview is set up, and `xreview uninstall` undoes that. Try this first:"]
        lines += [f"  {step}" for step in done.next_steps]
    return output.result(args, done, lines, args.dry_run or not done.dry_run)


def _offer_to_try(project: Project) -> list[str]:
    """Ask whether to run the checks confined, and return how that went."""
    if not output.confirm("Try the checks now as a proof would run them, confined?"):
        return ["`xreview doctor --checks` does that later."]
    try:
        return list(check_lines(try_checks(project.context, Console(False))))
    except XreviewError as refusal:
        return [str(refusal)]


def _ask_when() -> init.When:
    output.note("\n".join(["When should work be reviewed?", *output.table([*init.WHEN.items()])]))
    while True:
        typed = output.ask("Which? [finish]").lower()
        for when in init.WHEN:
            if when.startswith(typed):
                return when


def _found(setup: Setup) -> Iterator[str]:
    found = setup.found
    reviewers = [r.name + (f" ({r.problem})" if r.problem else "") for r in found.reviewers]
    yield from output.table(
        [
            ("Agents:", ", ".join(found.agents) or "none found"),
            ("Reviewers:", ", ".join(reviewers) or "none found"),
            ("Trunk:", found.trunk or "unknown"),
            ("Tests:", found.test_command or "none found"),
            ("Review:", init.WHEN[setup.when]),
        ]
    )
    yield ""
