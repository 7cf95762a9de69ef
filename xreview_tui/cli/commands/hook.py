"""hook: what the installed hooks call."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.api.quick import answer_stop
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_OK


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("event", choices=["stop", "pre-push", "pre-commit"], type=str.lower, help="which hook")
    add("remote", nargs="*", metavar="REMOTE", help="pre-push: git's own arguments")
    add("--agent", choices=["claude", "codex"], type=str.lower, help="stop: who is calling")


def run(project: Project, args: Args) -> int:
    if args.event == "stop":
        if (reply := answer_stop(args.agent, args.directory)) or args.json:
            output.print_json(reply)
        return EXIT_OK
    judged = project.integrations.git_hook(args.event, next(iter(args.remote), None))
    refused = [check for check in judged if check.unmet]
    if refused and not args.json:
        output.note("\n".join(line for check in refused for line in check.lines()))
    return output.result(args, {"ok": not refused, "judged": judged}, (), not refused)
