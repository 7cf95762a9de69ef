"""gate: `start --mode gate`."""

from argparse import ArgumentParser

from xreview_tui.cli.commands.start import add_start_flags
from xreview_tui.cli.commands.start import run as run


def configure(parser: ArgumentParser) -> None:
    add_start_flags(parser)
    parser.set_defaults(mode="gate")
