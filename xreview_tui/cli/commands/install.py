"""install: add the skill and the hooks to an agent or to git."""

from argparse import ArgumentParser

from msgspec.structs import replace

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.commands import uninstall
from xreview_tui.integrations.install import installer


def configure(parser: ArgumentParser) -> None:
    uninstall.add_arguments(parser)
    parser.add_argument("--no-mcp", action="store_true", help="an agent: leave out the MCP server")
    rule = parser.add_mutually_exclusive_group().add_argument
    about = "codex: allow the narrow way out of its sandbox, without being asked"
    rule("--sandbox-rule", action="store_true", help=about)
    rule("--no-sandbox-rule", action="store_true", help="codex: do not offer it")
    about = "claude: allow xreview's restricted entry, without being asked"
    rule("--permission-rule", action="store_true", help=about)
    rule("--no-permission-rule", action="store_true", help="claude: do not offer it")


def run(project: Project, args: Args) -> int:
    asked = uninstall.request_from(args)
    rule = "permission_rule" if asked.target == "claude" else "sandbox_rule"
    may_ask = not (args.json or args.dry_run or vars(args)[rule] or vars(args)[f"no_{rule}"])
    if may_ask and (consent := installer.rule_to_offer(project.context, asked)):
        output.note(consent)
        asked = replace(asked, **{rule: output.confirm("Allow that?")})
    done = installer.install(project.context, asked)
    lines = uninstall.change_lines(done, "It is installed already; nothing to change.")
    return output.result(args, done, lines)
