"""list: the project's reviews."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, positive
from xreview_tui.core.text import one_line
from xreview_tui.core.views import ReviewView

_CLOSED_SHOWN = 10


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--open", action="store_true", help="leave out closed reviews")
    which.add_argument("--all", action="store_true", help="every closed review, as --json gives")
    which.add_argument(
        "--closed", type=positive, metavar="N", help="the latest N closed reviews (10)"
    )


def run(project: Project, args: Args) -> int:
    closed = args.closed or (None if args.all or args.json else _CLOSED_SHOWN)
    views = project.list(open=args.open, closed=closed)
    heading = ["review", "mode", "reviewer", "state", "verdict", "findings", "title"]
    nothing = ["No reviews. Begin one with `xreview start`."]
    return output.result(
        args, views, output.table([heading, *map(_row, views)]) if views else nothing
    )


def _row(view: ReviewView) -> list[str]:
    findings = f"{view.open_findings} of {len(view.findings)} open" if view.findings else "-"
    states = [render.mode_text(view), view.reviewer or render.UNKNOWN, render.state_text(view)]
    return [
        view.name,
        *states,
        view.verdict_text or "-",
        findings,
        one_line(view.title or view.subject, 50),
    ]
