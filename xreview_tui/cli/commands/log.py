"""log: a review's conversation."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.results import TurnEntry
from xreview_tui.core.text import one_line


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    parser.add_argument("--prompts", action="store_true", help="with each prompt as it was sent")


def run(project: Project, args: Args) -> int:
    output.name_last(project, args)
    entries = project.log(args.id, prompts=args.prompts)
    return output.result(args, entries, _log_lines(entries))


def _log_lines(entries: list[TurnEntry]) -> Iterator[str]:
    for entry in entries:
        about = " ".join(filter(None, (entry.kind, entry.finding_id, entry.verdict_text)))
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
