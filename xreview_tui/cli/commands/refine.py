"""refine: gate, prove, fix and recheck in a copy, and end with one patch."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.api.options import RefineOptions
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.proofs import add_agent_option
from xreview_tui.cli.review_options import (
    add_brief_options,
    add_evidence_options,
    add_reviewer_options,
    add_turn_options,
    options_from,
)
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
    about = "work on everything since the merge base with REF"
    parser.add_argument("--base", metavar="REF", help=about)
    add_reviewer_options(parser)
    add_evidence_options(parser)
    add_turn_options(parser)
    add_brief_options(parser)


def run(project: Project, args: Args) -> int:
    refine = partial(project.refine, **options_from(args, RefineOptions))
    return run_turn(args, lambda console: refine(observer=console))
