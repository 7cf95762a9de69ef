import os
import signal
import threading

import pytest

from tests.rig.scripts import FAILS, PASSES, about, finding, says
from tests.ui.stories import room_of, running
from xreview_tui.ui.dialogs.completion import Completion
from xreview_tui.workflow.findings.triage import take_over
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks import completion
from xreview_tui.workflow.watch import readiness_watch

AGENT = {"CLAUDECODE": "1"}


@pytest.mark.slow
async def test_the_form_asks_for_the_author_and_shows_what_it_would_send(project):
    project.write(".env", "TOKEN=hunter2\n")
    project.codex.plays(FAILS)
    async with room_of(project) as user:
        await user.presses("N")
        await user.sees("[task gate]", "Choose the author")
        assert "Effort" not in user.screen
        await user.presses("enter", "right")
        await user.sees("the whole task", "codex · the first ready reviewer", ".env (", "2 files")
        assert (project.codex.calls, project.sandboxes()) == ([], [])
        await user.presses("enter")
        await user.sees("FAIL 1 of 1 open", "gate 1/3")


@pytest.mark.slow
async def test_the_form_reviews_a_branch_that_is_not_checked_out(project):
    project.configure('author = ["claude"]')
    project.git("switch", "-q", "-c", "theirs")
    project.commit()
    project.git("switch", "-q", "main")
    project.codex.plays(FAILS)
    async with room_of(project, size=(80, 24)) as user:
        await user.presses("n", "right", "right", "right", "down")
        await user.sees("[branch]", " plan ")
        await user.types("theirs")
        await user.sees("1: calc.py")
        await user.presses("enter")
        await user.sees("1 of 1 open")
    assert not (project.root / "calc.py").exists()


async def test_a_whole_task_with_one_key(project):
    second = project.latch()
    project.codex.plays(FAILS, [second.step, *says("PASS", about("F-01", "fixed"))])
    async with room_of(project, size=(80, 24)) as user:
        await user.sees("not ready  have the work reviewed  press C", "checkpoint 0")
        await user.presses("C")
        await user.sees("then the gate", "That asks a model.")
        await user.presses("enter")
        await user.sees("Who wrote this work?")
        await user.presses("enter")
        await user.sees("Finish cannot go on yet", "enter: go to the finding")
        await user.presses("enter")
        await user.sees("▌F-01 BLOCK", "not ready  settle calc-1/F-01  press 2")
        assert project.run("check").out.startswith("not ready: settle calc-1/F-01 (checkpoint 1)\n")
        assert not user.app.heading.headline.needs_person

        project.write("calc.py", "def mean(values):\n    return sum(values) / (len(values) or 1)\n")
        await user.sees("the cited line was edited", "have the fixes reviewed  press C")
        await user.presses("C")
        await user.sees("then a recheck", "That asks a model.")
        await user.presses("enter")
        await user.sees("● run the checks, then a recheck…", "still running: calc-1")
        second.release()
        await user.sees("Completed. The report is in final-report.md.", "Verdict: PASS")
        await user.presses("escape")
        await user.sees(" ready  the task is complete", "checkpoint 0")
        assert "cross_provider_review" in (project.root / "final-report.md").read_text()


@pytest.mark.slow
async def test_from_an_edit_until_it_has_looked_the_top_line_says_checking(project, monkeypatch):
    project.write(".gitignore", "*.log\n")
    project.write("deep/er/a.py", "a = 1\n")
    project.json("gate", "--author", "claude", "--close")
    may_look, assess = threading.Event(), completion.assess
    monkeypatch.setattr(completion, "assess", lambda *work: may_look.wait() and assess(*work))
    async with room_of(project) as user:
        try:
            await user.sees(" checking ")
            may_look.set()
            await user.sees(" ready  finish the task")
            may_look.clear()

            def has_noticed():  # Its watch begins a moment after its first answer.
                project.write("deep/er/a.py", "a = 2\n")
                return " checking " in user.screen

            await user.waits_until(has_noticed)
        finally:
            may_look.set()
        await user.sees("not ready  have the work reviewed")


