"""fix: have the author's CLI fix a finding, and test the fix."""

from argparse import ArgumentParser
from functools import partial

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args, add_findings
from xreview_tui.cli.proofs import run_proof_turn
from xreview_tui.cli.review_options import add_options, options_from


def configure(parser: ArgumentParser) -> None:
    add_findings(parser)
    add_options(parser, "fix")


def run(project: Project, args: Args) -> int:
    fix = partial(project.fix, args.id, *args.findings, **options_from(args, "fix"))
    return run_proof_turn(args, lambda console: fix(observer=console), fixes=True)
