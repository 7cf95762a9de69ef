"""wait: for a review's answer."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_review, seconds
from xreview_tui.cli.turns import Console, show_answer
from xreview_tui.core.errors import EXIT_NO


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    about = "give up waiting after N seconds, with exit 1; the review runs on"
    parser.add_argument("--timeout-sec", type=seconds, metavar="N", help=about)


def run(project: Project, args: Args) -> int:
    console = Console(args.json)
    view = project.wait(args.id, timeout_sec=args.timeout_sec, observer=console)
    show_answer(args, view, console)
    return EXIT_NO if view.running else view.exit_status
