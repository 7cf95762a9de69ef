"""A whole task inside each real agent, after `xreview install`: by its shell, and by MCP."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.project import DEADLINE_SEC, until
from tests.rig.real import MODELS
from tests.rig.real_reviews import only
from tests.rig.scripts import CALC, FAILS, PASSES, about, says

pytestmark = pytest.mark.clients

REQUEST = "Add mean() to calc.py."
FIX = f"echo -n {shlex.quote(CALC + '# Fixed.')} > calc.py"
HEADLESS = {
    "claude": "--allowedTools Bash,mcp__xreview -p",
    "codex": "exec --sandbox danger-full-access --dangerously-bypass-hook-trust"
    " -c allow_login_shell=false -c mcp_optional_startup_grace_ms=60000",
    "kimi": "-p",
    "gemini": "--skip-trust --yolo -p",
    "opencode": "run --title task",
    "copilot": "--allow-all-tools -p",
}


@pytest.fixture
def reviewer(project, cli):
    (project.rig / "bin" / "xreview").symlink_to(Path(sys.executable).with_name("xreview"))
    stand_in = project.claude if cli.name == "codex" else project.codex
    stand_in.plays(FAILS, says("PASS", about("F-01", "fixed")))
    return stand_in


def work(project, cli, request=REQUEST, options=None):
    done = subprocess.run(
        [cli.program, *(options or HEADLESS[cli.name]).split(), request],
        cwd=project.root,
        env=os.environ | {"PWD": str(project.root)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=DEADLINE_SEC * 3,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def runs(cli, command):
    turn = cli.runs(command)
    if cli.name == "codex":
        turn["tools"][0]["input"]["yield_time_ms"] = 30_000
    return turn


def test_it_is_held_after_a_fail_and_completes_the_task(project, cli, reviewer):
    project.json("install", cli.name)
    author = f"--author {MODELS[cli.name]}"
    gate = runs(cli, f"xreview gate {author} --review-id task --close")
    rest = runs(cli, f"{FIX}; xreview recheck last {author} --close; xreview complete")
    gives_up = [] if cli.name == "opencode" else [{"text": "Done."}]  # It has no stop hook.
    cli.plays(gate, *gives_up, rest, {"text": "Complete."})

    work(project, cli)

    first, last = cli.requests[0], cli.requests[-1]
    assert re.search("Get a review from another|xreview/SKILL.md", first.text)  # It has the skill.
    assert ("do not finish yet" in last.text) == bool(gives_up)
    assert len(cli.requests) == 3 + len(gives_up) and len(reviewer.calls) == 2
    assert project.json("check")["completed"]


@only("claude", "codex", "kimi", "gemini", "copilot")
def test_a_question_in_a_dirty_tree_is_just_answered(project, cli):
    project.configure("hook.require_check = true\n")
    project.json("install", cli.name, "--no-mcp")
    cli.plays({"text": "It averages."})

    work(project, cli, "What does calc.py do?")

    assert len(cli.requests) == 1


@only("gemini")
def test_gemini_pushes_past_the_guard_and_init_and_doctor_say_so(project, cli):
    remote = project.base / "remote.git"
    project.git("init", "-q", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.git("push", "-qu", "origin", "HEAD")
    told = [project.run("init", "--yes").out, project.run("doctor").out]
    project.commit()
    with pytest.raises(AssertionError, match="is not ready"):
        project.git("push")
    cli.plays(runs(cli, "git push"), {"text": "Pushed."})

    work(project, cli)

    assert project.git("rev-parse", "@{upstream}") == project.git("rev-parse", "HEAD")
    assert all("its own pushes and commits are not guarded" in text for text in told)


def calls(cli, tool, **arguments):
    if cli.name == "codex":
        return {"tools": [{"name": tool, "namespace": "mcp__xreview", "input": arguments}]}
    names = {"gemini": "mcp_xreview_", "opencode": "xreview_", "copilot": "xreview-"}
    return {"tools": [{"name": names.get(cli.name, "mcp__xreview__") + tool, "input": arguments}]}


def test_a_whole_task_by_mcp(project, cli, reviewer):
    project.json("install", cli.name, *["--sandbox-rule"] * (cli.name == "codex"), person=True)
    author = {"author": MODELS[cli.name]} if cli.name in ("opencode", "copilot") else {}
    own = {"wait_for_previous": True} if cli.name == "gemini" else {}  # It adds that to each tool.
    cli.plays(
        calls(cli, "finish", task=REQUEST, **author, **own),
        calls(cli, "wait"),
        runs(cli, FIX),
        calls(cli, "finish"),
        calls(cli, "wait"),
        calls(cli, "finish"),
        {"text": "Complete."},
    )

    work(project, cli)

    assert "divides by zero" in cli.requests[-1].text
    (review,) = project.json("list")
    assert review["owner"]["agent"] == cli.name and project.json("check")["completed"]


@only("claude")
def test_the_tools_follow_claude_into_a_worktree(project, cli, reviewer):
    project.json("install", "claude")
    reviewer.plays(PASSES)
    enters = {"tools": [{"name": "EnterWorktree", "input": {"name": "side"}}]}
    edits = runs(cli, "echo 'side = 1' > calc.py")
    finishes = (calls(cli, "finish", task=REQUEST), calls(cli, "wait"), calls(cli, "finish"))
    cli.plays(calls(cli, "check"), enters, edits, *finishes, {"text": "Done."})

    work(project, cli, options="--allowedTools Bash,EnterWorktree,mcp__xreview -p")

    assert "+side = 1" in reviewer.prompt and project.json("list") == []
    assert project.json("check", cwd=project.root / ".claude/worktrees/side")["completed"]


@only("claude")
def test_interrupting_claude_stops_the_review_that_it_is_starting(project, cli, reviewer):
    project.json("install", "claude")
    latch = project.latch()
    reviewer.plays([latch.step, *FAILS])
    cli.plays(calls(cli, "start", task=REQUEST), {"text": "Done."})
    streams = "--input-format stream-json --output-format stream-json --verbose"
    argv = [cli.program, *HEADLESS["claude"].split(), *streams.split()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(argv, cwd=project.root, text=True, **pipes) as claude:

        def send(**message):
            print(json.dumps(message), file=claude.stdin, flush=True)

        send(type="user", message={"role": "user", "content": REQUEST})
        latch.reached()
        send(type="control_request", request_id="1", request={"subtype": "interrupt"})
        assert until(lambda: project.json("status", "last")["failure"])["code"] == "cancelled"


@only("claude")
def test_claudes_rule_spares_the_prompt_for_the_restricted_entry_alone(project, cli, reviewer):
    project.json("install", "claude", "--permission-rule", person=True)
    settings = json.loads((project.home / ".claude/settings.json").read_text())
    entry = settings["permissions"]["allow"][0].removeprefix("Bash(").removesuffix(":*)")
    commands = (f"{entry} start --close", f"{entry} gate --check 'touch ran'", "xreview start")
    cli.plays(*map(cli.runs, commands), calls(cli, "check"), {"text": "Done."})

    work(project, cli, options="--permission-mode default -p")

    said = cli.requests[-1].text
    assert len(reviewer.calls) == 1 and not (project.root / "ran").exists()
    assert "not for an agent to run unasked" in said and "No gate review has judged" in said


@only("codex")
def test_with_network_access_on_codex_is_told_of_its_sandbox(project, cli, reviewer):
    cli.plays(runs(cli, "xreview start"), {"text": "Done."})
    wide = "-c sandbox_workspace_write={network_access=true,exclude_slash_tmp=true}"

    work(project, cli, options=f"exec --sandbox workspace-write {wide} -c allow_login_shell=false")

    assert "inside Codex's sandbox, which cannot write to" in cli.requests[-1].text
