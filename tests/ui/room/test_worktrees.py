"""One control room for all the worktrees of a repository, and for their background reviews."""

import asyncio

import pytest

from tests.rig.proofs import PROPER, proves, reviewed
from tests.rig.scripts import CALC, FAILS, about, says
from tests.ui.driver import control_room
from tests.ui.stories import answered, marks, room_of
from tests.ui.tour import select_finding, select_review
from xreview_tui.insights.turns import review_turn
from xreview_tui.workflow.context import open_context

pytestmark = pytest.mark.slow


def worktree(project, branch, *start):
    root = project.base / branch
    project.git("worktree", "add", "-q", "-b", branch, str(root))
    (root / "calc.py").write_text(f"{CALC}# On {branch}.\n")
    if start:
        project.codex.plays(FAILS)
        project.run("start", "--author", "claude", "--review-id", *start, cwd=root)
    return root


async def test_each_key_acts_in_the_worktree_of_its_review(project):
    answered(project)
    other = worktree(project, "paging", "theirs", "--mode", "gate")

    def mark():
        return project.json("show", "theirs", cwd=other)["findings"][0]["mark"]

    async with room_of(project) as user:
        await user.sees("other checkpoints: paging 1", "checkpoint 1", "4 findings open")
        await user.sees("◆ theirs", "◆ first")
        assert " paging " in user.line_with("◆ theirs") and " main " in user.line_with("◆ first")
        await user.presses("2", "*", "m", "a")
        await user.waits_until(lambda: (mark(), marks(project)["F-01"]) == ("agree", "agree"))
        await user.presses("u")
        await user.waits_until(lambda: (mark(), marks(project)["F-01"]) == (None, None))
        await user.sees("Undid agree")

        await select_finding(user, "theirs/F-01")
        await user.presses("O")
        await user.sees("# On paging.")
        await user.presses("escape", "C")
        await user.sees("Finish the task on main")
        await user.presses("w")
        await user.sees("Finish the task on paging", "enter: go to the finding")

        project.codex.plays(says("PASS", about("F-01", "fixed")))
        (other / "calc.py").write_text("def mean(values):\n    return 0\n")
        await user.presses("enter")
        await user.sees("the cited line was edited")
        await user.presses("C")
        await user.sees("Finish the task on main")
        await user.presses("w")
        await user.sees("on paging", "then a recheck")
        await user.presses("enter")
        await user.sees("Completed.")
        await user.presses("escape")
        await user.no_longer_sees("other checkpoints")
    assert (other / "final-report.md").exists() and project.sandboxes() == ["first"]


async def test_a_fix_and_a_message_reach_the_worktree_of_their_review(confined):
    reviewed(confined, proves())
    here = worktree(confined, "elsewhere")
    mine = (here / "calc.py").read_text()
    async with control_room(open_context(here, "control room")) as user:
        await user.presses("2", "p")
        await user.sees("F-01 proved", "f fix")
        await user.presses("f")
        await user.sees("F-01 fix verified", "F apply")
        await user.presses("F")
        await user.sees("Apply the fix for main: r/F-01?")
        await user.presses("y")
        await user.sees("Changed calc.py")
        assert PROPER in (confined.root / "calc.py").read_text()

        latch = confined.latch()
        confined.codex.plays([["read", "calc.py"], latch.step])
        await user.presses("a")
        await user.types("Is that all?")
        await user.presses("enter", "1")
        await asyncio.to_thread(latch.reached)
        await user.sees("x cancel")
        await user.presses("l")
        await user.sees("thread.started")
        await user.presses("escape", "x")
        await user.sees("Cancel main: r?")
        await user.presses("y")
        await user.sees("FAIL, ask failed")
    assert (here / "calc.py").read_text() == mine and "Is that all?" in confined.codex.prompt


async def test_worktrees_come_and_go_and_their_orphans_are_closed_from_here(project):
    async with room_of(project, size=(80, 24)) as user:
        other = worktree(project, "paging", "theirs")
        (left := worktree(project, "spike") / ".review-sandboxes" / "left").mkdir(parents=True)
        await user.sees("paging 1, spike 1", "checkpoint 0", "beat", "tools", "denied", "stdout")
        await user.presses("o")
        await user.sees("left", "spike", "Orphans")
        await user.presses("c")
        await user.sees("Close left?")
        await user.presses("y")
        await user.sees("No orphans.")
        assert not left.exists()

        await user.presses("escape")
        await select_review(user, "theirs")
        await user.presses("c")
        await user.sees("Close paging: theirs?")
        await user.presses("y")
        await user.no_longer_sees("other checkpoints")
        project.git("worktree", "remove", "--force", str(other))
        await user.no_longer_sees("divides by zero", "Not shown")


async def test_what_cannot_be_listed_is_named_and_never_acted_on(project):
    answered(project)
    (worktree(project, "twin") / ".review-sandboxes" / "first").mkdir(parents=True)
    (worktree(project, "broken") / ".xreview.toml").write_text("broken =")
    async with room_of(project) as user:
        await user.sees("twin has its own first", "broken cannot be read", "3 findings open")
        assert user.app.project_of("first") is user.app.project


async def test_a_background_reviews_findings_show_and_block_nothing(project):
    project.configure('author = ["claude"]')
    project.json("gate", "--close")
    project.codex.plays(FAILS)
    async with room_of(project) as user:
        review_turn(project.context(), "Add a mean.", "Done.", "session", background=True)
        await user.sees("divides by zero", "background", " ready  finish the task", "checkpoint 0")
        await user.waits_until(lambda: not project.processes())
        assert "1 background finding" in project.run("status", "--all-projects").out
        await user.presses("2", "p")
        await user.sees("A background review only advises")
        assert "live file" not in user.screen
        await user.presses("m", "r")
        await user.no_longer_sees("1 finding open")
    assert project.json("status", "--all-projects") == []


def test_status_lists_what_waits_anywhere_and_reads_no_file(project, monkeypatch):
    assert project.run("status", "--all-projects").out == "Nothing waits in any project.\n"
    project.configure("[gate]\nmax_rounds = 1")
    project.json("start", "--author", "claude", "--close")
    other = worktree(project, "paging", "theirs", "--mode", "gate")
    monkeypatch.setattr("xreview_tui.workflow.queries.content.present", None)
    waits = "checkpoint 1, 1 finding open, a gate waits for your decision"
    assert project.run("status", "--all-projects").out == f"{other}  paging  {waits}\n"
    assert [one["root"] for one in project.json("status", "--all-projects")] == [str(other)]
    assert project.refused("status", "theirs", "--all-projects") == "bad_arguments"
