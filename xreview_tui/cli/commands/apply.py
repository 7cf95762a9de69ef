"""apply: write a fix and its test into the working tree, or take them back."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, only_with
from xreview_tui.cli.render import step_lines
from xreview_tui.cli.turns import Console
from xreview_tui.core.errors import Declined
from xreview_tui.core.proof_views import AppliedView
from xreview_tui.core.standing import round_step, step_on
from xreview_tui.core.steps import Step
from xreview_tui.core.wording import short_list


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    add = parser.add_argument
    add("finding", nargs="?", metavar="F-01", help="without one, the patch that `refine` made")
    add("--no-test", action="store_true", help="leave out the proof's test")
    add("--proof-fix", action="store_true", help="for a person: adopt the reviewer's own fix")
    add("--force", action="store_true", help="for a person: apply a fix that failed")
    add("--dry-run", action="store_true", help="show the patch, and change nothing")
    add("--undo", action="store_true", help="take it back, and keep your edits since")


def run(project: Project, args: Args) -> int:
    only_with(args, args.finding is not None, "a finding", "no_test", "proof_fix", "force")
    only_with(
        args,
        not args.undo,
        "a patch that is being applied",
        "no_test",
        "proof_fix",
        "force",
        "dry_run",
    )
    which = {"no_test": args.no_test, "proof_fix": args.proof_fix, "force": args.force}
    needs_preview = args.proof_fix or args.force or (args.finding is None and not args.undo)
    if args.dry_run or (needs_preview and project.actor.kind == "person"):
        patch = project.preview_patch(args.id, args.finding, **which)
        lines = [output.indented(text) for text in (patch.diff, *patch.flags, patch.about)]
        if args.dry_run:
            return output.result(args, patch, lines)
        if not Console(args.json).confirm("Apply this?", "\n".join(lines)):
            raise Declined("declined", "Nothing was changed.", "Run it again to apply the patch.")
    if args.finding is None:
        review = project.apply(args.id, undo=args.undo)
        applied = review.refinement.applied if review.refinement else None
        step = step_on(review, "close" if review.verdict_text == "PASS" else "recheck")
        return output.result(args, review, _lines(args, applied, step))
    finding = project.apply(args.id, args.finding, undo=args.undo, **which)
    step = round_step(project.status(finding.review_id))
    return output.result(args, finding, _lines(args, finding.applied, step))


def _lines(args: Args, applied: AppliedView | None, step: Step) -> list[str]:
    if args.undo or applied is None:
        return ["Taken back."]
    changed = f"Changed {short_list(applied.files)}. Nothing is staged or committed."
    return [changed, *step_lines([step])]
