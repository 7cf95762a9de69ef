"""stats: a review's tokens, cost and tool calls."""

from argparse import ArgumentParser

from msgspec.structs import asdict

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review


def configure(parser: ArgumentParser) -> None:
    add_review(parser)


def run(project: Project, args: Args) -> int:
    output.name_last(project, args)
    found = project.stats(args.id)
    figures = {"turns": found.turns, "attempts": found.attempts, "elapsed_sec": found.elapsed_sec}
    figures |= asdict(found.usage) | (asdict(found.progress) if found.progress else {})
    rows = [[name, "unknown" if value is None else str(value)] for name, value in figures.items()]
    return output.result(args, figures, output.table(rows))
