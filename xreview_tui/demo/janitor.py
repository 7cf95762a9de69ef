"""Removes the demo when the pipe on its stdin closes, which no ending of the demo can prevent."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from xreview_tui.demo.layout import Layout

if TYPE_CHECKING:
    import psutil


def _reviewing(layout: Layout) -> "list[psutil.Process]":
    """Find the demo's supervisors and reviewers, but not an editor that was opened from it."""
    import psutil

    from xreview_tui.runtime.processes import ATTEMPT_MARKER
    from xreview_tui.workflow.turns.detach import PROGRAM

    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            environment = process.environ()
            if environment.get("XREVIEW_HOME") == str(layout.home) and (
                ATTEMPT_MARKER in environment or PROGRAM in process.cmdline()
            ):
                found.append(process)
    return found


def main(folder: str) -> None:
    os.read(0, 1)
    from xreview_tui.runtime.processes import stop
    from xreview_tui.snapshot.removal import remove

    layout = Layout(Path(folder))
    try:
        for _ in range(2):  # A supervisor that forks during one look is missed by it.
            stop(lambda: _reviewing(layout), grace=0)
    finally:
        remove(layout.folder)


if __name__ == "__main__":
    main(sys.argv[1])
