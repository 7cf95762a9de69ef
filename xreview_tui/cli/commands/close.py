"""close: remove sandboxes."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_text, text
from xreview_tui.core.results import Closing
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import short_list


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="reviews, or any name in .review-sandboxes/")
    add("--orphans", action="store_true", help="every orphan")
    add("--all", action="store_true", help="every sandbox of the project")
    add("--force", action="store_true", help="also stop a running review")
    add("--keep-sandbox", action="store_true", help="move it to the archive instead of deleting it")
    add_text(parser, "reason", "why it is kept")


def run(project: Project, args: Args) -> int:
    flags = {name: getattr(args, name) for name in ("orphans", "all", "force", "keep_sandbox")}
    closing = project.close(*args.ids, reason=text(args, "reason"), **flags)
    status = output.result(args, closing, _lines(project, closing), ok=not closing.still_running)
    for notice in closing.notices or (() if args.ids else project.stray_notices()):
        output.note(notice)
    return status


def _lines(project: Project, closing: Closing) -> Iterator[str]:
    for closed in closing.closed:
        name = one_line(project.handle(closed.review_id))
        words = [f"{name} was closed already." if closed.already else f"Closed {name}."]
        if closed.processes_stopped:
            words.append(f"Stopped {closed.processes_stopped} of its processes.")
        if closed.archive:
            words.append(f"Kept at {closed.archive}")
        yield " ".join(words)
    if closing.still_running:
        running = short_list([project.handle(name) for name in closing.still_running])
        yield f"Still running: {running}. Wait, or add --force."
    yield f"Checkpoint: {closing.checkpoint}"
