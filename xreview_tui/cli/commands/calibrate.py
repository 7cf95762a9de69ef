"""calibrate: measure reviewers on known defects."""

import signal
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, positive, seconds
from xreview_tui.core.errors import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_OK, Declined, XreviewError
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import counted, short_list
from xreview_tui.insights.calibration import oracle, planning, records, results, running
from xreview_tui.insights.calibration import wording as calibration_text
from xreview_tui.insights.calibration.planning import CalibrationPlan, CalibrationPreview
from xreview_tui.insights.calibration.records import Calibration, Setup
from xreview_tui.insights.calibration.results import CalibrationReport
from xreview_tui.insights.calibration.running import Watcher

_CHOICES = ("reviewer", "from_history", "cases", "language", "repeat", "model", "effort")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--reviewer", action="append", default=[], metavar="NAME", help="repeat it to compare")
    add("--from-history", action="store_true", help="turn this project's own small fixes around")
    add("--cases", type=positive, metavar="N", help="use only N cases (all; from history, 20)")
    add("--language", type=str.lower, metavar="NAME", help="use only the cases in this language")
    add("--repeat", type=positive, metavar="N", help="review each change N times (1)")
    add("--model", metavar="NAME", help="the model of a single reviewer")
    add("--effort", metavar="LEVEL", help="the reviewers' reasoning effort")
    add("--timeout-sec", type=seconds, metavar="N", help="each review's deadline (1800)")
    add("--prove", action="store_true", help="also have each finding proved, and count the proofs")
    add("--parallel", type=positive, metavar="N", help="reviews at a time (max_parallel)")
    add("--yes", action="store_true", help="spend without asking")
    add("--dry-run", action="store_true", help="show the cases and the runs, and spend nothing")
    add("--by-case", action="store_true", help="add each case's result")
    instead = parser.add_mutually_exclusive_group().add_argument
    for name, about in (
        ("resume", "go on with an interrupted calibration"),
        ("abandon", "give an interrupted one up; its results stay"),
        ("show", "show a past result"),
    ):
        instead(f"--{name}", nargs="?", const="last", metavar="ID", help=f"{about} (last)")
    instead("--list", action="store_true", help="list the calibrations")
    instead("--self-test", action="store_true", help="only test the oracle")


def run(project: Project, args: Args) -> int:
    ctx = project.context
    if args.self_test:
        return _self_test(project, args)
    is_new = args.resume is args.abandon is args.show is None and not args.list
    given = [name for name in (*_CHOICES, "timeout_sec", "prove") if getattr(args, name)]
    if given and not is_new:
        flag = "--" + given[0].replace("_", "-")
        raise XreviewError(
            "bad_arguments", f"{flag} is only for a new calibration.", "Leave it out."
        )
    if is_new:
        return _run_calibration(project, planning.plan(ctx, _setup(args)), args)
    if args.resume is not None:
        return _run_calibration(
            project, planning.resumption(ctx, planning.unfinished(ctx, args.resume)), args
        )
    if args.list:
        reports = results.reports(ctx, None)
        lines = output.table(
            [calibration_text.LIST_HEADINGS, *map(calibration_text.list_row, reports)]
        )
        return output.result(args, reports, lines if reports else calibration_text.EMPTY)
    if args.show is not None:
        return _show(results.report(ctx, records.named(ctx, args.show)), args)
    if args.dry_run:
        raise XreviewError("bad_arguments", "--abandon has no dry run.", "See --show.")
    abandoned = running.abandon(ctx, planning.unfinished(ctx, args.abandon))
    return _show(results.report(ctx, abandoned), args)


def _show(report: CalibrationReport, args: Args) -> int:
    return output.result(args, report, _report_lines(report, args.by_case))


def _setup(args: Args) -> Setup:
    return Setup(
        reviewers=tuple(name for names in args.reviewer for name in names.split(",")),
        corpus="history" if args.from_history else "shipped",
        cases=args.cases,
        language=args.language,
        repeat=args.repeat or 1,
        model=args.model,
        effort=args.effort,
        timeout_sec=args.timeout_sec,
        prove=args.prove,
    )


