"""Proving, fixing and applying with single keys."""

import sys

import pytest

from tests.rig.proofs import PROPER, TEST_FILE, WITNESS, edit, fixes, proves, reviewed
from tests.rig.scripts import BUG, CALC, FAILS, PASSES
from tests.ui.stories import THREE, answered, marks, room_of

pytestmark = pytest.mark.slow
NO_TEST = [["answer", {"message": "No test.", "command": None, "test": [], "fix": []}]]
FIXED = CALC.replace(BUG, PROPER)


async def test_the_selection_is_proved_and_what_is_proved_comes_first(confined):
    answered(confined, findings=THREE)
    latch, noisy = (
        confined.latch(),
        "print('[b]\\x1b[31mloud')\nassert __import__('calc').mean([]) == 0\n",
    )
    confined.codex.plays([latch.step, *NO_TEST], proves(noisy))
    async with room_of(confined, size=(120, 60)) as user:
        await user.presses("2", "space", "space", "p")
        await user.waits_until(lambda: user.screen.count("proving…") == 2)
        latch.release()
        await user.sees("F-01 untestable, F-02 proved", "today: 3 attempts")
        assert user.app.state.findings.keys == ["first/F-02", "first/F-01", "first/F-03"]
        await user.presses("g")
        await user.sees(TEST_FILE, " [b]loud", "ZeroDivisionError", "✓ with the fix", "f fix")
        await user.presses("p")
        await user.sees("Prove first/F-02 again?")
        await user.presses("enter", "/")
        await user.types("proof:proved")
        await user.presses("enter")
        await user.sees("1 match")
    assert len(confined.codex.calls) == 3


async def test_a_fix_is_applied_after_a_preview_and_u_goes_back_step_by_step(confined):
    reviewed(confined, proves())
    confined.json("prove", "r")
    calc = confined.root / "calc.py"
    calc.chmod(0o755)
    async with room_of(confined) as user:
        await user.presses("2", "F")
        await user.sees("It has no fix yet.")
        await user.presses("f")
        await user.sees("F-01 fix verified", "F apply")
        await user.presses("F")
        await user.sees("Apply the fix for r/F-01?", "if not values:", TEST_FILE)
        await user.presses("enter")
        await user.no_longer_sees("Apply the fix")
        assert calc.read_text() == CALC

        await user.presses("F")
        await user.sees("Apply the fix")
        await user.presses("t")
        await user.sees("Changed calc.py. u takes it back")
        assert calc.read_text() == FIXED and calc.stat().st_mode & 0o111
        await user.presses("m", "a", "u")
        await user.sees("Undid agree")
        assert calc.read_text() == FIXED and marks(confined, "r") == {"F-01": None}
        await user.presses("u")
        await user.sees("Took back the fix for r/F-01.")
        assert calc.read_text() == CALC and not (confined.root / TEST_FILE).exists()

        await user.presses("F")
        await user.sees("Apply the fix")
        confined.claude.plays(fixes(edit("calc.py", f"{WITNESS}  # another", BUG)))
        confined.json("fix", "r")
        await user.presses("y")
        await user.sees("replaced while you read it")
        await user.presses("ctrl+f")
        await user.sees("Adopt the reviewer's own fix for F-01?")
        await user.presses("y")
        await user.sees(f"Changed calc.py, {TEST_FILE}")
    assert calc.read_text() == CALC.replace(BUG, WITNESS)
    async with room_of(confined) as user:
        await user.presses("2", "u")
        await user.sees("Take back the fix for r/F-01?")
        await user.presses("y")
        await user.sees("Took back")
    assert calc.read_text() == CALC


async def test_a_failed_fix_is_applied_only_after_a_second_yes(confined):
    reviewed(confined, proves())
    confined.json("prove", "r")
    confined.claude.plays(fixes(edit("calc.py", f"{BUG} + 0", BUG)))
    assert confined.json("fix", "r")[0]["fix"]["outcome"] == "failed"
    calc = confined.root / "calc.py"
    async with room_of(confined) as user:
        for answer in ("enter", "y"):
            assert calc.read_text() == CALC
            await user.presses("2", "F")
            await user.sees("Apply the fix for r/F-01?", "fix failed", "+ 0")
            await user.presses("y")
            await user.sees("This fix failed. Apply it all the same?")
            await user.presses(answer)
            await user.no_longer_sees("all the same?")
        await user.sees("Changed calc.py")
    assert "+ 0" in calc.read_text()
    hint = confined.json("apply", "r", "F-01", "--force", person=True, code=2)["error"]["hint"]
    assert hint == "Run `xreview recheck r`."


async def test_refine_starts_from_the_form_and_its_patch_waits(confined):
    confined.configure('author = ["claude"]\n')
    confined.codex.plays(FAILS, proves(), PASSES)
    confined.claude.plays(fixes())
    async with room_of(confined) as user:
        await user.presses("R")
        await user.sees("Down to", "counts for completion")
        await user.presses("enter")
        await user.sees("refine ended: the gate passes", "patch waits, PASS")
        assert confined.refused("fix", "last") == "patch_waits"
        await user.presses("F")
        await user.sees("'s patch?", "if not values:")
        await user.presses("y")
        await user.sees("Changed calc.py")
        await user.no_longer_sees("patch waits,")
    assert (confined.root / "calc.py").read_text() == FIXED
    assert confined.json("show", "last")["stale"] is False


async def test_without_confinement_nothing_runs_until_it_has_been_read(project):
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    reviewed(project, proves(command=f"touch {project.base}/ran; python -S -m tests.test_empty"))
    async with room_of(project) as user:
        await user.presses("2", "p")
        await user.sees("Ask without confinement?", "bubblewrap")
        await user.presses("y")
        await user.sees("F-01 not run")
        await user.presses("p")
        await user.sees("with all your rights?", "assert mean([]) == 0")
        assert not (project.base / "ran").exists()
        await user.presses("y")
        await user.sees("confined by nothing")
    assert (project.base / "ran").exists()


async def test_past_the_budget_the_operator_is_asked_and_quitting_is_a_no(project):
    project.configure("budget.daily_attempts = 1\n")
    reviewed(project, FAILS)
    async with room_of(project) as user:
        await user.sees("today: 1 of 1 attempts")
        for key, then in (("n", "raise that setting"), ("y", "today: 2 of 1 attempts")):
            await user.presses("r", "enter")
            await user.sees("Go on?", "budget.daily_attempts")
            await user.presses(key)
            await user.sees(then)
        await user.sees("r answered")
        await user.presses("a", "?", "enter")
        await user.sees("Go on?", "budget.daily_attempts")
    assert len(project.codex.calls) == 2


async def test_for_a_human_author_it_asks_which_cli_should_fix(project):
    project.codex.plays(FAILS)
    project.claude.plays(fixes())
    project.start("r", "--reviewer", "codex", author="human")
    async with room_of(project) as user:
        await user.presses("2", "f")
        await user.sees("Which CLI should fix it?")
        await user.types("claude")
        await user.presses("enter")
        await user.sees("F-01 fix unverified")
