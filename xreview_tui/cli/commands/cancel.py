"""cancel: stop a running review, and keep its sandbox."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output, render
from xreview_tui.cli.arguments import Args, add_review


def configure(parser: ArgumentParser) -> None:
    add_review(parser)


def run(project: Project, args: Args) -> int:
    view = project.cancel(args.id)
    return output.result(args, view, [f"{view.name}: {render.state_text(view)}", *view.notices])