class _Console(Watcher):
    def __init__(self) -> None:
        self.calibration: Calibration | None = None
        self._shown = (-1, -1)

    def began(self, calibration: Calibration) -> None:
        self.calibration = calibration

    def progress(self, done: int, total: int, running: int) -> None:
        text = f"{done:,} of {total:,} reviews done"
        if sys.stderr.isatty() and (done, running) != self._shown:
            output.transient(f"[{'#' * (done * 30 // total):.<30}] {text}, {running} running")
        elif done != self._shown[0]:
            output.note(text)
        self._shown = (done, running)

    def notice(self, text: str) -> None:
        self._shown = (self._shown[0], -1)
        output.note(one_line(text, 400))


@contextmanager
def _stoppable() -> Iterator[None]:
    """Treat a closed terminal or a `kill` as Ctrl-C, and ignore further ones while cleaning up."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {n: old for n in numbers if (old := signal.getsignal(n)) != signal.SIG_IGN}

    def stop(*_: object) -> None:
        for number in before:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in before:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _report_lines(report: CalibrationReport, by_case: bool) -> Iterator[str]:
    yield from (calibration_text.title(report), "")
    yield from output.table(calibration_text.comparison(report))
    if by_case:
        yield from ("", *output.table(calibration_text.by_case(report)), calibration_text.CASE_KEY)
    yield from ("", *calibration_text.conclusions(report), *calibration_text.caveats(report))


def _self_test(project: Project, args: Args) -> int:
    checks = oracle.self_test(planning.cases_for(project.context, _setup(args)).cases)
    rows = [
        (
            check.reviewer,
            *check.expected,
            f"FAILED on {short_list(check.failed)}"
            if check.failed
            else f"passed on {counted(check.cases, 'case')}",
        )
        for check in checks
    ]
    heading = ("made-up reviewer", "on a defect", "on a control", "self-test")
    ok = not any(check.failed for check in checks)
    return output.result(args, checks, output.table([heading, *rows]), ok)


def _confirm(project: Project, preview: CalibrationPreview) -> None:
    runs = counted(preview.runs, "review")
    if project.actor.kind != "person":
        raise XreviewError(
            "confirmation_required",
            f"This would spend {runs}, and nobody is here to ask.",
            "Pass --yes to spend them.",
            runs=preview.runs,
        )
    if not output.confirm(f"Spend {runs}?"):
        raise Declined("declined", "Nothing was spent.", "--cases N makes it smaller.")


def _run_calibration(project: Project, plan: CalibrationPlan, args: Args) -> int:
    """Confirm, run and report a calibration, or preview it. Return the exit code."""
    preview = plan.preview()
    if args.dry_run:
        rows = [(calibration_text.case_name(c.name), c.language, c.about) for c in preview.cases]
        output.result(args, preview, [*output.table(rows), "", *calibration_text.spending(preview)])
        return EXIT_OK
    planning.require_may_spend(project.context)
    output.note("\n".join(calibration_text.spending(preview)))
    if not args.yes:
        _confirm(project, preview)
    console, interrupted = _Console(), False
    with _stoppable():
        try:
            running.run(project.context, plan, console, args.parallel)
        except KeyboardInterrupt:
            interrupted = True
        except (XreviewError, OSError):
            if console.calibration:
                output.note(
                    f"Stopped. `xreview calibrate --resume {console.calibration.id}` goes on."
                )
            raise
    output.transient("")
    if console.calibration is None:
        return EXIT_INTERRUPTED
    stored = records.named(project.context, str(console.calibration.id))
    report = results.report(project.context, stored)
    _show(report, args)
    if interrupted:
        return EXIT_INTERRUPTED
    measured = all(column.reviews for column in report.columns)
    return EXIT_OK if report.state == "finished" and measured else EXIT_FAILED
