"""start, gate, recheck, debate, ask, sync and approve."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, add_text, context, resolved, text
from xreview_tui.cli.following import Console, followed, show_answer
from xreview_tui.cli.review_options import (
    add_gate_options,
    add_round_options,
    add_start_options,
    add_turn_options,
    request_from,
)
from xreview_tui.core.errors import EXIT_OK, GateDenied, XreviewError
from xreview_tui.core.findings import finding_id
from xreview_tui.core.reviews import CheckResult, Request
from xreview_tui.core.text import counted, short_list, size_text
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.reviews import follow_ups, start
from xreview_tui.workflow.views import ReviewView

configure_start, configure_gate = add_start_options, add_gate_options


def _preview_lines(preview: start.Preview) -> Iterator[str]:
    yield f"Would review {preview.subject} ({preview.mode}). Author: {preview.author}."
    yield f"Reviewer: {preview.reviewer}, {preview.why}."
    for label, names in (
        ("Fallbacks", preview.fallbacks),
        ("Members", preview.members[1:] and preview.members),
    ):
        yield from [f"{label}: {', '.join(names)}."] if names else []
    yield f"Snapshot: {counted(preview.files, 'file')}, {size_text(preview.bytes)}."
    yield f"Prompt: {preview.prompt_chars:,} characters."
    yield f"Changed: {short_list([change['path'] for change in preview.changes], 20) or 'nothing'}."
    yield f"Withheld: {short_list([str(item) for item in preview.withheld], 20) or 'nothing'}."
    yield from preview.notices


def _amended(ctx: Context, request: Request, refusal: XreviewError) -> Request | None:
    """What a person at a terminal can settle on the spot."""
    if ctx.actor.kind != "person":
        return None
    if refusal.code == "author_unknown":
        author = output.ask("Who wrote this work? (claude, codex, kimi, gemini, human)")
        return replace(request, authors=(author,)) if author else None
    if refusal.details.get("same_family_available") and not request.allow_same_family:
        output.note(refusal.message)
        if output.confirm("Take an advisory review by the author's own family instead?"):
            return replace(request, allow_same_family=True)
    return None


def _withdraw_verdict(args: Args) -> None:
    """First of all, so that no refusal can leave an older PASS in place."""
    if args.verdict_file is not None:
        from xreview_tui.integrations.export.verdicts import withdraw

        withdraw(resolved(args, args.verdict_file))


def run_start(args: Args) -> int:
    if not args.dry_run:
        _withdraw_verdict(args)
    ctx, request, console = context(args), request_from(args), Console(args.json)
    if args.dry_run:
        preview = start.preview(ctx, request, console)
        output.result(args.json, preview, _preview_lines(preview))
        return EXIT_OK

    def begin() -> ReviewView:
        asked: Request | None = request
        while True:
            assert asked
            try:
                return start.start(ctx, asked, console)
            except XreviewError as refusal:
                if args.json or (asked := _amended(ctx, asked, refusal)) is None:
                    raise

    return _run_turn(ctx, args, console, begin)


run_gate = run_start


def _run_turn(
    ctx: Context,
    args: Args,
    console: Console,
    begin: Callable[[], ReviewView],
    only: str | None = None,
) -> int:
    verdict_file = getattr(args, "verdict_file", None) and resolved(args, args.verdict_file)
    if verdict_file:
        from xreview_tui.integrations.export import verdicts

        if args.detach:
            raise XreviewError(
                "bad_arguments", "--verdict-file needs the answer.", "Leave out --detach."
            )
        verdicts.reserve(ctx, verdict_file)
    try:
        view = begin()
    except GateDenied as denial:
        if verdict_file:
            verdicts.write_denied(ctx, verdict_file, denial)
        _show_failed_checks(denial, args.json)
        raise
    status = view.exit_status if view.state == "proposed" else EXIT_OK
    if not args.detach and view.state != "proposed":
        view, status = followed(ctx, view, console, args.close)
    if verdict_file:
        verdicts.write(ctx, verdict_file, view)
    show_answer(ctx, view, console, args.json, only)
    return status


def _show_failed_checks(denial: GateDenied, as_json: bool) -> None:
    results = denial.details.get("checks")
    for check in results if isinstance(results, list) and not as_json else ():
        if isinstance(check, CheckResult) and check.status != "passed" and check.output:
            output.note(output.indented("\n".join(check.output.rstrip().split("\n")[-40:])))


def configure_recheck(parser: ArgumentParser) -> None:
    add_review(parser)
    add_round_options(parser)


def run_recheck(args: Args) -> int:
    _withdraw_verdict(args)
    ctx, console = context(args), Console(args.json)
    amendments = follow_ups.Amendments(
        question=text(args, "question"),
        checks=tuple(args.check),
        trust_checks=args.trust_checks,
        claims=text(args, "claims"),
        evidence=tuple(args.evidence),
        authors=tuple(args.author),
    )
    options = {"timeout_sec": args.timeout_sec, "close": args.close}
    return _run_turn(
        ctx, args, console, lambda: follow_ups.recheck(ctx, args.id, amendments, console, **options)
    )


def configure_ask(parser: ArgumentParser) -> None:
    add_review(parser)
    add_text(parser, "question", "what to ask", required=True)
    add_turn_options(parser)


def run_ask(args: Args) -> int:
    ctx, console, question = context(args), Console(args.json), text(args, "question") or ""
    options = {"timeout_sec": args.timeout_sec, "close": args.close}
    return _run_turn(
        ctx, args, console, lambda: follow_ups.ask(ctx, args.id, question, console, **options)
    )


def configure_debate(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--issue", required=True, metavar="F-01", help="the finding")
    add_text(parser, "position", "why it is wrong, with your evidence", required=True)
    add_turn_options(parser)


def run_debate(args: Args) -> int:
    ctx, console, position = context(args), Console(args.json), text(args, "position") or ""
    options = {"timeout_sec": args.timeout_sec, "close": args.close}

    def begin() -> ReviewView:
        return follow_ups.debate(ctx, args.id, args.issue, position, console, **options)

    return _run_turn(ctx, args, console, begin, finding_id(args.issue))


configure_sync = add_review


def run_sync(args: Args) -> int:
    console = Console(args.json)
    view = follow_ups.sync(context(args), args.id, console)
    for notice in view.notices:
        console.notice(notice)
    output.result(args.json, view, [f"Synced {view.workspace}"])
    return EXIT_OK


def configure_approve(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--detach", action="store_true", help="return at once")
    parser.set_defaults(close=False)


def run_approve(args: Args) -> int:
    ctx, console = context(args), Console(args.json)
    return _run_turn(ctx, args, console, lambda: start.approve(ctx, args.id, console))
