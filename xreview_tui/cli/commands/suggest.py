"""suggest: whether the present change deserves a review."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.results import Precedent, Suggestion
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import clock_text, counted, short_list


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--base", metavar="REF", help="everything since the merge base with REF (the task's base)")
    add("--staged", action="store_true", help="the index")
    add("--commit", metavar="REF", help="one commit")


def run(project: Project, args: Args) -> int:
    found = project.suggest(base=args.base, staged=args.staged, commit=args.commit)
    return output.result(args, found, _lines(found))


def _lines(found: Suggestion) -> Iterator[str]:
    if not found.files:
        yield f"skip: nothing to review, since {found.subject} is empty."
        return
    size = f"{counted(found.files, 'file')}, {counted(found.lines, 'changed line')}"
    yield f"{found.advice}: {found.subject} ({size})."
    for reason in found.reasons:
        evidence = ", ".join(map(one_line, reason.evidence))
        yield f"  {one_line(reason.rule)}: {one_line(reason.why)}"
        yield (
            f"    {evidence} ({counted(reason.files, 'file')})"
            if reason.files > 1
            else f"    {evidence}"
        )
    if found.advice == "skip" and found.unmatched:
        yield f"  No rule matched {counted(found.unmatched, 'file')}, so the change looks local."
        yield "  The rules see only paths, words and size: review it anyway if you have doubts."
    if found.unread:
        yield f"Withheld, and judged by name alone: {short_list([*map(one_line, found.unread)])}."
    yield from map(_precedent_line, found.similar)
    if not found.similar:
        yield "No similar review is on record, so its time and tokens are unknown."
    if found.command and found.advice == "review":
        yield f"Next: `{found.command}`."


def _precedent_line(past: Precedent) -> str:
    def tokens(number: int | None) -> str:
        return "unknown" if number is None else f"{number:,}"

    figures = [
        "unknown time" if past.elapsed_sec is None else clock_text(past.elapsed_sec),
        f"{tokens(past.input_tokens)} tokens in",
        f"{tokens(past.output_tokens)} out",
        *([] if past.cost_usd is None else [f"${past.cost_usd:.2f}"]),
    ]
    sample = counted(past.reviews, "review")
    return f"{past.reviewer} on changes of this size, median of {sample}: {', '.join(figures)}."
