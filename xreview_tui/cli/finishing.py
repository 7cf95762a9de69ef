"""close, checkpoint, check, complete and archive."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import TYPE_CHECKING

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_text, context, resolved, text
from xreview_tui.config.roots import find_root, sandbox_names
from xreview_tui.core.errors import EXIT_NO, EXIT_OK, XreviewError
from xreview_tui.core.text import counted, one_line, short_list, size_text

if TYPE_CHECKING:
    from xreview_tui.workflow.reviews.closing import Closing
    from xreview_tui.workflow.tasks.completion import Readiness


def configure_close(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="reviews, or any name in .review-sandboxes/")
    add("--orphans", action="store_true", help="every orphan")
    add("--all", action="store_true", help="every sandbox of the project")
    add("--force", action="store_true", help="also stop a running review")
    add("--keep-sandbox", action="store_true", help="move it to the archive instead of deleting it")
    add_text(parser, "reason", "why it is kept")


def _closing_lines(closing: "Closing") -> Iterator[str]:
    for closed in closing.closed:
        stopped = (
            f" Stopped {closed.processes_stopped} of its processes."
            if closed.processes_stopped
            else ""
        )
        kept = f" Kept at {closed.archive}" if closed.archive else ""
        name = one_line(closed.review_id)
        yield f"{name} was closed already." if closed.already else f"Closed {name}.{stopped}{kept}"
    if closing.still_running:
        yield f"Still running: {short_list(closing.still_running)}. Wait, or add --force."
    yield f"Checkpoint: {closing.checkpoint}"


def run_close(args: Args) -> int:
    from xreview_tui.workflow.reviews.closing import close, close_many

    if sum(map(bool, (args.ids, args.orphans, args.all))) != 1:
        raise XreviewError(
            "bad_arguments", "Say what to close.", "Pass ids, or --orphans, or --all."
        )
    reason = text(args, "reason")
    if reason is not None and not args.keep_sandbox:
        raise XreviewError(
            "bad_arguments", "--reason goes with --keep-sandbox.", "Add that, or leave it out."
        )
    ctx, keep = context(args), (reason or "") if args.keep_sandbox else None
    closing = (
        close(ctx, args.ids, args.force, keep)
        if args.ids
        else close_many(ctx, args.orphans, args.force, keep)
    )
    output.result(args.json, closing, _closing_lines(closing))
    if not args.ids:
        _mention_strays(args)
    return EXIT_NO if closing.still_running else EXIT_OK


def _mention_strays(args: Args) -> None:
    from xreview_tui.workflow.reviews.cleanup import stray_notices

    for notice in stray_notices(context(args)):
        output.note(notice)


def configure_checkpoint(parser: ArgumentParser) -> None:
    """It has no options of its own."""


configure_complete = configure_checkpoint


def run_checkpoint(args: Args) -> int:
    names = sandbox_names(find_root(args.directory))
    output.result(args.json, {"checkpoint": len(names), "sandboxes": names}, [str(len(names))])
    if names:
        output.note(
            f"Left in .review-sandboxes: {short_list([one_line(name) for name in names], 50)}"
        )
        output.note("Close them with `xreview close ID` or `xreview close --all`.")
    return EXIT_NO if names else EXIT_OK


def configure_check(parser: ArgumentParser) -> None:
    about = "instead, hold a gate's verdict file against the present content, for CI"
    parser.add_argument("--verdict-file", metavar="PATH", help=about)
    about = "with --verdict-file: it must cover everything since REF"
    parser.add_argument("--base", metavar="REF", help=about)


def _readiness_lines(readiness: "Readiness") -> Iterator[str]:
    for condition in readiness.conditions:
        yield f"{'ok     ' if condition.holds else 'BLOCKED'} {one_line(condition.detail, 2000)}"
        if condition.fix:
            yield f"        fix: {one_line(condition.fix)}"
    if readiness.other_branches:
        branches = short_list(readiness.other_branches)
        yield f"note    Not covered: the tasks still open on {branches}."
    if readiness.report:
        yield f"The task is complete. Report: {readiness.report}"
    elif readiness.ok:
        yield "The task is complete." if readiness.completed else "Ready for `xreview complete`."


def run_check(args: Args) -> int:
    from xreview_tui.workflow.tasks.completion import check

    if args.verdict_file is not None:
        from xreview_tui.integrations.export.verdicts import judge

        judgement = judge(context(args), resolved(args, args.verdict_file), args.base)
        output.result(args.json, judgement, judgement.lines())
        return EXIT_OK if judgement.ok else EXIT_NO
    if args.base is not None:
        raise XreviewError("bad_arguments", "--base goes with --verdict-file.", "Leave it out.")
    readiness = check(context(args))
    output.result(args.json, readiness, _readiness_lines(readiness))
    return EXIT_OK if readiness.ok else EXIT_NO


def run_complete(args: Args) -> int:
    from xreview_tui.workflow.tasks.completion import complete

    readiness = complete(context(args))
    output.result(args.json, readiness, _readiness_lines(readiness))
    _mention_strays(args)
    return EXIT_OK if readiness.ok else EXIT_NO


def configure_archive(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["list", "empty"], default="list", help="`empty` deletes them"
    )


def run_archive(args: Args) -> int:
    from xreview_tui.workflow.reviews.cleanup import archive, empty_archive

    entries = (empty_archive if args.action == "empty" else archive)(context(args))
    rows = [
        [
            e.name,
            e.at[:10],
            "?" if e.size_bytes is None else size_text(e.size_bytes),
            e.path,
            e.reason,
        ]
        for e in entries
    ]
    total = counted(len(entries), "kept folder") + (" deleted." if args.action == "empty" else ".")
    output.result(args.json, entries, [*output.table(rows), total])
    return EXIT_OK
