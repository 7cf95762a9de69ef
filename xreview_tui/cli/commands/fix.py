"""fix: have the author's CLI fix a finding, and test the fix."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.api.options import FixOptions
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.proofs import add_agent_option, add_proof_options, run_proof_turn
from xreview_tui.cli.review_options import options_from


def configure(parser: ArgumentParser) -> None:
    add_proof_options(parser)
    add_agent_option(parser)


def run(project: Project, args: Args) -> int:
    fix = partial(project.fix, args.id, *args.findings, **options_from(args, FixOptions))
    return run_proof_turn(args, lambda console: fix(observer=console), fixes=True)
