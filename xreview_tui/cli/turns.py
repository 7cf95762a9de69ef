"""Showing a turn while it runs, and its answer when it ends."""

import sys
import time
from collections.abc import Callable, Iterator

from xreview_tui.api import Interrupted, Observer
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_NO, EXIT_OK
from xreview_tui.core.results import GateDenied
from xreview_tui.core.standing import next_steps
from xreview_tui.core.steps import Step
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView

_LOG_EVERY_SEC = 30
_SLOW_SEC = 2


class Console(Observer):
    """An observer that shows progress and notices on stderr."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._told: set[str] = set()
        self._next_line = time.monotonic() + _SLOW_SEC
        self._state = ""
        self.has_waited = False  # for a reviewer, in `finish`

    def progress(self, phase: str, done: int, total: int) -> None:
        self._show(f"{phase} files: {done:,} of {total:,}" if done < total else "", _SLOW_SEC)

    def notice(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            output.note(text)

    def step(self, step: Step) -> None:
        self.has_waited |= step.action in ("wait", "gate", "recheck")

    def ended(self, view: ReviewView) -> None:
        output.transient("")
        for notice in view.notices:
            self.notice(notice)

    def created(self, review_id: str) -> None:
        output.transient("")
        (output.note if self._as_json else output.say)(f"review_id: {review_id}")

    def waiting(self, view: ReviewView) -> None:
        if view.state != self._state:
            self._state, self._next_line = view.state, 0
        self._show(
            f"{view.speaker} {view.state}: {render.signals_text(view.runtime)}", _LOG_EVERY_SEC
        )

    def confirm(self, question: str, details: str = "") -> bool:
        output.note(output.indented(details) if details else "")
        return output.confirm(question)

    def _show(self, line: str, gap: float) -> None:
        if sys.stderr.isatty():
            output.transient(line)
        elif line and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + gap
            output.note(line)


def run_turn(args: Args, turn: Callable[[Console], ReviewView], debated: str | None = None) -> int:
    """Run a turn with its progress shown, print its answer, and return the exit status."""
    console = Console(args.json)
    try:
        view = turn(console)
        status = EXIT_OK if args.detach and view.state != "proposed" else exit_status(view)
    except Interrupted as interrupt:
        view, status = interrupt.review, EXIT_INTERRUPTED
    except GateDenied as denial:
        show_failed_checks(args, denial)
        raise
    show_answer(args, view, console, debated)
    return status


def show_failed_checks(args: Args, denial: GateDenied) -> None:
    """Print the end of each failed check's output, unless the JSON will have it."""
    for check in () if args.json else denial.failed:
        if check.output:
            output.note(output.indented("\n".join(check.output.rstrip().split("\n")[-40:])))


def exit_status(view: ReviewView) -> int:
    """Return the exit status of a command that has waited for the review's latest turn."""
    refused = (
        view.mode == "gate" and view.verdict == "FAIL" and kind_of(view.turn_kind).gives_verdict
    )
    if view.state == "proposed" or refused:
        return EXIT_NO
    return EXIT_FAILED if view.failure else EXIT_OK


def show_answer(args: Args, view: ReviewView, console: Console, debated: str | None = None) -> None:
    console.ended(view)
    output.result(args, view, _lines(view, debated))


def _lines(view: ReviewView, debated: str | None) -> Iterator[str]:
    name = view.name
    if view.running:
        yield f"{view.speaker} is reviewing. Watch it in `xreview`, or `xreview wait {name}`."
        return
    if debated and not view.failure:
        yield from (
            line
            for f in view.findings
            if f.id == debated
            for line in render.finding_lines(f, False)
        )
        return
    if kind_of(view.turn_kind).gives_opinions and not view.failure:
        yield from _opinions(view)
        return
    yield from answer_lines(view)
    if view.status == "open":
        # The verdict's lines have said who decides, and how.
        steps = [step for step in next_steps(view, debated) if step.action != "decide"]
        yield from render.step_lines(steps)


def answer_lines(view: ReviewView) -> Iterator[str]:
    """Yield the reviewer's latest answer, the findings that count, and the verdict."""
    name = view.name
    judged = view.verdict and kind_of(view.turn_kind).gives_verdict
    news = view.news if judged else []
    yield from render.answer_lines(view, [f for f in news if f.outstanding])
    yield from (next(render.finding_lines(f)) for f in news if not f.outstanding)
    if judged and (earlier := len(view.findings) - len(news)):
        yield f"{earlier} settled before this round: see `xreview findings {name}`."
    if not judged:
        yield from (next(render.finding_lines(f)) for f in view.findings if f.open)
    yield from render.verdict_lines(view)


def _opinions(view: ReviewView) -> Iterator[str]:
    for finding in view.findings:
        if finding.opinions and finding.opinions[-1].turn == view.turn:
            yield next(render.finding_lines(finding))
            yield from (list(render.opinion_lines(finding))[-1], "")
    yield from render.answer_lines(view, [])
    yield f"An opinion settles nothing: decide with `xreview mark {view.name} FINDING MARK`."
