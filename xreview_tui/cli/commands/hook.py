"""hook: what the installed hooks call."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.api.quick import answer_hook
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.agents import HOOKS
from xreview_tui.core.errors import EXIT_OK, EXIT_REFUSED


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    events = ["stop", "prompt", "pre-push", "pre-commit"]
    add("event", choices=events, type=str.lower, help="which hook")
    add("remote", nargs="*", metavar="REMOTE", help="pre-push: git's own arguments")
    add("--trunk", action="store_true", help="pre-push: guard the trunk, and not every branch")
    add("--agent", choices=list(HOOKS), type=str.lower, help="stop, prompt: who is calling")


def run(project: Project, args: Args) -> int:
    if args.event in ("stop", "prompt"):
        reply = answer_hook(args.event, args.agent, args.directory)
        if reply.refusal:
            output.note(reply.refusal)
            raise SystemExit(EXIT_REFUSED)  # The program turns a hook's other failures into 1.
        if reply.fields or args.json:
            output.print_json(reply.fields)
        return EXIT_OK
    judged = project.git_hook(args.event, next(iter(args.remote), None), args.trunk)
    refused = [check for check in judged if check.unmet]
    if refused and not args.json:
        output.note("\n".join(line for check in refused for line in check.lines()))
    return output.result(args, {"ok": not refused, "judged": judged}, (), not refused)
