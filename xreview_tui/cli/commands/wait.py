"""wait: for a review's answer."""

from argparse import ArgumentParser, ArgumentTypeError

import msgspec

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, seconds
from xreview_tui.cli.turns import Console, exit_status, show_answer
from xreview_tui.core.errors import EXIT_NO


def _status(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 255):
        raise ArgumentTypeError("give an exit status from 0 to 255")
    return int(text)


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    about = "give up waiting after N seconds, with exit 1; the review runs on"
    parser.add_argument("--timeout-sec", type=seconds, metavar="N", help=about)
    about = "exit with STATUS instead if it is still running, since a FAIL is 1 too"
    parser.add_argument("--exit-if-running", type=_status, metavar="STATUS", help=about)


def run(project: Project, args: Args) -> int:
    console = Console(args.json)
    view = project.wait(args.id, timeout_sec=args.timeout_sec, observer=console)
    if args.json:
        console.ended(view)
        output.print_json(msgspec.to_builtins(view) | {"running": view.running})
    else:
        show_answer(args, view, console)
    if_running: int = EXIT_NO if args.exit_if_running is None else args.exit_if_running
    return if_running if view.running else exit_status(view)
