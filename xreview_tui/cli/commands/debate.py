"""debate: dispute one finding."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_review, add_text, text
from xreview_tui.cli.review_options import add_options, options_from
from xreview_tui.cli.turns import run_turn
from xreview_tui.core.findings import finding_id


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--issue", required=True, metavar="F-01", help="the finding")
    add_text(parser, "position", "why it is wrong, with your evidence", required=True)
    add_options(parser, "debate")


def run(project: Project, args: Args) -> int:
    position, options = text(args, "position") or "", options_from(args, "debate")
    debate = partial(project.debate, args.id, args.issue, position, **options)
    return run_turn(args, lambda console: debate(observer=console), finding_id(args.issue))
