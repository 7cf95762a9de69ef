"""prove: have the reviewer show a finding with a failing test."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_findings
from xreview_tui.cli.proofs import run_proof_turn
from xreview_tui.cli.review_options import add_options, options_from


def configure(parser: ArgumentParser) -> None:
    add_findings(parser)
    add_options(parser, "prove")


def run(project: Project, args: Args) -> int:
    prove = partial(project.prove, args.id, *args.findings, **options_from(args, "prove"))
    return run_proof_turn(args, lambda console: prove(observer=console), fixes=False)
