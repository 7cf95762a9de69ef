"""findings: worst first."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.standing import missing_verdict
from xreview_tui.core.views import FindingView
from xreview_tui.core.wording import counted
from xreview_tui.workflow.scratch_projects import background_findings, background_project


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument("--open", action="store_true", help="only what waits for a decision")
    parser.add_argument(
        "--register", action="store_true", help="what was transferred to you, in any task"
    )


def run(project: Project, args: Args) -> int:
    output.name_last(project, args)
    findings = project.findings(args.id, open=args.open, register=args.register)
    caveats = _caveats(project, args)
    for caveat in caveats if args.json else ():
        output.note(caveat)
    return output.result(args, findings, _lines(project, args, findings, caveats))


def _caveats(project: Project, args: Args) -> list[str]:
    if args.id is not None:
        reviews = [project.status(str(args.id))]
    else:
        reviews = [] if args.register else project.unjudged()
    caveats = [str(caveat) for caveat in map(missing_verdict, reviews) if caveat]
    scratch = args.id is None and not args.register and background_project(project.context)
    if scratch and (count := len(background_findings(scratch))):
        caveats.append(f"`xreview insights turns` shows {counted(count, 'background finding')}.")
    return caveats


def _lines(
    project: Project, args: Args, findings: list[FindingView], caveats: list[str]
) -> Iterator[str]:
    names = {name: project.handle(name) for name in {found.review_id for found in findings}}
    for finding in findings:
        first, *rest = render.finding_lines(finding)
        yield from (f"{names[finding.review_id]} {first}", *rest, "")
    if not findings:
        yield _nothing(project, args)
    yield from caveats


def _nothing(project: Project, args: Args) -> str:
    if args.open and (decided := project.findings(args.id, register=args.register)):
        return f"Nothing waits for a decision: {counted(len(decided), 'finding')} decided."
    if args.register and args.id is None:
        return "Nothing has been transferred to you."
    return "This task has no finding." if args.id is None else "No finding is recorded."
