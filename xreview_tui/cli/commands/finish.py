"""finish: take the task as far as it can go without a decision."""

from argparse import ArgumentParser
from collections.abc import Iterator

import msgspec

from xreview_tui.api import Interrupted, Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.commands.start import add_start_flags, amending
from xreview_tui.cli.review_options import options_from
from xreview_tui.cli.turns import Console, answer_lines, show_failed_checks
from xreview_tui.core.errors import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_NO, EXIT_OK
from xreview_tui.core.results import Finishing, GateDenied
from xreview_tui.core.steps import FINISH_STEPS, finish_step
from xreview_tui.core.text import one_line


def configure(parser: ArgumentParser) -> None:
    add_start_flags(parser)


def run(project: Project, args: Args) -> int:
    if not args.dry_run:
        project.void_verdict_file(args.verdict_file)  # Reading a flag's file can refuse too.
    options, console = options_from(args, "finish"), Console(args.json)
    if args.dry_run:
        return _dry_run(project, args, options)
    again = finish_step(args.committed)
    try:
        done = amending(project, args, options, lambda: project.finish(observer=console, **options))
    except Interrupted as interrupt:
        _show(args, Finishing(False, interrupt.review, again, ("It was interrupted.",)))
        return EXIT_INTERRUPTED
    except GateDenied as denial:
        show_failed_checks(args, denial)
        denial.details |= _as_json(Finishing(False, None, again, (denial.message,)))
        raise
    if done.review and console.has_waited:
        console.ended(done.review)
    _show(args, done)
    if done.completed:
        return EXIT_OK
    return EXIT_FAILED if done.next and done.next.again else EXIT_NO


def _dry_run(project: Project, args: Args, options: dict[str, object]) -> int:
    """Print the step that `finish` would begin with."""
    plan = project.preview_finish(**options)
    if plan.waiting:
        _show(args, Finishing(False, plan.review, plan.step, plan.waiting))
        return EXIT_NO
    if plan.step.action == "complete" and plan.readiness.completed:
        _show(args, Finishing(True, plan.review, None, readiness=plan.readiness))
        return EXIT_OK
    cost = "That asks a model." if plan.asks_model else "That asks no model."
    would = f"Would {FINISH_STEPS[plan.step.action]}. {cost}"
    done = Finishing(False, plan.review, plan.step, (would,))
    return output.result(args, _as_json(done), [would], ok=False)


def _show(args: Args, done: Finishing) -> None:
    output.result(args, _as_json(done), _lines(done))


def _as_json(done: Finishing) -> dict[str, object]:
    step = None
    if done.next:
        step = msgspec.to_builtins(done.next)
        step |= {"command": done.next.command(), "waiting": done.waiting}
    return {"completed": done.completed, "review": done.review, "next": step}


def _lines(done: Finishing) -> Iterator[str]:
    if done.review and not done.review.running:
        yield from answer_lines(done.review)
    yield from (f"waiting: {one_line(reason, 2000)}" for reason in done.waiting)
    if done.readiness:
        if done.readiness.gate.basis != "pass":
            yield f"note: {one_line(done.readiness.gate.detail, 2000)}"
        yield from (f"note: {caveat}" for caveat in done.readiness.caveats)
        report = done.readiness.report
        yield "The task is complete." + (f" Report: {report}" if report else "")
    if done.next:
        first = "fix the findings, then run " if done.needs_fixes else ""
        yield f"Next: {first}{done.next.command()}"
