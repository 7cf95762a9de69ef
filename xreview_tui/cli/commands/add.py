"""add: a finding of your own."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review, add_text, positive, text
from xreview_tui.core.text import well_formed


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    add_text(parser, "title", "one line", required=True)
    parser.add_argument("--severity", required=True, metavar="LEVEL", help="BLOCK, WARN or INFO")
    parser.add_argument("--file", metavar="PATH", help="from the project's root")
    parser.add_argument("--line", type=positive, metavar="N", help="the line in that file")
    parser.add_argument("--end-line", type=positive, metavar="N", help="the last line of a range")
    add_text(parser, "quote", "the cited line, to be checked against the snapshot")
    add_text(parser, "explanation", "what goes wrong, and when")


def run(project: Project, args: Args) -> int:
    finding = project.add(
        args.id,
        text(args, "title") or "",
        args.severity,
        file=args.file and well_formed(args.file),
        line=args.line,
        end_line=args.end_line,
        quote=text(args, "quote"),
        explanation=text(args, "explanation"),
    )
    return output.result(args, finding, render.finding_lines(finding))
