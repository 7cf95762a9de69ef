"""refine: gate, prove, fix and recheck in a copy, and end with one patch."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.api.options import RefineOptions
from xreview_tui.cli.arguments import Args, only_with
from xreview_tui.cli.proofs import add_agent_option
from xreview_tui.cli.review_options import add_gate_options, options_from
from xreview_tui.cli.turns import run_turn


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--min-severity",
        choices=["BLOCK", "WARN", "INFO"],
        type=str.upper,
        default="WARN",
        help="leave milder findings alone (WARN)",
    )
    add_agent_option(parser)
    add_gate_options(parser)


def run(project: Project, args: Args) -> int:
    only_with(args, False, "`xreview gate`", "dry_run", "prove", "verdict_file")
    refine = partial(project.refine, **options_from(args, RefineOptions))
    return run_turn(args, lambda console: refine(observer=console))
