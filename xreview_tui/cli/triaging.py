"""findings, mark and add."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review, add_text, context, positive, text
from xreview_tui.core.errors import EXIT_OK, XreviewError
from xreview_tui.core.findings import SEVERITIES
from xreview_tui.core.marks import MARKS
from xreview_tui.core.text import well_formed
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.views import FindingView


def configure_findings(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument("--open", action="store_true", help="only what waits for a decision")
    parser.add_argument(
        "--register", action="store_true", help="what was transferred to you, in any task"
    )


def _lines(findings: list[FindingView]) -> Iterator[str]:
    for finding in findings:
        first, *rest = render.finding_lines(finding)
        yield from (f"{finding.review_id} {first}", *rest, "")


def run_findings(args: Args) -> int:
    ctx, nothing = context(args), "No finding is recorded."
    if args.id is not None:
        view = status(ctx, args.id)
        findings = sorted(view.findings, key=lambda finding: SEVERITIES.index(finding.severity))
        if view.running or view.failure:
            nothing += f" The review is {render.state_text(view)}, so that is no all-clear."
    else:
        findings = triage.register(ctx) if args.register else triage.task_findings(ctx)
    if args.open:
        findings = [f for f in findings if f.open or f.stands or f.awaits_person]
    output.result(args.json, findings, _lines(findings) if findings else [nothing])
    return EXIT_OK


def configure_mark(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("findings", nargs="+", metavar="F-01", help="one or more findings")
    parser.add_argument("mark", metavar="MARK", help=f"{', '.join(MARKS)}; or undo, or seen")
    add_text(parser, "note", "the evidence or the reason")
    parser.add_argument("--ref", metavar="ID", help="where a debt is tracked")


def run_mark(args: Args) -> int:
    ctx, targets = context(args), [(args.id, name) for name in dict.fromkeys(args.findings)]
    if args.mark.lower() == "undo":
        marked = triage.undo(ctx, targets)
    elif args.mark.lower() == "seen":
        marked = triage.acknowledge(ctx, targets)
    else:
        marked = triage.mark(
            ctx, targets, args.mark, text(args, "note"), args.ref and well_formed(args.ref)
        )
    lines = [f"{finding.review_id} {finding.id}: {finding.mark_text}" for finding in marked]
    if any(finding.stands and not finding.open for finding in marked):
        lines.append(
            "A gate's BLOCK stands until the reviewer or a person settles it: recheck or debate."
        )
    output.result(args.json, marked[0] if len(marked) == 1 else marked, lines)
    return EXIT_OK


def configure_add(parser: ArgumentParser) -> None:
    add_review(parser)
    add_text(parser, "title", "one line", required=True)
    parser.add_argument("--severity", required=True, metavar="LEVEL", help="BLOCK, WARN or INFO")
    parser.add_argument("--file", metavar="PATH", help="from the project's root")
    parser.add_argument("--line", type=positive, metavar="N", help="the line in that file")
    add_text(parser, "quote", "the cited line, to be checked against the snapshot")
    add_text(parser, "explanation", "what goes wrong, and when")


def run_add(args: Args) -> int:
    if args.line and not args.file:
        raise XreviewError("bad_arguments", "--line needs a file.", "Add --file PATH.")
    finding = triage.add(
        context(args),
        args.id,
        text(args, "title") or "",
        args.severity,
        file=args.file and well_formed(args.file),
        line=args.line,
        quote=text(args, "quote"),
        explanation=text(args, "explanation"),
    )
    output.result(args.json, finding, render.finding_lines(finding))
    return EXIT_OK
