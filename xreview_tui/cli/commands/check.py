"""check: whether the task could complete."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.headline import headline
from xreview_tui.core.results import Readiness
from xreview_tui.core.text import one_line
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview


def configure(parser: ArgumentParser) -> None:
    about = "instead, check a gate's verdict file against the present content, for CI"
    parser.add_argument("--verdict-file", metavar="PATH", help=about)
    about = "with --verdict-file: it must cover everything since REF"
    parser.add_argument("--base", metavar="REF", help=about)


def run(project: Project, args: Args) -> int:
    if args.verdict_file is not None:
        from xreview_tui.integrations.export.verdicts import judge

        found = judge(project.context, project.path(args.verdict_file), args.base)
        return output.result(args, found, found.lines(), found.ok)
    if args.base is not None:
        raise XreviewError("bad_arguments", "--base goes with --verdict-file.", "Leave it out.")
    readiness = project.check()
    return output.result(args, readiness, _lines(project, readiness), readiness.ok)


def _lines(project: Project, readiness: Readiness) -> Iterator[str]:
    yield str(headline(readiness, overview(project.context, now=NOT_READ)))
    yield from readiness_lines(readiness)


def readiness_lines(readiness: Readiness) -> Iterator[str]:
    for condition in readiness.conditions:
        yield f"{'ok     ' if condition.holds else 'BLOCKED'} {one_line(condition.detail, 2000)}"
        if condition.fix:
            yield f"        fix: {one_line(condition.fix)}"
    yield from (f"note    {caveat}" for caveat in readiness.caveats)
    if readiness.report:
        yield f"The task is complete. Report: {readiness.report}"
    elif (step := readiness.next_step) is None:
        yield "The task is complete."
    elif readiness.ok:
        yield f"Ready for `{step.command()}`."
