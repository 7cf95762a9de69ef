import pytest

from tests.rig.scripts import CALC, FAILS, about, answer, says
from tests.ui.stories import answered, marks, room_of


@pytest.mark.slow
async def test_a_second_debate_waits_its_turn_and_drafts_survive_quitting(project):
    answered(project)
    latch = project.latch()
    project.codex.plays(
        [latch.step, ["answer", answer("FAIL", about("F-01", "stands"))]],
        says("FAIL", about("F-02", "withdrawn")),
    )
    async with room_of(project) as user:
        for words, key in (("One", "enter"), ("Two", "enter"), ("Three", "escape")):
            await user.presses("2", "d")
            await user.types(words)
            await user.presses(key, "j")
        await user.sees("debating", "queued", "drafted")
        assert "1 queued message" in user.app.exit_message()
    async with room_of(project) as user, room_of(project):
        await user.sees("debating", "queued", "drafted")
        latch.release()
        await user.sees("codex withdrew F-02", "debated")
        await user.presses("2", "G")
        await user.sees("Three · draft, not answered")
    assert len(project.codex.calls) == 3 and "Two" in project.codex.prompt


@pytest.mark.slow
async def test_a_bulk_mark_leaves_a_verified_fix_alone_and_says_so(project):
    answered(project)
    async with room_of(project) as user:
        await user.presses("2")
        project.write("calc.py", f"{CALC}# fixed\n")
        project.codex.plays(says("PASS", about("F-01", "fixed")))
        project.json("recheck", "first")
        await user.sees("2 findings open", "▌F-01")
        await user.presses("*", "m", "t")
        await user.types("SHOP-7")
        await user.presses("enter")
        await user.sees("Skipped first/F-01 (resolved): it has left")
        await user.waits_until(lambda: marks(project)["F-02"])
        assert marks(project) == {"F-01": "resolved", "F-02": "debt", "F-03": "debt"}
        await user.presses("u")
        await user.sees("Undid debt on 2 findings: F-02, F-03.")
        await user.presses("i", "*", "m", "a")  # This list is about settled ones too.
        await user.sees("Skipped first/F-01 (resolved): settled")
        assert marks(project) == {"F-01": "resolved", "F-02": "agree", "F-03": "agree"}
        await user.presses("?", "end")
        await user.sees("To rebind one")


@pytest.mark.slow
async def test_the_checklist_closes_the_sandboxes(project):
    project.codex.plays(FAILS)
    project.start("first", "--mode", "gate", code=1)
    async with room_of(project) as user:
        await user.presses("C")
        await user.sees("Finish cannot go on yet", "enter: go to the finding")
        await user.clicks("Close sandboxes")
        await user.sees("Close first?")
        await user.presses("y")
        await user.sees("✓ The checkpoint", "checkpoint 0")


@pytest.mark.slow
async def test_the_form_gives_the_gate_its_brief_and_remembers_it(project):
    brief = ("--task", "Add a mean", "--requirements", "One.\nTwo.", "--effort", "high")
    project.json("gate", "--author", "claude", "--close", "--check", "echo ran-it", *brief)
    async with room_of(project, size=(80, 24)) as user:
        await user.presses("N")
        await user.sees("Add a mean", "One. Two.", "echo ran-it", "high", "the whole task")
        assert "Goal" not in user.screen
        await user.clicks("author, model")
        await user.clicks("what it should achieve")
        await user.types("No crash")
        await user.waits_until(lambda: user.app.screen._look())
        await user.presses("enter")
        await user.sees("mean-2 answered")
    call = project.codex.calls[-1]
    assert all(words in call["prompt"] for words in ("No crash", "One.\nTwo.", "ran-it"))
    assert "high" in " ".join(call["argv"])
