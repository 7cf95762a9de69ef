import os
import signal

import pytest
from msgspec.structs import replace

from tests.rig.project import until
from tests.rig.scripts import PASSES
from tests.ui.driver import control_room
from xreview_tui.ui.screens.orphans import OrphansScreen
from xreview_tui.workflow.reviews.cleanup import footprint
from xreview_tui.workflow.reviews.orphans import leftovers


def cleaning(project):
    ctx = project.context(person=True)
    return control_room(ctx, (80, 24), OrphansScreen)


def crashed(project, name):
    """Its supervisor is dead, and its reviewer has left a process behind."""
    latch = project.latch()
    stray = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True)"
    project.codex.plays([["python", stray], latch.step])
    project.start(name, "--detach")
    latch.reached()
    os.kill(project.json("status", name)["runtime"]["supervisor_pid"], signal.SIGKILL)
    until(lambda: [process.name() for process in project.processes()] == ["sleep"])


@pytest.mark.slow
async def test_closing_shows_what_it_touches_and_defaults_to_no(project):
    project.start("in-use")
    crashed(project, "crashed")
    (project.sandbox("[@click=app.quit]x[/]".replace("/", "\x1b"))).write_text("not a sandbox")
    async with cleaning(project) as user:
        await user.sees("its supervisor died", "it cannot be read", "Still running: sleep")
        await user.sees("[@click=app.quit]x[�]", "also counts 1 review in use")
        await user.presses("c")
        await user.sees("Close crashed?", "stops sleep (", "kB")
        await user.presses("enter")
        await user.no_longer_sees("Close crashed?")
        assert len(project.sandboxes()) == 3 and project.processes()

        await user.presses("a")
        await user.sees("Close 2 orphans?")
        await user.presses("y")
        await user.sees("No orphans.")
    assert project.sandboxes() == ["in-use"]
    project.assert_no_process_is_left()
    assert project.json("status", "crashed")["status"] == "closed"


def test_a_known_size_is_kept_while_the_processes_are_looked_at_again(project):
    crashed(project, "crashed")
    ctx = project.context()
    known = [replace(row, footprint=footprint(ctx, row.view)) for row in leftovers(ctx, []).found]
    assert leftovers(ctx, known).found[0].footprint == known[0].footprint
    project.processes()[0].kill()
    project.assert_no_process_is_left()
    after = leftovers(ctx, known).found[0].footprint
    assert (after.processes, after.size_bytes) == ([], known[0].footprint.size_bytes)


@pytest.mark.slow
async def test_an_orphan_that_runs_again_before_the_yes_is_spared(project):
    project.configure("orphan_after = 0.001")
    project.start("idle")
    async with cleaning(project) as user:
        await user.sees("untouched for")
        await user.presses("c")
        await user.sees("Close idle?")
        latch = project.latch()
        project.codex.plays([latch.step, *PASSES])
        project.json("recheck", "idle", "--whole", "--detach")
        latch.reached()
        await user.presses("y")
        await user.sees("idle is")
        latch.release()
    assert (project.json("wait", "idle")["verdict"], project.sandboxes()) == ("PASS", ["idle"])


@pytest.mark.slow
async def test_keeping_one_needs_a_reason_and_the_archive_can_be_emptied(project):
    project.sandbox("unreadable").mkdir(parents=True)
    async with cleaning(project) as user:
        await user.sees("unreadable", "Nothing is kept")
        await user.presses("K")
        await user.sees("Keep unreadable")
        await user.presses("enter")
        await user.sees("cannot be left empty")
        await user.types("odd [b]crash")
        await user.presses("enter")
        await user.sees("No orphans.", "odd [b]crash", "X empty archive")
        (kept,) = project.state.glob("archive/*/*")

        await user.presses("X")
        await user.sees("Empty the archive?")
        await user.presses("enter", "X")
        await user.sees("Empty the archive?")
        assert kept.exists()
        await user.presses("y")
        await user.waits_until(lambda: not kept.exists())
        await user.no_longer_sees("odd [b]crash")
