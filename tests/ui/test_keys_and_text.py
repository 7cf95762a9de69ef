import os
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.rig.scripts import answer, finding
from tests.ui.stories import answered, marks, room_of, running
from tests.ui.terminal import Terminal
from xreview_tui.ui import keys
from xreview_tui.ui.text import STATE_GLYPHS, line, to_ascii

HOSTILE = "[/] [@click=app.quit]hit[/] \x1b]52;c;aGk=\x1b\\ \x1b[2J \x9b \u202e 漢字"
ACTS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
INSTALLED = [str(Path(sys.executable).with_name("xreview"))]


async def test_every_action_of_the_main_screen_runs_something(project):
    async with room_of(project) as user:
        for binding in (*keys.GENERAL, *keys.MAIN, *keys.READER):
            assert user.app.screen.handler(binding.id), binding.id


@given(st.text())
def test_ascii_mode_keeps_every_column_in_place(text):
    shown = line(text).plain
    assert to_ascii(shown).isascii()
    assert len(to_ascii(shown)) == sum(map(cell_len, shown))


def test_the_states_of_a_running_review_differ_without_colour_or_unicode():
    states = ("starting", "active", "quiet", "stuck", "dead", "answered")
    assert len({to_ascii(STATE_GLYPHS[state]) for state in states}) == len(states)


@pytest.mark.slow
async def test_keys_can_be_rebound_and_help_footer_and_palette_follow(project):
    answered(project)
    project.configure('[keys]\nmark = ["d"]\nnonsense = ["x"]\nclose = ["no such key"]')
    async with room_of(project) as user:
        await user.sees("d mark", "c close", "keys.nonsense is not an action", "debate has lost")
        await user.sees("keys.close needs key names")
        await user.presses("?")
        await user.sees("Mark the finding")
        assert re.search(r" d +Mark the finding", user.screen)
        await user.presses("escape", "m", "d", "a")
        await user.waits_until(lambda: marks(project)["F-01"] == "agree")

        await user.presses(":")
        await user.sees("Debate the finding")
        assert "Cancel the running attempt" not in user.screen
        await user.types("three conditions")
        await user.no_longer_sees("Debate the finding")
        await user.sees("three conditions, and finish")
        await user.presses("enter")
        await user.sees("Finish the task")


@pytest.mark.slow
async def test_hostile_text_is_shown_as_written_in_every_pane_at_every_size(project):
    project.write("[b]calc.py", f"{HOSTILE}\n")
    fields = dict.fromkeys(("explanation", "suggestion", "quote"), HOSTILE)
    found = finding(HOSTILE + "x" * 1_000_000, file="[b]calc.py", line=1, **fields)
    ending = [["answer", answer("FAIL", found, message=HOSTILE)]]
    running(project, "first", ["read", HOSTILE], then=ending).release()
    project.json("wait", "first")
    project.json("mark", "first", "F-01", "agree", "--note", HOSTILE)
    project.sandbox("[@click=app.quit]\x1b[2J").mkdir()
    async with room_of(project) as user:
        for key in ("2", "]", "]", "]", "m", "escape", "X"):
            await user.presses(key)
            await user.sees("[@click=app.quit]hit[/]" if key != "X" else "Close 2 reviews?")
            assert not ACTS.search(user.screen)
        await user.presses("n")
        await user.clicks("@click")
        for size in ((80, 24), (250, 70), (20, 5), (100, 24)):
            await user.resizes(*size)
            if size[0] >= 80:
                await user.sees("checkpoint 2", "state", "beat", "tools", "denied", "stdout")
        assert user.app.is_running


@pytest.mark.slow
def test_the_installed_program_in_a_terminal(project):
    answered(project, findings=[finding(f"Zero {HOSTILE}"), finding("Second", "WARN")])
    latch = running(project, "live")
    with Terminal(INSTALLED, project.root, env={"EDITOR": "echo editing"}) as terminal:
        terminal.sees("\x1b]2;xreview project: not ready, checkpoint 2\x07")
        terminal.sees("cat calc.py")
        terminal.presses("2e")
        terminal.sees(f"editing +3 {project.root}/calc.py")
        terminal.sees("Second")
        terminal.presses("mr")
        terminal.sees("1 finding open")
        terminal.presses("q")
        assert terminal.ends() == 0
    assert b"Checkpoint 2: the task cannot complete" in terminal.output
    assert b"\x1b]52" not in terminal.output
    assert "\u202e".encode() not in terminal.output
    assert marks(project)["F-01"] == "resolved"
    latch.release()
    assert project.json("wait", "live")["verdict"] == "FAIL"


@pytest.mark.slow
def test_without_colour_and_in_ascii(project):
    answered(project, findings=[finding("Caf\u00e9 \u6f22")])
    project.configure("[ui]\nascii = true")
    with Terminal(INSTALLED, project.root, (80, 24), {**os.environ, "NO_COLOR": "1"}) as terminal:
        terminal.sees("Cafe ??")
        terminal.presses("m")
        terminal.sees("accepted_risk")
    assert terminal.output.isascii()
    codes = b";".join(re.findall(rb"\x1b\[([\d;]*)m", terminal.output)).split(b";")
    assert {int(code or 0) for code in codes} <= {*range(10), 39, 49}
