"""challenge: a second opinion on findings."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_findings
from xreview_tui.cli.review_options import add_options, options_from
from xreview_tui.cli.turns import run_turn


def configure(parser: ArgumentParser) -> None:
    add_findings(parser)
    about = "who is asked; by default a family that did not raise them"
    parser.add_argument("--reviewer", metavar="NAME", help=about)
    add_options(parser, "challenge")


def run(project: Project, args: Args) -> int:
    options = options_from(args, "challenge")
    ask = partial(project.challenge, args.id, *args.findings, reviewer=args.reviewer, **options)
    return run_turn(args, lambda console: ask(observer=console))
