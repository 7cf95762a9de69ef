"""gate: `start --mode gate`."""

from argparse import ArgumentParser

from xreview_tui.cli.commands.start import run as run
from xreview_tui.cli.review_options import add_gate_options


def configure(parser: ArgumentParser) -> None:
    add_gate_options(parser)
    parser.set_defaults(mode="gate")
