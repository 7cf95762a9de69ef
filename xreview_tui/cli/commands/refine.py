"""refine: gate, prove, fix and recheck in a copy, and end with one patch."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.review_options import add_options, options_from
from xreview_tui.cli.turns import run_turn


def configure(parser: ArgumentParser) -> None:
    add_options(parser, "refine")


def run(project: Project, args: Args) -> int:
    refine = partial(project.refine, **options_from(args, "refine"))
    return run_turn(args, lambda console: refine(observer=console))
