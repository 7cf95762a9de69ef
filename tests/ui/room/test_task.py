import pytest

from tests.rig.scripts import FAILS, PASSES, about, finding, says
from tests.ui.stories import room_of

AGENT = {"CLAUDECODE": "1"}


async def test_a_whole_task_from_the_form_to_the_report(project):
    project.write(".env", "TOKEN=hunter2\n")
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")))
    async with room_of(project) as user:
        await user.presses("C")
        await user.sees("No gate review has judged this task", "enter: start the gate")
        await user.presses("enter")
        await user.sees("[task gate]", "Choose the author")
        await user.presses("enter", "right")
        await user.sees("the whole task", "codex · the first ready reviewer", ".env (", "2 files")
        assert not project.codex.calls
        assert project.sandboxes() == []

        await user.presses("enter")
        await user.sees("FAIL 1 of 1 open", "gate 1/3")
        await user.presses("C")
        await user.sees("Blocked: 3 of the 3")
        await user.clicks("Complete  ")
        await user.presses("down", "enter")
        await user.sees("▌F-01 BLOCK")

        project.write("calc.py", "def mean(values):\n    return sum(values) / (len(values) or 1)\n")
        await user.sees("the cited line was edited")
        await user.presses("r", "enter")
        await user.sees("PASS 0 of 1 open")
        await user.presses("c")
        await user.sees("This deletes the sandbox", "kB")
        await user.presses("y")
        await user.sees("CHECKPOINT 0 clear")

        await user.presses("C")
        await user.sees("All three are met")
        note = project.write("late.txt", "An edit after the checklist was drawn.\n")
        await user.presses("enter")
        await user.sees("The PASS is stale")
        assert not (project.root / "final-report.md").exists()

        note.unlink()
        await user.presses("escape", "C")
        await user.sees("All three are met")
        await user.presses("enter")
        await user.sees("Completed. The report is in final-report.md.", "Verdict: PASS")
        assert "cross_provider_review" in (project.root / "final-report.md").read_text()


@pytest.mark.slow
async def test_an_escalation_gives_the_reviewers_words_and_three_ways_out(project):
    words = "We differ on [b]x[/] and list[int]."
    project.configure("[gate]\nmax_rounds = 1")
    project.codex.plays(says("FAIL", finding(), dispute_summary=words))
    project.start("g", "--mode", "gate", code=1)
    async with room_of(project) as user:
        await user.sees("The gate has escalated and waits for you: press E")
        await user.presses("E")
        await user.sees("The reviewer's own summary", words)
        await user.clicks("Another round")
        await user.no_longer_sees("waits for you: press E")

        await user.presses("r", "enter")
        await user.sees("waits for you: press E")
        await user.presses("E")
        await user.sees("Abandon the task")
        await user.presses("right", "right", "enter")
        await user.sees("Override the gate")
        await user.types("Known and harmless")
        await user.presses("enter")
        await user.no_longer_sees("waits for you: press E", "own summary")
        await user.presses("C")
        await user.sees("You overrode the gate", "Known and harmless", "✗ The checkpoint")

        await user.presses("escape", "r", "enter")
        await user.sees("waits for you: press E")
        await user.presses("E")
        await user.clicks("Abandon the task")
        await user.sees("ends without a report")
        await user.types("Wrong design")
        await user.presses("enter")
        await user.sees("The task is abandoned")
        assert project.json("task", "list") == []


@pytest.mark.slow
async def test_overriding_from_the_checklist(project):
    async with room_of(project, size=(80, 24)) as user:
        await user.presses("C")
        await user.clicks("Override gate")
        await user.sees("Override the gate")
        await user.types("Docs only")
        await user.presses("enter")
        await user.sees("You overrode the gate", "Docs only", "All three are met")


async def test_the_control_room_says_which_settings_wait_for_trust(project):
    project.write(".xreview.toml", 'copy_mode = "hardlink"\n')
    async with room_of(project) as user:
        await user.sees("Not trusted", "copy_mode")


@pytest.mark.slow
async def test_untrusted_checks_are_shown_and_run_only_once_trusted(project):
    project.configure('author = ["claude"]')
    ran = project.rig / "ran"
    project.write(".xreview.toml", f'[[check]]\ncommand = "touch {ran}; echo 1 failed; false"\n')
    async with room_of(project) as user:
        await user.presses("N")
        await user.sees("counts for completion")
        await user.presses("enter")
        await user.sees("Trust these checks?", "$ touch")
        assert not ran.exists()

        await user.presses("y")
        await user.sees("A check failed", "exited with 1")
        assert ran.exists()
        assert not project.codex.calls


@pytest.mark.slow
async def test_proposals_are_approved_or_declined_and_a_review_is_taken_over(project):
    project.configure("approve = true")
    project.codex.plays(PASSES)
    project.start("unwanted", code=1, env=AGENT)
    project.start("wanted", "--check", "echo checked", code=1, env=AGENT)
    async with room_of(project) as user:
        await user.sees("2 proposed", "Nothing is spent until you approve", "A approve")
        await user.presses("A")
        await user.sees("Approve wanted?", "the uncommitted change", "$ echo checked")
        assert not project.codex.calls
        await user.presses("y")
        await user.sees("no findings", "1 proposed")

        await user.presses("t")
        await user.sees("wanted yours")
        assert project.json("status", "wanted")["taken_over"]

        await user.presses("j", "c")
        await user.sees("Decline unwanted?")
        await user.presses("y")
        await user.no_longer_sees("1 proposed")
        assert len(project.codex.calls) == 1
