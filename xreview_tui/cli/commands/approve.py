"""approve: launch a review that an agent proposed."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.cli.turns import run_turn


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--detach", action="store_true", help="return at once")


def run(project: Project, args: Args) -> int:
    return run_turn(
        args, lambda console: project.approve(args.id, detach=args.detach, observer=console)
    )
