"""ask: a follow-up question to the reviewer."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_review, add_text, text
from xreview_tui.cli.review_options import add_options, options_from
from xreview_tui.cli.turns import run_turn


def configure(parser: ArgumentParser) -> None:
    add_review(parser)
    add_text(parser, "question", "what to ask", required=True)
    add_options(parser, "ask")


def run(project: Project, args: Args) -> int:
    ask = partial(project.ask, args.id, text(args, "question") or "")
    return run_turn(args, lambda console: ask(observer=console, **options_from(args, "ask")))
