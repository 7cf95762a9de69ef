"""A session answers for what it did, wherever it did it, and for nothing that it cannot do."""

import json
import subprocess
import sys
import time

import pytest

from tests.integrations.hooks.test_stop_proportion import MINE, hook
from tests.rig.project import XREVIEW, until
from tests.rig.scripts import CALC, FAILS, PASSES
from tests.workflow.supervisor.test_fallbacks import QUOTA
from xreview_tui import clock
from xreview_tui.core.actors import Actor
from xreview_tui.integrations.hooks import transcript
from xreview_tui.integrations.hooks.hook_input import HookInput, is_plainly_idle
from xreview_tui.runtime.caller import Caller
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.tasks.requests import requests_for

TOKEN = "ghp_" + "a1B2" * 9


def turn(project, *calls, answer="Done."):
    """The fields of a Stop whose transcript, in Claude Code's form, has these tool calls."""
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
    said = [("user", "A request."), ("assistant", blocks), ("assistant", [{"text": answer}])]
    at = clock.stamp(time.time() + 1)
    path = project.base / "transcript.jsonl"
    records = ({"type": who, "timestamp": at, "message": {"content": c}} for who, c in said)
    path.write_text("\n".join(map(json.dumps, records)))
    return {"transcript_path": str(path), "last_assistant_message": "Done."}


def test_a_persons_review_holds_nobody_and_a_scripts_does(project):
    project.start("theirs", person=True)
    assert hook(project) == {}
    project.start("unknown")
    assert "close unknown" in hook(project)["reason"]


@pytest.mark.parametrize(("agent", "env"), [("claude", MINE), ("gemini", {"GEMINI_CLI": "1"})])
def test_a_gate_that_was_run_from_the_parent_folder_holds_its_session(project, agent, env):
    project.codex.plays(FAILS)
    project.json("gate", "-C", project.root, cwd=project.base, env=env, code=1)
    outside = {"agent": agent, "cwd": str(project.base)}
    given = HookInput(json.dumps({"session_id": "mine", **outside}).encode())
    assert not is_plainly_idle(given)
    assert f"xreview -C {project.root} " in hook(project, **outside)["reason"]
    assert hook(project, session="other", **outside) == {}
    project.json("close", "--all")
    assert "reason" in hook(project, **outside)
    project.json("task", "abandon", "--reason", "x", person=True)
    assert hook(project, **outside) == {} and is_plainly_idle(given)


def test_of_two_sessions_in_one_checkout_only_the_one_that_could_write_is_held(
    project, monkeypatch
):
    monkeypatch.setattr(transcript, "_FLUSH_SEC", 0)
    project.configure("hook.require_check = true\n")
    for session in ("reads", "edits", "shell", "cut short"):
        hook(project, "prompt", session=session)
    project.write("calc.py", CALC + "# More.\n")
    assert hook(project, session="reads", **turn(project, ("Read", {}), ("Grep", {}))) == {}
    assert "reason" in hook(project, session="edits", **turn(project, ("Edit", {})))
    assert "reason" in hook(project, session="shell", **turn(project, ("Bash", {})))
    assert "reason" in hook(project, session="cut short", **turn(project, answer="Let me see."))


def test_an_edit_from_outside_the_project_is_answered_for_and_a_read_is_not(project):
    project.write(".xreview.toml", "hook.require_check = true\n")
    file = {"file_path": str(project.root / "calc.py")}
    assert hook(project, cwd=str(project.base), **turn(project, ("Read", file))) == {}
    stop = {"cwd": str(project.base), **turn(project, ("Edit", file))}
    assert not is_plainly_idle(HookInput(json.dumps(stop).encode()))
    assert f"xreview -C {project.root} " in hook(project, **stop)["reason"]


def test_what_a_session_cannot_do_is_not_demanded_and_the_user_is_told(project):
    def told():
        reply = hook(project)
        assert "reason" not in reply
        return reply["systemMessage"]

    project.configure("hook.require_check = true\n")
    project.write(".xreview.toml", '[[check]]\ncommand = "true"\n')
    assert "`xreview trust`" in told()
    project.run("trust", person=True, stdin="y\n")
    assert "reason" in hook(project)
    project.configure("hook.require_check = true\nbudget.daily_attempts = 0\n")
    assert "budget.daily_attempts" in told()
    project.configure("hook.require_check = true\n")
    project.codex.uninstall()
    assert "No reviewer is available" in told()


@pytest.mark.slow
def test_a_spent_allowance_lets_it_go_and_a_crash_does_not(project):
    project.configure("hook.require_check = true\n")
    project.codex.plays([["exit", 1]])
    project.json("gate", "--close", env=MINE, code=3)
    assert "reason" in hook(project)
    project.codex.plays(QUOTA)
    project.json("gate", "--close", env=MINE, code=3)
    project.write("calc.py", CALC + "# More.\n")
    reply = hook(project)
    assert "reason" not in reply and "codex" in reply["systemMessage"]


def test_claude_is_given_the_command_that_its_rule_allows(project):
    project.json("install", "claude", "--permission-rule", person=True)
    project.sandbox("left").mkdir(parents=True)
    assert "xreview --from-agent close left`" in hook(project)["reason"]


def consent(project, key="hook.send_requests"):
    project.json("config", "set", "--project", key, "true", person=True)


def asked(project):
    ctx = project.context()
    return requests_for(ctx, lifecycle.current_task(ctx))


