"""split: part a panel's group into its members' findings."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("finding", metavar="F-01", help="the group")
    about = "those whose finding is another; by default all are parted"
    parser.add_argument("members", nargs="*", metavar="MEMBER", help=about)


def run(project: Project, args: Args) -> int:
    parts = project.split(args.id, args.finding, *args.members)
    return output.result(args, parts, (next(render.finding_lines(part)) for part in parts))
