"""The control room when the world changes under it."""

import signal
import sys

import psutil
import pytest

from tests.rig.project import XREVIEW, until
from tests.ui.stories import answered, room_of
from tests.ui.terminal import Terminal

ALTERNATE_SCREEN, MOUSE = b"\x1b[?1049", b"\x1b[?1000"


def is_given_back(terminal):
    output = terminal.output
    return all(output.rfind(m + b"l") > output.rfind(m + b"h") for m in (ALTERNATE_SCREEN, MOUSE))


@pytest.mark.slow
async def test_a_project_that_moves_away_has_no_clear_checkpoint(project):
    project.sandbox("left").mkdir(parents=True)
    async with room_of(project) as user:
        await user.sees("checkpoint 1")
        project.root.rename(project.base / "moved")
        await user.sees("checkpoint ?", "The project is no longer at")
        await user.presses("C")
        await user.sees("not checked yet")
        await user.no_longer_sees("Checking…")
        assert "Errno" not in user.screen and "That failed" not in user.screen


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_gives_the_terminal_back_and_keeps_what_was_being_typed(project, ending):
    answered(project)
    with Terminal(XREVIEW, project.root) as terminal:
        terminal.sees("raised by")
        terminal.presses("d")
        terminal.sees("Your case")
        terminal.presses("Ω")
        terminal.sees("Ω")
        terminal.process.send_signal(ending)
        assert terminal.ends() == 128 + ending, terminal.output[-500:]
        assert is_given_back(terminal)
    with Terminal(XREVIEW, project.root) as terminal:
        terminal.sees("Ω")


@pytest.mark.slow
def test_ctrl_z_suspends_and_the_screen_comes_back(project):
    with Terminal(XREVIEW, project.root) as terminal:
        terminal.sees("None yet")
        terminal.drains(0.5)
        terminal.presses("\x1a")
        terminal.sees("\x1b[?1049l")
        process = psutil.Process(terminal.process.pid)
        until(lambda: process.status() == psutil.STATUS_STOPPED, "the stop")
        terminal.drains(0.1)
        assert is_given_back(terminal)
        terminal.presses("")
        process.resume()
        for text in ("checkpoint 0", "None yet", "quit"):
            terminal.sees(text)
        terminal.presses("q")
        assert terminal.ends() == 0


RESUMED_WHILE_FINISHING = """
import signal
from xreview_tui.api import Project
from xreview_tui.ui.app import ControlRoom, run

class Room(ControlRoom):
    def finish(self):
        signal.raise_signal(signal.SIGCONT)
        super().finish()

raise SystemExit(run(Project.for_front(".", "control room"), Room))
"""


@pytest.mark.slow
def test_fg_after_quitting_lets_the_last_jobs_finish(project):
    with Terminal([sys.executable, "-c", RESUMED_WHILE_FINISHING], project.root) as terminal:
        terminal.sees("None yet")
        terminal.presses("q")
        assert terminal.ends() == 0, terminal.output[-500:]
        assert is_given_back(terminal)


@pytest.mark.slow
def test_it_ends_with_its_terminal_where_sighup_is_ignored(project):
    ignoring = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh", *XREVIEW]
    with Terminal(ignoring, project.root) as terminal:
        terminal.sees("None yet")
        terminal.hangs_up()
        until(lambda: terminal.process.poll() is not None, "the end")
