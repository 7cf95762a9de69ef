"""insights: whether review is paying off."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, only_with
from xreview_tui.core.errors import EXIT_OK
from xreview_tui.core.text import one_line
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted
from xreview_tui.insights import export, log, log_text, turns
from xreview_tui.insights.figures import InsightsReport
from xreview_tui.insights.log import DIMENSIONS
from xreview_tui.insights.runs import ReviewFilter

_LISTED = 20


def add_filter(parser: ArgumentParser) -> None:
    parser.add_argument("--here", action="store_true", help="only this project")
    parser.add_argument("--since", metavar="DAY", help="from this day on (YYYY-MM-DD, UTC)")
    parser.add_argument("--until", metavar="DAY", help="up to and including this day")


def filter_from(args: Args) -> ReviewFilter:
    return ReviewFilter(here=args.here, since=args.since, until=args.until)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=["export", "turns"],
        help="write metadata-only records; or show this project's latest turn reviews",
    )
    parser.add_argument(
        "--by",
        action="append",
        metavar="WHAT",
        help=f"group by {', '.join(DIMENSIONS)}; may be repeated (default: direction)",
    )
    parser.add_argument("--period", metavar="SPAN", help="group by day, week or month")
    add_filter(parser)
    parser.add_argument("--format", choices=export.FORMATS, type=str.lower, help="for export")
    parser.add_argument("-o", "--output", metavar="FILE", help="for export (default: stdout)")


def run(project: Project, args: Args) -> int:
    only_with(args, args.action == "export", "`insights export`", "format", "output")
    only_with(args, not args.action, "plain `insights`", "by", "period")
    only_with(args, args.action != "turns", "`insights` or `insights export`", "since", "until")
    if args.action == "export":
        return _export(project, args)
    if args.action == "turns":
        return _turns(project, args)
    by = [name for names in args.by or () for name in names.split(",")]
    by += ["period"] if args.period else []
    report = log.report(
        project.context, by or ["direction"], args.period or "week", filter_from(args)
    )
    return output.result(args, report, _report_lines(report))


def _export(project: Project, args: Args) -> int:
    path = None if args.output in (None, "-") else Path(project.path(args.output))
    only_with(args, bool(path) or not args.json, "--output, or without --json", "format")
    records = export.records(project.context, filter_from(args))
    form = args.format or ("csv" if (args.output or "").lower().endswith(".csv") else "jsonl")
    data = export.write(project.context, records, form, path)
    if path:
        written = {"output": args.output, "format": form, "records": len(records)}
        output.result(args, written, [f"Wrote {counted(len(records), 'record')} to {args.output}."])
    elif args.json:
        output.print_json(records)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    if not records:
        output.note("There is no review to export.")
    return EXIT_OK


def _turns(project: Project, args: Args) -> int:
    """Print recent turn reviews and failures to start one. Return the exit code."""
    views = turns.recent_turn_reviews(project.context, _LISTED)
    lines = [*_turn_lines(views)]
    if failures := turns.start_failures(project.context, here=True):
        lines.append(str(failures))
        if args.json:
            output.note(str(failures))
    elif not views and project.settings.hook.turn_reviews:
        lines = ["No turn is reviewed yet. Turn reviews are on, and the Stop hook starts them."]
    elif not views:
        lines = ["No turn is reviewed yet. Turn that on: xreview config set hook.turn_reviews true"]
    return output.result(args, views, lines)


def _report_lines(report: InsightsReport) -> Iterator[str]:
    real = [group for group in report.groups if not group.scripted]
    if len(real) > 1 or report.totals.escapes != (real[0].totals.escapes if real else {}):
        yield "All reviews"
        yield from (f"  {line}" for line in output.table([*log_text.totals_rows(report.totals)]))
        yield ""
    for group in report.groups:
        yield one_line(group.title)
        yield from (f"  {line}" for line in output.table([*log_text.totals_rows(group.totals)]))
        for quality in group.quality:
            rates = [(name, str(found)) for name, found in log_text.quality_rates(quality)]
            yield f"  {one_line(log_text.quality_heading(quality), 400)}"
            yield from (f"    {line}" for line in output.table(rates))
        yield ""
    for tally in report.proofs:
        yield one_line(tally.title)
        yield from (f"  {line}" for line in output.table([*log_text.proof_rows(tally)]))
        yield ""
    yield from report.notes


def _turn_lines(views: list[ReviewView]) -> Iterator[str]:
    for view in views:
        yield f"{view.review_id}: {render.state_text(view)}, reviewed by {view.reviewer}"
        yield from (line for finding in view.findings for line in render.finding_lines(finding))
        yield from (*render.verdict_lines(view), "")
