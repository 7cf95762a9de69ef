"""start, gate, recheck, debate, ask, sync and approve."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, add_text, context, resolved, seconds, text
from xreview_tui.cli.following import Console, followed, show_answer
from xreview_tui.core.errors import EXIT_OK, Denial, Refusal
from xreview_tui.core.findings import finding_id
from xreview_tui.core.reviews import Brief, CheckResult, Request
from xreview_tui.core.text import counted, size_text, some, well_formed
from xreview_tui.workflow import continuing, start
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.views import ReviewView

_BRIEF = {
    "task": "what was asked for",
    "goal": "why it was asked for",
    "requirements": "what must hold",
    "constraints": "what the work had to respect",
    "artifact-type": "what kind of thing this is",
    "primary-target": "where to look hardest",
    "open-concerns": "what the author is unsure of",
    "review-ask": "what the author wants checked",
}


def _add_turn_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout-sec", type=seconds, metavar="N", help="each attempt's deadline (1800)"
    )
    parser.add_argument(
        "--detach", action="store_true", help="return at once; `wait` gets the answer"
    )
    parser.add_argument("--close", action="store_true", help="close the sandbox on every ending")


def _add_round_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--author",
        action="append",
        default=[],
        metavar="WHO",
        help="claude, codex, kimi, gemini, human or a family; repeatable",
    )
    add_text(parser, "question", "something that the reviewer should also answer")
    add(
        "--check",
        action="append",
        default=[],
        metavar="CMD",
        help="must pass in the real project first; repeatable",
    )
    add(
        "--trust-checks",
        action="store_true",
        help="run the project's checks without a person's trust, for CI",
    )
    add_text(parser, "claims", "the author's draft report")
    add(
        "--evidence",
        action="append",
        default=[],
        metavar="PATH",
        help="an action log or other evidence; repeatable",
    )
    add(
        "--verdict-file",
        metavar="PATH",
        help="write a gate's verdict there, for `check --verdict-file`",
    )
    _add_turn_options(parser)


def configure_gate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="review these alone")
    add("--base", metavar="REF", help="review everything since the merge base with REF")
    add("--staged", action="store_true", help="review the index")
    add("--commit", metavar="REF", help="review one commit")
    add("--plan", metavar="FILE", help="attack a plan before any code exists")
    add(
        "--full-context",
        action="store_true",
        help="with PATHs, copy the whole project all the same",
    )
    add(
        "--reviewer",
        action="append",
        default=[],
        metavar="NAME",
        help="never replaced by another; repeat it for a panel",
    )
    add("--model", metavar="NAME", help="the reviewer's model")
    add("--effort", metavar="LEVEL", help="the reviewer's reasoning effort (high)")
    add(
        "--allow-same-family",
        action="store_true",
        help="accept an advisory review by the author's own family",
    )
    add("--parts", metavar="auto", help="split into separate reviews, as the change calls for")
    add("--cold", action="store_true", help="withhold the brief and the earlier findings")
    add("--review-id", metavar="ID", help="name the review")
    add(
        "--copy-mode",
        choices=["copy", "hardlink"],
        type=str.lower,
        help="a hard link is not frozen",
    )
    add("--dry-run", action="store_true", help="show what would be sent, and spend nothing")
    _add_round_options(parser)
    for name, about in _BRIEF.items():
        add_text(parser, name, about)
    add(
        "--changed-files",
        nargs="*",
        default=[],
        metavar="FILE",
        help="the files that the author says changed",
    )
    parser.set_defaults(mode="gate")


def configure_start(parser: ArgumentParser) -> None:
    configure_gate(parser)
    about = "who has the last word: you (advisory) or the verdict (gate)"
    parser.add_argument("--mode", choices=["advisory", "gate"], type=str.lower, help=about)
    parser.set_defaults(mode="advisory")


def _request(args: Args) -> Request:
    brief = {name.replace("-", "_"): text(args, name) for name in _BRIEF}
    return Request(
        mode=args.mode,
        paths=tuple(args.paths),
        base=args.base,
        staged=args.staged,
        commit=args.commit,
        plan=args.plan,
        full_context=args.full_context,
        authors=tuple(args.author),
        reviewers=tuple(name for names in args.reviewer for name in names.split(",")),
        model=args.model,
        effort=args.effort,
        allow_same_family=args.allow_same_family,
        parts=tuple(name.strip() for name in args.parts.lower().split(",")) if args.parts else (),
        review_id=args.review_id,
        timeout_sec=args.timeout_sec,
        copy_mode=args.copy_mode,
        question=text(args, "question"),
        brief=Brief(changed_files=tuple(map(well_formed, args.changed_files)), **brief),
        cold=args.cold,
        checks=tuple(args.check),
        trust_checks=args.trust_checks,
        claims=text(args, "claims"),
        evidence=tuple(args.evidence),
        close=args.close,
    )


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
    yield f"Changed: {some([change['path'] for change in preview.changes], 20) or 'nothing'}."
    yield f"Withheld: {some([str(item) for item in preview.withheld], 20) or 'nothing'}."
    yield from preview.notices


def _amended(ctx: Context, request: Request, refusal: Refusal) -> Request | None:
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
        from xreview_tui.integrations.verdicts import withdraw

        withdraw(resolved(args, args.verdict_file))


def run_start(args: Args) -> int:
    if not args.dry_run:
        _withdraw_verdict(args)
    ctx, request, console = context(args), _request(args), Console(args.json)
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
            except Refusal as refusal:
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
        from xreview_tui.integrations import verdicts

        if args.detach:
            raise Refusal(
                "bad_arguments", "--verdict-file needs the answer.", "Leave out --detach."
            )
        verdicts.reserve(ctx, verdict_file)
    try:
        view = begin()
    except Denial as denial:
        if verdict_file:
            verdicts.write_denied(ctx, verdict_file, denial)
        _show_failed_checks(denial, args.json)
        raise
    status = view.exit_status if view.state == "proposed" else EXIT_OK
    if not args.detach and view.state != "proposed":
        view, status = followed(ctx, view, console, args.close)
    if verdict_file:
        verdicts.write(ctx, verdict_file, view)
    show_answer(view, console, args.json, only)
    return status


def _show_failed_checks(denial: Denial, as_json: bool) -> None:
    results = denial.details.get("checks")
    for check in results if isinstance(results, list) and not as_json else ():
        if isinstance(check, CheckResult) and check.status != "passed" and check.output:
            output.note(output.indented("\n".join(check.output.rstrip().split("\n")[-40:])))


def configure_recheck(parser: ArgumentParser) -> None:
    add_review(parser)
    _add_round_options(parser)


def run_recheck(args: Args) -> int:
    _withdraw_verdict(args)
    ctx, console = context(args), Console(args.json)
    amendments = continuing.Amendments(
        question=text(args, "question"),
        checks=tuple(args.check),
        trust_checks=args.trust_checks,
        claims=text(args, "claims"),
        evidence=tuple(args.evidence),
        authors=tuple(args.author),
    )
    options = {"timeout_sec": args.timeout_sec, "close": args.close}
    return _run_turn(
        ctx, args, console, lambda: continuing.recheck(ctx, args.id, amendments, console, **options)
    )


def configure_ask(parser: ArgumentParser) -> None:
    add_review(parser)
    add_text(parser, "question", "what to ask", required=True)
    _add_turn_options(parser)


def run_ask(args: Args) -> int:
    ctx, console, question = context(args), Console(args.json), text(args, "question") or ""
    options = {"timeout_sec": args.timeout_sec, "close": args.close}
    return _run_turn(
        ctx, args, console, lambda: continuing.ask(ctx, args.id, question, console, **options)
    )


def configure_debate(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--issue", required=True, metavar="F-01", help="the finding")
    add_text(parser, "position", "why it is wrong, with your evidence", required=True)
    _add_turn_options(parser)


def run_debate(args: Args) -> int:
    ctx, console, position = context(args), Console(args.json), text(args, "position") or ""
    options = {"timeout_sec": args.timeout_sec, "close": args.close}

    def begin() -> ReviewView:
        return continuing.debate(ctx, args.id, args.issue, position, console, **options)

    return _run_turn(ctx, args, console, begin, finding_id(args.issue))


configure_sync = add_review


def run_sync(args: Args) -> int:
    console = Console(args.json)
    view = continuing.sync(context(args), args.id, console)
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
