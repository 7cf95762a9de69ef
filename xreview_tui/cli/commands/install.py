"""install: add the skill and the hooks to an agent or to git."""

from argparse import ArgumentParser

from msgspec.structs import replace

from xreview_tui.api import Project
from xreview_tui.api.integrations import CONSENT
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.commands import uninstall


def configure(parser: ArgumentParser) -> None:
    uninstall.configure(parser)
    rule = parser.add_mutually_exclusive_group().add_argument
    about = "codex: allow the narrow way out of its sandbox, without being asked"
    rule("--sandbox-rule", action="store_true", help=about)
    rule("--no-sandbox-rule", action="store_true", help="codex: do not offer it")


def run(project: Project, args: Args) -> int:
    asked = uninstall.request_from(args)
    may_ask = not (args.json or args.dry_run or args.sandbox_rule or args.no_sandbox_rule)
    if asked.target == "codex" and may_ask and project.integrations.can_offer_sandbox_rule():
        output.note(CONSENT)
        asked = replace(asked, sandbox_rule=output.confirm("Add that rule?"))
    done = project.integrations.install(asked)
    lines = uninstall.change_lines(done, "It is installed already; nothing to change.")
    return output.result(args, done, lines)
