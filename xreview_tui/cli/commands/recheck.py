"""recheck: take a new snapshot, and review the fixes."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.cli.review_options import add_options, options_from
from xreview_tui.cli.turns import run_turn


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    add_options(parser, "recheck")


def run(project: Project, args: Args) -> int:
    project.void_verdict_file(args.verdict_file)  # Reading a flag's file can refuse too.
    options = options_from(args, "recheck")
    return run_turn(args, lambda console: project.recheck(args.id, observer=console, **options))
