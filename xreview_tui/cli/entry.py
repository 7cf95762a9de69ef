"""The `xreview` program."""

import os
import sys

from xreview_tui.core.errors import Refusal


def _is_plainly_zero() -> bool:
    """Agents ask for the checkpoint all the time, and a zero needs no parser and no ledger."""
    from xreview_tui.config.roots import find_root, sandbox_names

    try:
        return not sandbox_names(find_root("."))
    except (Refusal, OSError):
        return False  # The full command reports it.


def main() -> None:
    if sys.argv[1:] == ["checkpoint"] and _is_plainly_zero():
        os.write(1, b"0\n")
        return
    from xreview_tui.cli.dispatch import run

    sys.exit(run(sys.argv[1:]))
