"""status: a review's state and live signals, or the project in one line."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import Summary
from xreview_tui.core.wording import counted


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--line", action="store_true", help="the project in one line, for a status bar"
    )


def run(project: Project, args: Args) -> int:
    if args.id is not None and args.line:
        cause = "--line is about the whole project, and takes no review."
        raise XreviewError("bad_arguments", cause, "Leave out --line, or the review.")
    if args.id is None:
        summary = project.status()
        return output.result(args, summary, [_summary_text(summary)])
    view = project.status(str(args.id))
    return output.result(args, view, render.status_lines(view))


def _summary_text(summary: Summary) -> str:
    checkpoint = f"checkpoint {summary.checkpoint}"
    if summary.open_findings is None:
        return f"{checkpoint}, ledger unavailable"
    words = [
        summary.running and f"{summary.running} running",
        summary.failed and f"{summary.failed} failed",
        summary.orphans and counted(summary.orphans, "orphan"),
        summary.proposed and f"{summary.proposed} proposed",
        summary.open_findings and f"{counted(summary.open_findings, 'finding')} open",
    ]
    return ", ".join([checkpoint, *(word for word in words if word)])