def test_requests_are_kept_only_with_consent_masked_and_bounded(project):
    project.write(".xreview.toml", "hook.send_requests = true\n")
    hook(project, "prompt", prompt="Before any consent.")
    consent(project)
    for text in (f"Use {TOKEN}.", f"Use {TOKEN}.", "<task-notification>x", *"bcdefg"):
        hook(project, "prompt", prompt=text if len(text) > 1 else text * 9000)
    first, gap, *latest = asked(project)
    assert first.startswith("Use ") and "3 more" in gap
    assert [text[0] for text in latest] == ["e", "f", "g"]
    assert not any(TOKEN.encode() in f.read_bytes() for f in project.state.glob("ledger*"))
    project.json("config", "set", "--project", "hook.send_requests", "false", person=True)
    assert asked(project) == []


@pytest.mark.slow
def test_requests_follow_the_agent_to_its_branch_and_end_with_their_task(project):
    consent(project)
    project.commit()
    hook(project, "prompt", prompt="Plan a median.")
    hook(project)
    hook(project, "prompt", prompt="Go.")
    project.git("switch", "-qc", "median")
    assert asked(project) == ["Plan a median.", "Go."]
    hook(project)
    project.git("switch", "-qc", "other", "main")
    hook(project, "prompt", prompt="Another thing.", session="two")
    hook(project, session="two")
    assert asked(project) == ["Another thing."]
    project.git("switch", "-q", "median")
    project.write("median.py", "A = 1\n")
    assert asked(project) == ["Plan a median.", "Go."]
    project.json("gate", "--close", env=MINE)
    project.json("complete")
    hook(project, "prompt", prompt="Next.")
    assert asked(project) == ["Next."]


@pytest.mark.slow
def test_a_visit_to_another_branch_takes_no_earlier_request_along(project, monkeypatch):
    consent(project)
    project.commit()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    project.git("switch", "-qc", "side")

    def turn_ends_after(request, *command):
        hook(project, "prompt", prompt=request)
        project.git(*command)
        hook(project)

    turn_ends_after("Try an idea.", "commit", "--allow-empty", "-qm", "idea")
    turn_ends_after("Back to main.", "switch", "-q", "main")
    assert asked(project) == ["Back to main."]
    turn_ends_after("Go on with it.", "switch", "-q", "side")
    assert asked(project) == ["Try an idea.", "Go on with it."]
    turn_ends_after("Name it better.", "branch", "-m", "idea")
    assert asked(project) == ["Try an idea.", "Go on with it.", "Name it better."]


@pytest.mark.slow
def test_a_background_review_blocks_nothing_and_is_handed_to_its_session_once(project):
    consent(project, "hook.background")
    project.commit()
    project.json("study", "freeze", "--baselines-only")
    project.codex.plays(FAILS, PASSES)
    hook(project, "prompt", prompt="What is this?")
    assert hook(project, **turn(project)) == {}

    hook(project, "prompt", prompt="My private words.")
    project.write("calc.py", CALC + "# Committed at once.\n")
    project.commit()
    assert hook(project, **turn(project, ("Edit", {}))) == {}
    until(lambda: project.codex.calls, "the review")
    project.assert_no_process_is_left()
    assert len(project.codex.calls) == 1 and "+# Committed at once." in project.codex.prompt
    assert "A request." not in project.codex.prompt and "private" not in project.codex.prompt

    assert hook(project, "prompt", session="other") == {}
    assert "divides by zero" in hook(project, "prompt")["hookSpecificOutput"]["additionalContext"]
    assert hook(project, "prompt") == hook(project) == {}
    study = project.json("study", "status")
    assert (study["scored"], study["unscored"]) == (0, 0)
    assert project.json("gate", "--close", env=MINE)["verdict"] == "PASS"
    assert project.json("complete")["completed"]


@pytest.mark.slow
def test_the_program_files_a_request_behind_the_agents_back_and_a_gate_waits_for_it(project):
    consent(project)
    given = json.dumps({"session_id": "mine", "prompt": "Add a mean."})
    for event in ("prompt", "stop"):
        argv = [sys.executable, "-X", "importtime", *XREVIEW[1:], "hook", event]
        ran = subprocess.run(argv, cwd=project.root, input=given, capture_output=True, text=True)
        assert (ran.returncode, ran.stdout) == (0, "") and "msgspec" not in ran.stderr
        assert asked(project) == ["Add a mean."]


@pytest.mark.slow
def test_a_request_is_filed_under_the_branch_that_its_hook_saw(project):
    consent(project)
    project.commit()
    project.git("branch", "side")

    def then_switch(event, branch):
        given = json.dumps({"session_id": "mine", "prompt": "Add a mean."})
        argv = [*XREVIEW, "hook", event]
        subprocess.run(argv, cwd=project.root, input=given.encode(), check=True)
        project.git("switch", "-q", branch)

    def asked_in_another_session():
        ctx = project.context()
        ctx.caller = Caller(Actor("agent", "claude"), ("claude",), "other")
        return requests_for(ctx, lifecycle.current_task(ctx))

    then_switch("prompt", "side")
    assert asked_in_another_session() == []
    then_switch("stop", "main")
    assert asked_in_another_session() == []
    project.git("switch", "-q", "side")
    assert asked_in_another_session() == ["Add a mean."]


@pytest.mark.slow
def test_a_completed_task_leaves_the_stop_hook_nothing_to_look_at(project):
    given = HookInput(json.dumps({"session_id": "mine", "cwd": str(project.root)}).encode())
    project.json("gate", "--author", "claude", "--close", person=True)
    assert not is_plainly_idle(given)
    project.json("finish", person=True)
    assert is_plainly_idle(given)
