"""complete: end the task, and write its report."""

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.commands.check import readiness_lines


def run(project: Project, args: Args) -> int:
    readiness = project.complete()
    status = output.result(args, readiness, readiness_lines(readiness), readiness.ok)
    for notice in project.stray_notices():
        output.note(notice)
    return status
