"""list, status, show, log, stats, wait, cancel and verify."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review, context, positive, seconds
from xreview_tui.core.errors import EXIT_NO, EXIT_OK
from xreview_tui.core.text import counted, one_line
from xreview_tui.workflow.queries import status
from xreview_tui.workflow.queries.history import TurnEntry
from xreview_tui.workflow.views import ReviewView

_CLOSED_SHOWN = 10


def configure_list(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--open", action="store_true", help="leave out closed reviews")
    which.add_argument("--all", action="store_true", help="every closed review, as --json gives")
    which.add_argument(
        "--closed", type=positive, metavar="N", help="the latest N closed reviews (10)"
    )


def _row(view: ReviewView) -> list[str]:
    waiting = sum(finding.open for finding in view.findings)
    findings = f"{waiting} of {len(view.findings)} open" if view.findings else "-"
    states = [render.mode_text(view), view.reviewer or render.UNKNOWN, render.state_text(view)]
    return [view.review_id, *states, view.verdict or "-", findings, one_line(view.subject, 50)]


def run_list(args: Args) -> int:
    closed = 0 if args.open else args.closed or (-1 if args.all or args.json else _CLOSED_SHOWN)
    views = status.overview(context(args), closed)
    heading = ["review", "mode", "reviewer", "state", "verdict", "findings", "subject"]
    nothing = ["No reviews. Begin one with `xreview start`."]
    output.result(
        args.json, views, output.table([heading, *map(_row, views)]) if views else nothing
    )
    return EXIT_OK


def configure_status(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--line", action="store_true", help="the project in one line, for a status bar"
    )


def run_status(args: Args) -> int:
    ctx = context(args)
    if args.id is None or args.line:
        from xreview_tui.workflow.queries.summary import summarise

        summary = summarise(ctx)
        output.result(args.json, summary, [str(summary)])
    else:
        view = status.status(ctx, args.id)
        output.result(args.json, view, render.status_lines(view))
    return EXIT_OK


configure_show = configure_stats = configure_cancel = add_review


def run_show(args: Args) -> int:
    from xreview_tui.workflow.queries.content import with_staleness

    ctx = context(args)
    view = with_staleness(ctx, status.status(ctx, args.id))
    output.result(args.json, view, render.full_lines(view))
    return EXIT_OK


def configure_log(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--prompts", action="store_true", help="with each prompt as it was sent")


def _log_lines(entries: "list[TurnEntry]") -> Iterator[str]:
    for entry in entries:
        about = " ".join(filter(None, (entry.kind, entry.finding_id, entry.verdict)))
        yield f"[{entry.number}] {entry.at[:19]} {about}, by {entry.by}"
        yield from (output.indented(text) for text in (entry.text, *entry.notices) if text)
        for reply in entry.replies:
            yield from ("  prompt:", output.indented(reply.prompt)) if reply.prompt else ()
            failed = "" if reply.eligible else f" ({reply.outcome or 'no receipt yet'}; no verdict)"
            yield f"  {reply.reviewer}{failed}:"
            yield from (output.indented(text) for text in (reply.error, reply.text) if text)
            for reported in reply.findings:
                yield output.indented(
                    one_line(f"{reported.status} {reported.severity} {reported.title}", 500)
                )
        yield ""


def run_log(args: Args) -> int:
    from xreview_tui.workflow.queries.history import conversation

    entries = conversation(context(args), args.id, args.prompts)
    output.result(args.json, entries, _log_lines(entries))
    return EXIT_OK


def run_stats(args: Args) -> int:
    from msgspec.structs import asdict

    from xreview_tui.workflow.queries.history import totals

    found = totals(context(args), args.id)
    figures = {"turns": found.turns, "attempts": found.attempts, "elapsed_sec": found.elapsed_sec}
    figures |= asdict(found.usage) | (asdict(found.progress) if found.progress else {})
    rows = [[name, "unknown" if value is None else str(value)] for name, value in figures.items()]
    output.result(args.json, figures, output.table(rows))
    return EXIT_OK


def configure_wait(parser: ArgumentParser) -> None:
    add_review(parser)
    about = "give up waiting after N seconds, with exit 1; the review runs on"
    parser.add_argument("--timeout-sec", type=seconds, metavar="N", help=about)


def run_wait(args: Args) -> int:
    from xreview_tui.cli.following import Console, show_answer
    from xreview_tui.workflow.turns.waiting import wait

    ctx, console = context(args), Console(args.json)
    view = wait(ctx, args.id, console.tick, args.timeout_sec)
    show_answer(ctx, view, console, args.json)
    return EXIT_NO if view.running else view.exit_status


def run_cancel(args: Args) -> int:
    from xreview_tui.workflow.turns.waiting import cancel

    view = cancel(context(args), args.id)
    output.result(args.json, view, [f"{view.review_id}: {render.state_text(view)}"])
    return EXIT_OK


def configure_verify(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)


def run_verify(args: Args) -> int:
    from xreview_tui.workflow.queries.verify import verify

    results = verify(context(args), args.id)
    ok = all(result.ok for result in results)
    lines = [f"{r.review_id}: {problem}" for r in results for problem in r.problems]
    attempts, eligible = sum(r.attempts for r in results), sum(r.eligible for r in results)
    ending = "The receipts add up." if ok else "The receipts do not add up."
    lines.append(
        f"{counted(len(results), 'review')}, {counted(attempts, 'attempt')}, "
        f"{eligible} eligible. {ending}"
    )
    output.result(
        args.json,
        {"ok": ok, "reviews": results},
        lines if attempts or not ok else ["No receipts to verify."],
    )
    return EXIT_OK if ok else EXIT_NO
