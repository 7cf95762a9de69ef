"""start: review a change, paths or a plan."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.review_options import add_options, options_from
from xreview_tui.cli.turns import Console, run_turn
from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.logins import payments_text
from xreview_tui.core.results import Preview
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted, short_list, size_text

T = TypeVar("T")


def add_start_flags(parser: ArgumentParser) -> None:
    """Add the flags that `start`, `gate` and `finish` share."""
    add_options(parser, "start")
    about = "show what would be sent, and spend nothing"
    parser.add_argument("--dry-run", action="store_true", help=about)


def configure(parser: ArgumentParser) -> None:
    add_start_flags(parser)
    about = "who has the last word: you (advisory) or the verdict (gate)"
    parser.add_argument("--mode", choices=["advisory", "gate"], type=str.lower, help=about)
    parser.set_defaults(mode="advisory")


def run(project: Project, args: Args) -> int:
    if not args.dry_run:
        project.void_verdict_file(args.verdict_file)  # Reading a flag's file can refuse too.
    options = options_from(args, "start")
    if args.dry_run:
        options["observer"] = Console(args.json)
        preview = project.preview(mode=args.mode, **options)
        return output.result(args, preview, _preview_lines(preview))

    def start(console: Console) -> ReviewView:
        options["observer"] = console
        return amending(project, args, options, lambda: project.start(mode=args.mode, **options))

    return run_turn(args, start)


def amending(project: Project, args: Args, options: dict[str, Any], call: Callable[[], T]) -> T:
    """Return the call's result. While a person can add what it is refused for, try again."""
    while True:
        try:
            return call()
        except XreviewError as refusal:
            if args.json or not _ask_and_amend(project, options, refusal):
                raise


def _ask_and_amend(project: Project, options: dict[str, Any], refusal: XreviewError) -> bool:
    """Ask a person for what a refusal lacked, add it to `options`, and say whether to retry."""
    if project.actor.kind != "person":
        return False
    if refusal.code == "author_unknown":
        options["author"] = output.ask(f"Who wrote this work? ({', '.join(AGENT_FAMILIES)}, human)")
        return bool(options["author"])
    if refusal.details.get("same_family_available") and not options["allow_same_family"]:
        output.note(refusal.message)
        question = "Take an advisory review by the author's own family instead?"
        options["allow_same_family"] = output.confirm(question)
        return bool(options["allow_same_family"])
    return False


def _preview_lines(preview: Preview) -> Iterator[str]:
    yield f"Would review {preview.subject} ({preview.mode}). Author: {preview.author}."
    yield f"Reviewer: {preview.reviewer}, {preview.why}."
    if preview.fallbacks:
        yield f"Fallbacks: {', '.join(preview.fallbacks)}."
    yield f"Paid: {payments_text(preview.paid_by)}."
    if len(preview.members) > 1:
        yield f"Members: {', '.join(preview.members)}."
    yield f"Snapshot: {counted(preview.files, 'file')}, {size_text(preview.bytes)}."
    yield f"Prompt: {preview.prompt_chars:,} characters."
    yield f"Changed: {short_list([change['path'] for change in preview.changes], 20) or 'nothing'}."
    yield f"Withheld: {short_list([str(item) for item in preview.withheld], 20) or 'nothing'}."
    yield from preview.notices
