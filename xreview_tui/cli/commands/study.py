"""study: which reviews could have been skipped."""

from argparse import ArgumentParser
from collections.abc import Iterator

from msgspec.structs import replace

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, only_with, positive
from xreview_tui.core.errors import EXIT_FAILED, EXIT_OK
from xreview_tui.insights.study import analysis, collection, scorer
from xreview_tui.insights.study import text as study_text
from xreview_tui.insights.study.analysis import StudyReport
from xreview_tui.insights.study.collection import StudyStatus


def configure(parser: ArgumentParser) -> None:
    actions = ["freeze", "status", "report"]
    parser.add_argument("action", nargs="?", choices=actions, default="status", help="what to do")
    parser.add_argument("number", nargs="?", type=positive, help="an earlier study's number")
    parser.add_argument("--model", metavar="NAME", help="freeze: a hub name or a folder")
    parser.add_argument("--revision", metavar="REV", help="freeze: the hub revision to pin")
    parser.add_argument("--baselines-only", action="store_true", help="freeze: use no model")
    parser.add_argument("--new", action="store_true", help="freeze: end the present study")
    parser.add_argument(
        "--labeller",
        choices=["person", "model"],
        type=str.lower,
        help="freeze or report: whose labels count (default: person)",
    )


def run(project: Project, args: Args) -> int:
    freezing, problem = args.action == "freeze", None
    only_with(args, freezing, "`study freeze`", "model", "revision", "baselines_only", "new")
    only_with(args, args.action != "status", "`study freeze` or `study report`", "labeller")
    only_with(args, not freezing, "`study status` or `study report`", "number")
    if freezing:
        return _freeze(project, args)
    if args.number is None:
        problem = collection.collect(
            project.context,
            lambda done, total: output.transient(f"Scoring reviews: {done:,} of {total:,}"),
        )
        output.transient("")
    if args.action == "status":
        status = replace(collection.status(project.context, args.number), problem=problem)
        output.result(args, status, _status_lines(status))
    else:
        report = analysis.report(project.context, args.number, args.labeller)
        report = replace(report, status=replace(report.status, problem=problem))
        output.result(args, report, _report_lines(report))
    return EXIT_FAILED if problem else EXIT_OK


def _freeze(project: Project, args: Args) -> int:
    """Fix the study's plan, so later reviews are scored, and print its status."""
    if scorer.is_installed() and not args.baselines_only:
        output.transient("Loading the model...")
    status = collection.freeze(
        project.context,
        args.model,
        args.revision,
        args.labeller or "person",
        args.baselines_only,
        args.new,
    )
    output.transient("")
    if status.plan.scorer is None and not args.baselines_only:
        output.note(f"No model can be loaded, so only the baselines score. {scorer.INSTALL_HINT}")
    then = "Every review from now on is scored. None is skipped or delayed."
    return output.result(args, status, [*_status_lines(status), then])


def _status_lines(status: StudyStatus) -> list[str]:
    return output.table(list(study_text.status_rows(status)))


def _report_lines(report: StudyReport) -> Iterator[str]:
    yield from _status_lines(report.status)
    if report.strata:
        yield f"\nMATERIAL reviews missed by skipping K, with 95% intervals ({report.evidence}):"
    for stratum in report.strata:
        whole = stratum is report.strata[0]
        rows = [
            study_text.cells(r)
            for r in (*stratum.thresholds, *stratum.coverages)
            if whole or r.skips
        ]
        yield f"\n{study_text.stratum_heading(stratum)}"
        table = output.table([study_text.HEADING, *rows]) if rows else ["Nothing would be skipped."]
        yield from (f"  {line}" for line in table)
        yield f"  MATERIAL among what the rule skips by itself: {stratum.rule_alone}"
    yield from ("", report.conclusion, *report.notes)
