"""status: a review's state and live signals, or the project in one line."""

from argparse import ArgumentParser
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import Summary
from xreview_tui.core.wording import counted

if TYPE_CHECKING:
    from xreview_tui.workflow.setup.projects import ProjectView


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--line", action="store_true", help="the project in one line, for a status bar"
    )
    parser.add_argument(
        "--all-projects", action="store_true", help="what waits in each project and worktree"
    )


def run(project: Project, args: Args) -> int:
    if args.id is not None and args.line:
        cause = "--line is about the whole project, and takes no review."
        raise XreviewError("bad_arguments", cause, "Leave out --line, or the review.")
    if args.all_projects and (args.id is not None or args.line):
        cause = "--all-projects takes no review, and no --line."
        raise XreviewError("bad_arguments", cause, "Run `xreview status --all-projects`.")
    if args.all_projects:
        return _all_projects(project, args)
    if args.id is None:
        summary = project.status()
        return output.result(args, summary, [_summary_text(summary)])
    view = project.status(str(args.id))
    return output.result(args, view, render.status_lines(view))


def _counts(summary: "Summary | ProjectView") -> list[str]:
    words = [
        summary.running and f"{summary.running} running",
        summary.failed and f"{summary.failed} failed",
        summary.orphans and counted(summary.orphans, "orphan"),
        summary.proposed and f"{summary.proposed} proposed",
        summary.open_findings and f"{counted(summary.open_findings, 'finding')} open",
    ]
    return [word for word in words if word]


def _summary_text(summary: "Summary | ProjectView") -> str:
    checkpoint = f"checkpoint {summary.checkpoint}"
    if summary.open_findings is None:
        return f"{checkpoint}, ledger unavailable"
    return ", ".join([checkpoint, *_counts(summary)])


def _all_projects(project: Project, args: Args) -> int:
    from xreview_tui.workflow.setup.projects import list_projects

    waiting = [view for view in list_projects(project.context) if view.is_waiting]
    records = [asdict(view) | {"root": str(view.root)} for view in waiting]
    rows = [[str(view.root), view.branch or "", _project_text(view)] for view in waiting]
    return output.result(args, records, output.table(rows) or ["Nothing waits in any project."])


def _project_text(view: "ProjectView") -> str:
    if view.problem:
        return ", ".join([*_counts(view), view.problem])
    words = [_summary_text(view)]
    if view.escalated:
        words.append("a gate waits for your decision")
    if view.background_findings:
        words.append(counted(view.background_findings, "background finding"))
    return ", ".join(words)
