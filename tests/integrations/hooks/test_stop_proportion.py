"""The Stop hook holds an agent for what its own conversation did, in that agent's own terms."""

import json
import subprocess

import pytest

from tests.rig.project import XREVIEW
from tests.rig.scripts import CALC, FAILS, about, finding, says
from xreview_tui.integrations.hooks.hook_input import HookInput, is_plainly_idle

MINE = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "mine"}


def hook(project, event="stop", agent="claude", session="mine", env=None, **fields):
    given = json.dumps({"session_id": session, "cwd": str(project.root)} | fields)
    return project.json("hook", event, "--agent", agent, stdin=given, env=env)


def is_idle(project):
    return is_plainly_idle(HookInput(json.dumps({"cwd": str(project.root)}).encode()))


def test_a_fail_holds_the_conversation_that_ran_the_gate_and_a_new_one_can_go_on(project):
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")))
    project.json("gate", "--review-id", "g", "--close", code=1, env=MINE)
    assert not is_idle(project) and hook(project, session="other") == {}
    assert "`xreview finish`" in hook(project)["reason"]

    project.write("calc.py", CALC + "# Fixed.\n")
    later = MINE | {"CLAUDE_CODE_SESSION_ID": "later"}
    assert project.json("recheck", "last", env=later)["verdict"] == "PASS"
    project.json("close", "last", env=later)
    assert hook(project) == hook(project, session="later") == {} and is_idle(project)


def test_a_failed_check_holds_it_too_and_a_persons_gate_does_not(project):
    project.json("gate", "--author", "claude", "--check", "false", code=1, person=True)
    assert hook(project) == {}
    project.json("gate", "--check", "false", code=1, env={"GEMINI_CLI": "1"})
    assert hook(project) == {}
    assert hook(project, agent="gemini", session="first")["decision"] == "deny"
    assert hook(project, agent="gemini", session="second") == {}


def test_an_escalation_reaches_the_user_with_no_sandbox_left(project):
    project.configure("gate.max_rounds = 1\n")
    project.codex.plays(says("FAIL", finding(), dispute_summary="We differ."))
    project.json("gate", "--close", code=1, env=MINE)
    assert not is_idle(project)
    assert hook(project).keys() == {"systemMessage"}
    passed_on, then = (hook(project, agent="copilot", session="c") for _ in range(2))
    assert "tell the user" in passed_on["reason"] and passed_on["reason"].endswith("We differ.")
    assert "decision" not in then


def test_a_question_in_a_dirty_tree_is_not_held_and_an_edit_is(project):
    project.configure("hook.require_check = true\n")
    for edit_by_the_user in ("A = 1\n", "A = 2\n"):
        project.write("notes.py", edit_by_the_user)
        assert hook(project, "prompt") == hook(project) == hook(project) == {}
    hook(project, "prompt")
    project.write("calc.py", CALC + "# The agent's.\n")
    hook(project, "prompt")  # The turn was interrupted.
    assert "`xreview finish`" in hook(project)["reason"]
    assert "reason" in hook(project, session="one whose start was not seen")


@pytest.mark.parametrize("has_remote", [True, False])
@pytest.mark.slow
def test_work_that_was_committed_and_pushed_to_the_trunk_is_held(project, has_remote):
    project.configure("hook.require_check = true\n")
    project.commit()
    if has_remote:
        project.git("init", "-q", "--bare", "../remote")
        project.git("remote", "add", "origin", "../remote")
        project.git("push", "-q", "origin", "main")
    hook(project, "prompt")
    project.write("more.py", "A = 1\n")
    project.commit()
    if has_remote:
        project.git("push", "-q", "origin", "main")
    assert "`xreview finish`" in hook(project)["reason"]
    assert project.json("gate", "--close", env=MINE)["changed_files"] == 1
    assert "+A = 1" in project.codex.prompt and hook(project) == {}


def test_a_side_branch_that_was_merged_and_pushed_is_held(project):
    project.configure("hook.require_check = true\n")
    project.commit()
    project.git("init", "-q", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.git("push", "-q", "origin", "main")
    hook(project, "prompt")
    project.git("switch", "-qc", "side")
    project.write("more.py", "A = 1\n")
    project.commit()
    for words in ("switch -q main", "merge -q side", "branch -qd side", "push -q origin main"):
        project.git(*words.split())
    assert "`xreview finish`" in hook(project)["reason"]
    assert project.json("gate", "--close", env=MINE)["changed_files"] == 1
    assert hook(project) == {}


def test_looking_at_another_branch_is_no_change(project):
    project.configure("hook.require_check = true\n")
    project.git("switch", "-qc", "unreviewed")
    project.git("add", "-A")
    subprocess.run(
        ["env", "GIT_COMMITTER_DATE=2020-01-01T00:00:00", "git", "commit", "-qm", "Earlier work"],
        cwd=project.root,
        check=True,
    )
    project.git("switch", "-q", "main")
    hook(project, "prompt")
    project.git("switch", "-q", "unreviewed")
    assert hook(project) == {}


def test_each_agent_is_answered_in_its_own_terms_whichever_hook_it_calls(project):
    project.sandbox("left").mkdir(parents=True)
    cursor = {"cursor_version": "3", "conversation_id": "c", "workspace_roots": [str(project.root)]}
    assert hook(project, cwd="/", **cursor).keys() == {"followup_message"}
    assert hook(project, status="completed", **cursor).keys() == {"followup_message"}
    for status in ("aborted", "error"):
        assert hook(project, status=status, **cursor) == {}
    argv = [*XREVIEW, "hook", "stop", "--agent", "kimi"]
    kimi = subprocess.run(argv, cwd=project.root, input=b"{}", capture_output=True, check=False)
    assert (kimi.returncode, kimi.stdout) == (2, b"") and b"xreview close left" in kimi.stderr


def test_every_folder_that_cursor_has_open_is_judged(project):
    project.sandbox("left").mkdir(parents=True)
    folders = [str(project.base / name) for name in ("rig", "gone", "project")]
    said = hook(project, cursor_version="3", workspace_roots=folders)["followup_message"]
    assert f"xreview -C {project.root} close left" in said


def test_copilot_is_not_taken_for_claude(project, monkeypatch):
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(project.root))
    assert [HookInput(b"{}").caller(name) for name in ("claude", "codex")] == ["copilot", "codex"]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["rebased", "merged"])
def test_a_commit_is_held_after_a_rebase_or_a_merge(project, how):
    project.configure("hook.require_check = true\n")
    project.commit()
    project.git("init", "-q", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.git("commit", "-q", "--allow-empty", "-m", "Upstream")
    project.git("push", "-q", "origin", "main")
    project.git("reset", "-q", "--hard", "HEAD~")
    project.git("reflog", "expire", "--expire=all", "--all")
    hook(project, "prompt")
    if how == "merged":
        project.git("switch", "-qc", "side", "origin/main")
    project.write("more.py", "A = 1\n")
    project.commit()
    if how == "merged":
        project.git("switch", "-q", "main")
        project.git("merge", "-q", "side")
    else:
        project.git("pull", "-q", "--rebase", "origin", "main")
        project.git("push", "-q", "origin", "main")
    assert "`xreview finish`" in hook(project)["reason"]
