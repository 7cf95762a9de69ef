"""findings: worst first."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.views import FindingView


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument("--open", action="store_true", help="only what waits for a decision")
    parser.add_argument(
        "--register", action="store_true", help="what was transferred to you, in any task"
    )


def run(project: Project, args: Args) -> int:
    findings = project.findings(args.id, open=args.open, register=args.register)
    return output.result(args, findings, _lines(project, findings, args.id))


def _lines(project: Project, findings: list[FindingView], review_id: str | None) -> Iterator[str]:
    names = {name: project.spoken(name) for name in {found.review_id for found in findings}}
    for finding in findings:
        first, *rest = render.finding_lines(finding)
        yield from (f"{names[finding.review_id]} {first}", *rest, "")
    if not findings:
        view, doubt = project.status(review_id) if review_id else None, ""
        if view and (view.running or view.failure):
            doubt = f" The review is {render.state_text(view)}, so that is no all-clear."
        yield f"No finding is recorded.{doubt}"