@pytest.mark.slow
async def test_ready_does_not_outlast_an_edit_in_a_project_too_large_to_poll(project, monkeypatch):
    project.write("deep/er/a.py", "a = 1\n")
    project.json("gate", "--author", "claude", "--close")
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
    monkeypatch.setattr(readiness_watch, "_MOST_POLLED", 1)
    for name in ("_COMPARE_EVERY_SEC", "_SHORTEST_REST_SEC", "_COMPARE_HURRIED_SEC"):
        monkeypatch.setattr(readiness_watch, name, 1000)
    compared, digest = threading.Event(), content.present_digest
    may_look, assess = threading.Event(), completion.assess

    def present_digest(ctx):
        if threading.current_thread().name == "readiness":
            compared.set()
        return digest(ctx)

    may_look.set()
    monkeypatch.setattr(content, "present_digest", present_digest)
    monkeypatch.setattr(completion, "assess", lambda *work: may_look.wait() and assess(*work))
    async with room_of(project) as user:
        try:
            await user.sees(" ready  finish the task")
            await user.waits_until(compared.is_set)
            may_look.clear()
            project.write("deep/er/a.py", "a = 2\n")
            await user.sees(" checking ")
        finally:
            may_look.set()
        await user.sees("not ready  have the work reviewed")


@pytest.mark.slow
async def test_finish_asks_no_model_after_it_said_that_it_would_not(project, monkeypatch):
    project.json("gate", "--author", "claude")
    monkeypatch.setattr(Completion, "_follow", lambda *_: None)
    async with room_of(project) as user:
        await user.presses("C")
        await user.sees("close the task's sandboxes", "That asks no model.")
        project.write("late.txt", "An edit after the checklist was drawn.\n")
        await user.presses("enter")
        await user.sees("The PASS is stale", "That asks a model.")
    assert len(project.codex.calls) == 1 and not (project.root / "final-report.md").exists()


@pytest.mark.slow
async def test_finish_asks_before_it_forces_an_orphan_closed(project):
    project.json("gate", "--author", "claude", "--close")
    running(project, "crashed")
    os.kill(project.json("status", "crashed")["runtime"]["supervisor_pid"], signal.SIGKILL)
    async with room_of(project) as user:
        await user.sees("not ready  close the orphan crashed  press o")
        assert user.app.heading.headline.needs_person
        for answer, then in (("enter", "The orphans stay"), ("y", "Completed.")):
            assert project.sandboxes() == ["crashed"]
            await user.presses(*"C" * (answer == "enter"))
            await user.sees("Finish will record how a review that died")
            await user.presses("enter")
            await user.sees("forces these orphans closed", "crashed")
            await user.presses(answer)
            await user.sees(then)


@pytest.mark.slow
async def test_quitting_while_finish_waits_leaves_the_review_running(project):
    latch = running(project, "slow")
    take_over(project.context(person=True), "slow")
    async with room_of(project) as user:
        await user.presses("C")
        await user.sees("That may ask a model.")
        await user.presses("enter")
        await user.sees("● wait for a review")
    latch.release()
    assert project.json("wait", "slow")["verdict"] == "FAIL"


@pytest.mark.slow
async def test_an_escalation_gives_the_reviewers_words_and_three_ways_out(project):
    words = "We differ on [b]x[/] and list[int]."
    project.configure("[gate]\nmax_rounds = 1")
    project.codex.plays(says("FAIL", finding(), dispute_summary=words))
    project.start("g", "--mode", "gate", code=1)
    async with room_of(project) as user:
        await user.sees("The gate of main has escalated and waits for you: press E")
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
        await user.sees("You overrode the gate", "Known and harmless", "○ The checkpoint")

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
        project.write("unseen.py", "WRITTEN = 'while the reason is typed'\n")
        await user.types("Docs only")
        await user.presses("enter")
        await user.sees("has changed since")
        assert project.json("check", code=1)["conditions"][2]["basis"] == "unreviewed"

        await user.clicks("Override gate")
        await user.sees("Override the gate")
        await user.types("Docs only")
        await user.presses("enter")
        await user.sees("You overrode the gate", "Docs only", "Finish will complete the task")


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
