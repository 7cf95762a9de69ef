"""escaped: a defect that got past a review."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, add_text, only_with, positive, text
from xreview_tui.core.text import one_line, well_formed
from xreview_tui.insights.escapes import CLASSES, Escape, escapes, record_escape, withdraw_escape
from xreview_tui.insights.runs import ReviewFilter


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--class",
        dest="defect_class",
        metavar="CLASS",
        help=f"{', '.join(CLASSES)}. Without it, lists this project's escapes",
    )
    add_text(parser, "note", "what the defect was")
    parser.add_argument("--ref", metavar="ID", help="its fix, or where it is tracked")
    parser.add_argument("--withdraw", type=positive, metavar="N", help="take back escape N")


def run(project: Project, args: Args) -> int:
    recording = args.defect_class is not None
    classes = f"--class, one of: {', '.join(CLASSES)}"
    only_with(args, recording, classes, "id", "note", "note_file", "ref")
    only_with(args, not recording, "nothing else", "withdraw")
    if recording:
        ref = args.ref and well_formed(args.ref)
        escape = record_escape(project.context, args.defect_class, args.id, text(args, "note"), ref)
        whose = (
            f"past {project.handle(escape.review_id)}"
            if escape.review_id
            else "with no review named"
        )
        return output.result(args, escape, [f"Escape {escape.id}: {escape.defect_class}, {whose}."])
    if args.withdraw:
        escape = withdraw_escape(project.context, args.withdraw)
        return output.result(args, escape, [f"Escape {escape.id} is withdrawn."])
    found = escapes(project.context, ReviewFilter(here=True))
    return output.result(args, found, _escape_lines(found))


def _escape_lines(found: list[Escape]) -> list[str]:
    rows = [
        [str(e.id), e.at[:10], e.defect_class, e.review_id or "-", e.ref or "-", e.note or "-"]
        for e in found
    ]
    heading = ["escape", "recorded", "class", "review", "ref", "note"]
    if not rows:
        return ["No escape is recorded. Add one with `xreview escaped ID --class CLASS`."]
    return output.table([heading, *([one_line(cell) for cell in row] for row in rows)])
