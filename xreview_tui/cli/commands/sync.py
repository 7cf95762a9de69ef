"""sync: refresh the snapshot without asking anything."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.cli.turns import Console


def configure(parser: ArgumentParser) -> None:
    add_review(parser)


def run(project: Project, args: Args) -> int:
    console = Console(args.json)
    view = project.sync(args.id, observer=console)
    for notice in view.notices:
        console.notice(notice)
    return output.result(args, view, [f"Synced {view.workspace}"])
