import json
import os
import shlex
import shutil
import signal

import pytest
import watchfiles
from msgspec.structs import replace

from tests.rig.paths import DATA
from tests.rig.scripts import PASSES, answer, finding
from tests.ui.stories import answered, room_of, running
from xreview_tui.core.outcomes import Fault
from xreview_tui.workflow.queries.quota import remember_exhausted

SKILL_SANDBOXES = DATA / "skill-sandboxes"


async def test_a_review_from_another_terminal_is_watched_to_its_answer(project, monkeypatch):
    project.codex.log_out()
    watched, real = [], watchfiles.watch

    def spy(*folders, **options):
        assert options["recursive"] is False
        watched.extend(folders)
        return real(*folders, **options)

    monkeypatch.setattr(watchfiles, "watch", spy)
    async with room_of(project) as user:
        await user.sees("Nothing is under review", "checkpoint 0", "✓ ready", "not logged in")
        bells = []
        user.app.bell = lambda: bells.append(1)

        latch = running(project, "live", ["denied", "notes.txt"])
        await user.sees("1 running", "checkpoint 1", "active", "/ 30:00", "cat calc.py")
        await user.sees("DENIED", "at least 1 denied", "1 of 1 changed file", "in 1 process")
        assert "touch notes.txt" in user.line_with("DENIED")
        await user.waits_until(lambda: user.app.title == "xreview project: not ready, checkpoint 1")
        await user.waits_until(lambda: str(project.sandbox("live")) in watched)

        latch.release()
        await user.sees("live answered: FAIL, 1 finding open", "mean([]) divides by zero")
        await user.sees("1,200 tokens in")
        assert bells == [1]
    assert not [folder for folder in watched if "workspace" in folder]


@pytest.mark.slow
async def test_quiet_stuck_and_dead_are_told_apart_in_words(project, monkeypatch):
    project.configure("quiet_after = 0.001")
    running(project, "slow")
    supervisor = project.json("status", "slow")["runtime"]["supervisor_pid"]
    async with room_of(project) as user:
        await user.sees("◐ slow", "quiet")

        monkeypatch.setattr("xreview_tui.core.states.STUCK_AFTER_SEC", 0.2)
        os.kill(supervisor, signal.SIGSTOP)
        await user.sees("! slow", "no heartbeat")

        os.kill(supervisor, signal.SIGKILL)
        await user.sees("✗ slow", "dead", "1 orphan", "slow died")

        await user.presses("c")
        await user.sees("Close slow?", "This deletes the sandbox")
        await user.presses("y")
        await user.sees("checkpoint 0")
    project.assert_no_process_is_left()


@pytest.mark.slow
async def test_cancelling_asks_first_and_enter_means_no(project):
    running(project, "slow")
    async with room_of(project) as user:
        await user.presses("r")
        await user.sees("It is still running")

        await user.presses("x")
        await user.sees("Cancel slow?", "stops ")
        await user.presses("enter")
        await user.no_longer_sees("Cancel slow?")
        assert project.json("status", "slow")["state"] == "active"

        await user.presses("x")
        await user.sees("Cancel slow?")
        await user.presses("y")
        await user.sees("cancelled", "checkpoint 1")
    project.assert_no_process_is_left()


@pytest.mark.slow
async def test_a_panel_shows_each_member_with_its_own_signals(project):
    latch = project.latch()
    project.claude.plays([["read", "calc.py"], ["read", "README.md"], latch.step, *PASSES])
    panel = ("--reviewer", "codex", "--reviewer", "claude", "--detach")
    project.start("both", *panel, author="human")
    async with room_of(project) as user:
        await user.sees("├ codex", "└ claude", "README.md")
        await user.waits_until(lambda: "PASS" in user.line_with("├ codex"))
        assert "active" in user.line_with("└ claude")

        await user.presses("j")
        await user.sees("both/codex", "cat calc.py")
        assert "README.md" not in user.screen


async def test_a_failed_attempt_is_no_verdict_and_its_findings_are_unconfirmed(project):
    project.claude.plays([["read", "calc.py"], ["answer", answer("PASS", finding())], ["exit", 1]])
    project.start("kin", "--reviewer", "claude", "--allow-same-family", code=3)
    async with room_of(project) as user:
        await user.sees("kin same family", "crashed", "no verdict", "Unconfirmed", "divides by")
        await user.sees("Nothing waits for a decision")
        await user.presses("]", "]")
        await user.sees("crashed · does not count", "family anthropic · same family")


@pytest.mark.slow
async def test_an_exhausted_pool_is_shown(project):
    answered(project)
    async with room_of(project) as user:
        remember_exhausted(project.context(), "codex", Fault("quota", "spent"))
        await user.sees("codex is out of quota")


