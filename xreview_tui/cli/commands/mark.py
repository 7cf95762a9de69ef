"""mark: give findings a stance or a disposition."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, add_text, text
from xreview_tui.core.marks import MARKS


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("findings", nargs="+", metavar="F-01", help="one or more findings")
    parser.add_argument("mark", metavar="MARK", help=f"{', '.join(MARKS)}; or undo, or seen")
    add_text(parser, "note", "the evidence or the reason")
    parser.add_argument("--ref", metavar="ID", help="where a debt is tracked")


def run(project: Project, args: Args) -> int:
    names: list[str] = args.findings
    marked = project.mark(args.id, names, args.mark, text(args, "note"), args.ref)
    handle = project.handle(marked[0].review_id)
    lines = [f"{handle} {finding.id}: {finding.mark_text}" for finding in marked]
    if any(finding.stands and not finding.open for finding in marked):
        lines.append(
            "A gate's BLOCK stands until the reviewer or a person settles it: recheck or debate."
        )
    return output.result(args, marked[0] if len(marked) == 1 else marked, lines)
