"""When the Stop hook holds an agent, and when it lets go."""

import json
import os
import re
import shlex
import subprocess
import sys
from unittest import mock

import pytest

from tests.rig.project import XREVIEW
from tests.rig.scripts import FAILS, PASSES, finding, says
from xreview_tui.config.load import user_config_path
from xreview_tui.core.actors import ProcessId
from xreview_tui.integrations.hooks.hook_input import (
    HookInput,
    is_plainly_idle,
    user_config_candidates,
)
from xreview_tui.runtime.identity import identify
from xreview_tui.workflow.findings import triage

MINE = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "mine"}


def stop(project, *args, env=None, **fields):
    given = {"session_id": "mine", "cwd": str(project.root), "stop_hook_active": False} | fields
    return project.json("hook", "stop", *args, stdin=json.dumps(given), env=env)


def blocks(reply):
    return reply.get("decision") == "block"


def obey(project, reply):
    for command in re.findall(r"`xreview ([^`]+)`", reply["reason"]):
        assert project.run(*shlex.split(command)).code == 0, command


def as_process(project, *args, stdin=b"{}", python=()):
    argv = [sys.executable, *python, *XREVIEW[1:], "hook", "stop", *args]
    return subprocess.run(argv, cwd=project.root, input=stdin, capture_output=True, check=False)


def test_it_blocks_with_commands_that_work_and_then_lets_go(project):
    project.codex.plays(FAILS)
    project.start("first", env=MINE)
    reply = stop(project)
    assert blocks(reply) and "first has 1 finding to settle" in reply["reason"]
    assert stop(project, env={"XREVIEW_ACTIVE": "1"}) == {}
    obey(project, reply)
    assert stop(project, stop_hook_active=True) == {}


@pytest.mark.parametrize("name", ["it's $(odd)", "--all", "two\nlines\x1b[31m"])
def test_any_name_on_disk_gets_a_command_that_closes_it(project, name):
    project.sandbox(name).mkdir(parents=True)
    reply = stop(project)
    assert "\x1b" not in reply["reason"] and len(reply["reason"].split("\n")) == 3
    obey(project, reply)
    assert project.sandboxes() == []