async def test_without_file_watching_it_polls(project, monkeypatch):
    def broken(*_, **__):
        raise OSError("inotify watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", broken)
    monkeypatch.setattr("xreview_tui.workflow.watch.monitor._TICK_SEC", 3600)
    second = project.latch()
    first = running(project, "live", then=[["read", "README.md"], second.step])
    async with room_of(project) as user:
        await user.sees("cat calc.py")
        first.release()
        await user.sees("cat README.md")


@pytest.mark.slow
async def test_sandboxes_may_appear_break_and_vanish(project):
    answered(project)
    async with room_of(project) as user:
        shutil.copytree(SKILL_SANDBOXES / "finished", project.sandbox("theirs"))
        project.sandbox("junk[b]").write_text("not a folder")
        (project.sandbox("first") / "runtime.json").write_text("{")
        await user.sees("checkpoint 3", "theirs", "other tool", "junk[b]")
        await user.sees("✗ first")

        await user.presses("j")
        await user.sees("▌✗ junk[b]")
        project.sandbox("junk[b]").unlink()
        await user.sees("checkpoint 2")
        await user.presses("c")  # The cursor has not slid onto the next row.
        await user.sees("It is closed already")

        await user.presses("j")
        await user.no_longer_sees("junk[b]")
        await user.presses("X")
        await user.sees("Close 2 reviews?")
        await user.presses("y")
        await user.sees("checkpoint 0")

        shutil.rmtree(project.root / ".review-sandboxes")
        (project.root / ".review-sandboxes").write_text("")
        await user.sees("checkpoint ?", "Cannot list", "not up to date")
        await user.no_longer_sees("Nothing waits for a decision")
        (project.root / ".review-sandboxes").unlink()
        await user.sees("checkpoint 0")
        await user.no_longer_sees("cannot be read", "Cannot list")


@pytest.mark.slow
async def test_a_desktop_notification_carries_the_news_as_text(project):
    sent, program = project.rig / "sent", project.rig / "bin" / "notify-send"
    program.write_text(f'#!/bin/sh\necho "$@" > {sent}.part; mv {sent}.part {sent}\n')
    program.chmod(0o755)
    project.configure("[ui]\ndesktop_notifications = true")
    async with room_of(project) as user:
        running(project, "live").release()
        await user.waits_until(sent.exists)
    assert sent.read_text() == "-- xreview live answered: FAIL, 1 finding open.\n"


@pytest.mark.slow
async def test_scrolling_up_pauses_the_activity_and_keeps_the_place(project):
    reads, second = [["read", f"file-{number}.py"] for number in range(60)], project.latch()
    first = running(project, "live", *reads, then=[["read", "late.py"], second.step])
    async with room_of(project) as user:
        await user.sees("file-59.py")
        await user.presses("K", "K")
        await user.sees("paused")
        place = user.screen.index("file-40.py")

        first.release()
        await user.sees("Run 62")
        assert user.screen.index("file-40.py") == place
        await user.presses("3", "G")
        await user.sees("late.py")
        assert "paused" not in user.screen


@pytest.mark.slow
async def test_a_pass_goes_stale_on_the_screen(project, monkeypatch):
    monkeypatch.setattr("xreview_tui.workflow.watch.content_check._SHORTEST_GAP_SEC", 0)
    monkeypatch.setattr("xreview_tui.workflow.watch.content_check._GAP_PER_SECOND_SPENT", 0)
    project.json("gate", "--review-id", "r", "--author", "claude")
    async with room_of(project) as user:
        await user.sees("PASS")
        assert "stale" not in user.screen and "not checked" not in user.screen
        project.write("calc.py", "edited = True\n")
        await user.waits_until(lambda: "PASS (stale)" in user.line_with(" gate "))


async def test_a_change_that_keeps_a_record_s_length_is_shown(project):
    answered(project, findings=[finding(severity="WARN")])
    ctx = project.context()
    async with room_of(project) as user:
        await user.sees("F-01 WARN")
        (found,) = ctx.ledger.inbox(ctx.project_id)
        ctx.ledger.save_finding(ctx.project_id, replace(found, severity="INFO"))
        await user.sees("F-01 INFO")


@pytest.mark.slow
async def test_activity_has_the_narration_plain_commands_and_complaints(project):
    items = [
        {"type": "reasoning", "text": f"**Tracing the retry path** with ghp_{'a1B2' * 8}"},
        {"type": "error", "message": "Model metadata not found."},
        {"type": "command_execution", "command": shlex.join(["bash", "-lc", "rg 'a b' \"$X\""])},
    ]
    lines = [json.dumps({"type": "item.completed", "item": {"id": "i", **i}}) for i in items]
    running(project, "live", ["stdout", "\n".join(lines) + "\n"])
    async with room_of(project) as user:
        await user.sees("Tracing the retry path with ghp_[redacted]", "! Model metadata not found.")
        await user.sees("rg 'a b' \"$X\"")