def test_a_running_review_is_named_with_how_to_wait_for_it(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.start("slow", "--mode", "gate", "--detach", env=MINE)
    latch.reached()
    for _ in range(3):
        assert "`xreview wait slow`" in stop(project, stop_hook_active=True)["reason"]
    assert "slow is still running" in stop(project, stop_hook_active=True)["systemMessage"]
    latch.release()
    project.json("wait", "slow")
    assert blocks(stop(project)) and len(project.codex.calls) == 1


def test_after_three_blocks_with_no_change_the_user_is_told(project):
    project.sandbox("left").mkdir(parents=True)
    replies = [stop(project, stop_hook_active=number > 0) for number in range(10)]
    assert [blocks(reply) for reply in replies] == [True] * 3 + [False] * 7
    assert all("the task is not complete" in reply["systemMessage"] for reply in replies[3:])
    assert project.codex.calls == project.claude.calls == []
    assert blocks(stop(project, session_id="a later session"))
    project.sandbox("another").mkdir()
    assert blocks(stop(project))


def test_an_agent_that_keeps_making_sandboxes_is_not_held_for_ever(project):
    held = []
    for number in range(12):
        project.sandbox(f"try-{number}").mkdir(parents=True)
        held.append(blocks(stop(project, stop_hook_active=number > 0)))
    assert held == [True] * 8 + [False] * 4
    assert "and more" in stop(project)["reason"]


@pytest.mark.parametrize("stdin", [b"{oops", b"[]", b"", b'{"cwd": 7, "session_id": []}\xff'])
@pytest.mark.slow
def test_bad_input_still_gets_a_valid_block(project, stdin):
    project.sandbox("left").mkdir(parents=True)
    done = as_process(project, stdin=stdin)
    assert (done.returncode, done.stderr) == (0, b"") and blocks(json.loads(done.stdout))


def test_it_judges_the_project_that_the_agent_is_in_and_the_one_it_began_in(project):
    project.sandbox("left").mkdir(parents=True)
    away = {"cwd": str(project.home)}
    assert stop(project, **away) == {}
    reply = stop(project, env={"CLAUDE_PROJECT_DIR": str(project.root)}, **away)
    assert f"`xreview -C {project.root} close left`" in reply["reason"]


def test_it_leaves_alone_what_is_a_live_agents_or_the_operators(project):
    with mock.patch("xreview_tui.runtime.caller._agent_process", lambda _: identify(os.getpid())):
        project.start("theirs", env=MINE | {"CLAUDE_CODE_SESSION_ID": "other"})
    assert stop(project) == {"systemMessage": "xreview: Left open for another agent: theirs."}
    assert blocks(stop(project, session_id="other"))
    project.configure("orphan_after = 0.001\n")
    assert not blocks(stop(project))
    with mock.patch("xreview_tui.runtime.caller._agent_process", lambda _: identify(os.getpid())):
        assert blocks(stop(project))  # an earlier session of this very process

    gone = ProcessId(os.getpid(), "at another time")
    with mock.patch("xreview_tui.runtime.caller._agent_process", lambda _: gone):
        project.start("abandoned", env=MINE | {"CLAUDE_CODE_SESSION_ID": "ended"})
    reason = stop(project)["reason"]
    assert "abandoned" in reason and "theirs" not in reason
    triage.take_over(project.context(person=True), "abandoned")
    assert not blocks(stop(project))


def test_the_agent_may_stop_to_deliver_an_escalation(project):
    project.configure("gate.max_rounds = 1\nhook.require_check = true\n")
    project.codex.plays(says("FAIL", finding(), dispute_summary="We differ:\n  on [empty] input."))
    project.start("gate", "--mode", "gate", code=1, env=MINE)
    reply = stop(project)
    assert not blocks(reply) and reply["systemMessage"].endswith("We differ:\n  on [empty] input.")
    project.json("task", "grant-round", person=True)
    assert blocks(stop(project))
    project.json("close", "gate")
    project.json("task", "abandon", "--reason", "Not worth it.", person=True)
    assert stop(project) == {}
    project.write("calc.py", "A = 1\n")
    assert blocks(stop(project))


def test_the_agent_may_stop_while_its_proposal_waits(project):
    project.configure("approve = true\nhook.require_check = true\n")
    project.start("asked", code=1, env=MINE)
    reply = stop(project)
    assert not blocks(reply) and "`xreview approve asked`" in reply["systemMessage"]


def test_require_check_asks_for_the_gate_once_content_has_changed(project):
    assert stop(project) == {}
    project.configure("hook.require_check = true\n")
    assert stop(project, cwd=str(project.home)) == {}  # no project
    assert "Run `xreview finish`" in stop(project)["reason"] and project.codex.calls == []
    project.commit()
    assert stop(project) == {}  # on the default branch, with no task open

    project.git("switch", "-qc", "work")
    project.write("more.py", "A = 1\n")
    project.commit()
    assert blocks(stop(project))
    project.codex.plays(says("PASS", finding(severity="WARN")))
    project.start("gate", "--mode", "gate", "--close", env=MINE)
    assert "without a disposition" in stop(project)["reason"]
    project.json("mark", "gate", "F-01", "resolved")
    assert stop(project) == {}
    project.write("more.py", "A = 2\n")
    assert "stale" in stop(project)["reason"]


def break_the_config(project):
    project.configure("hook.require_check = maybe\n")


def break_the_ledger(project):
    project.sandbox("left").mkdir(parents=True)
    project.context().register()
    for file in project.state.glob("*.*"):
        file.write_bytes(b"not a database" * 100)


def break_the_checkpoint(project):
    project.write(".review-sandboxes", "a file")


def break_git(project):
    project.configure("hook.require_check = true\n")
    project.write(".git/index", "damaged")


@pytest.mark.parametrize(
    "damage", [break_the_config, break_the_ledger, break_the_checkpoint, break_git]
)
def test_its_own_error_is_shown_and_is_never_a_pass(project, damage):
    damage(project)
    assert not is_plainly_idle(HookInput(json.dumps({"cwd": str(project.root)}).encode()))
    replies = [stop(project) for _ in range(4)]
    assert [blocks(reply) for reply in replies] == [True, True, True, False]
    assert all("could not check this task" in reply["systemMessage"] for reply in replies)


def test_with_nowhere_to_count_it_blocks_once(project):
    project.sandbox("left").mkdir(parents=True)
    project.unconfigure()
    project.state.write_text("a file")
    assert blocks(stop(project))
    assert "not complete" in stop(project, stop_hook_active=True)["systemMessage"]


def test_a_mistake_in_its_command_line_is_shown_and_does_not_loop(project):
    done = as_process(project, "--no-such-flag")
    assert done.returncode == 1 and b"--no-such-flag" in done.stderr


def test_with_nothing_open_it_loads_neither_the_parser_nor_the_ledger(project):
    project.configure("[hook]\nrequire_check = false\n")
    done = as_process(project, "--agent", "codex", python=["-X", "importtime"])
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"hook_input" in done.stderr
    assert not re.search(rb"argparse|sqlite3|msgspec|tomllib|platformdirs", done.stderr)


@pytest.mark.parametrize(
    "data",
    [
        b"[hook]\nrequire_check = true",
        b"[Hook]\r\nRequire-Check = 'yes' # not require_check = false",
        "hook = {require_check = true}".encode("utf-16"),
        b'hook."\\u0072equire_check" = true',
    ],
)
def test_the_lean_path_never_misses_a_setting(project, data):
    project.write(".xreview.toml", data)
    assert project.context().settings.hook.require_check
    assert not is_plainly_idle(HookInput(json.dumps({"cwd": str(project.root)}).encode()))


@pytest.mark.parametrize("env", [{}, {"XDG_CONFIG_HOME": "/xdg"}, {"XREVIEW_HOME": "~/moved"}])
def test_the_lean_path_looks_where_the_settings_are(env):
    with mock.patch.dict(os.environ, {"XREVIEW_HOME": ""} | env):
        assert str(user_config_path()) in user_config_candidates()


def test_a_finished_turn_is_handed_over_once_and_only_when_asked(project):
    records = [
        {"type": "user", "message": {"content": "An earlier request."}},
        {"type": "user", "message": {"content": [{"type": "text", "text": "Add mean()."}]}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "content": "ok"}]}},
        {"type": "user", "isMeta": True, "message": {"content": "Stop hook feedback: no"}},
    ]
    transcript = project.base / "transcript.jsonl"
    transcript.write_text("\n".join(map(json.dumps, records)) + '\n{"type": "us')
    turn = {"transcript_path": str(transcript), "last_assistant_message": "Added."}
    with mock.patch("xreview_tui.integrations.hooks.turn_reviews.review_turn") as review_turn:
        assert stop(project, **turn) == {} and not review_turn.called
        project.configure("hook.turn_reviews = true\n")
        assert [stop(project, "--agent", "codex", **turn) for _ in range(2)] == [{}, {}]
        ((ctx, *given),) = [call.args for call in review_turn.call_args_list]
        assert (ctx.caller.families, given) == (["openai"], ["Add mean().", "Added.", "mine"])

        review_turn.side_effect = OSError("no room")
        for fields in (turn | {"turn_id": "2"}, {}):
            reply = stop(project, **fields)
            assert not blocks(reply) and "not sent for review" in reply["systemMessage"]
