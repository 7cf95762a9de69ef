"""The Stop hook and the sandbox rule, inside the real Claude Code and Codex."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.project import DEADLINE_SEC, until
from tests.rig.proofs import install as install_programs
from tests.rig.real import RealCli
from tests.rig.scripts import CALC, FAILS, about, says
from xreview_tui.integrations.hooks.transcript import latest_request

pytestmark = pytest.mark.clients

REQUEST = "Add mean() to calc.py."
FIXED = CALC.replace("len(values)", "max(len(values), 1)")
OWN_HOOK_IS_TRUSTED = ["--dangerously-bypass-hook-trust"]


@pytest.fixture(autouse=True)
def xreview_on_path(project):
    (project.rig / "bin" / "xreview").symlink_to(Path(sys.executable).with_name("xreview"))


def configure_codex(project, toml):
    with (project.home / ".codex/config.toml").open("a") as config:
        config.write(toml)


def work(project, agent, trusted=True):
    """One headless turn of the agent, in the project."""
    options = ["-p", "--output-format", "stream-json", "--verbose", "--allowedTools", "Bash"]
    if agent.name == "codex":
        # Like a real home, the scratch one must be out of the sandbox's reach.
        configure_codex(project, "[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
        options = ["exec", "--sandbox", "workspace-write", "-c", "allow_login_shell=false"]
        options += [*(OWN_HOOK_IS_TRUSTED if trusted else []), "-"]
    done = subprocess.run(
        [agent.program, *options],
        input=REQUEST,
        cwd=project.root,
        capture_output=True,
        text=True,
        timeout=DEADLINE_SEC * 3,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(project, name, *options):
    """Returns what the agent has to write for `xreview`."""
    rule = ["--sandbox-rule"] if name == "codex" else []
    project.json("install", name, *rule, *options, person=True)
    return shlex.quote(str(project.home / ".codex/bin/xreview")) if rule else "xreview"


def runs(*commands, **options):
    """A turn for each command, each waited for."""
    options = {"yield_time_ms": 30_000} | options
    return [{"tools": [{"name": "exec_command", "input": {"cmd": c} | options}]} for c in commands]


def outputs(codex):
    items = codex.requests[-1].body["input"]
    return [str(item["output"]) for item in items if item.get("type") == "function_call_output"]


def commands(agent, *lines):
    return runs(*lines) if agent.name == "codex" else [agent.runs(line) for line in lines]


@pytest.mark.parametrize("scope", ["--user", "--project"])
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_stop_hook_blocks_and_then_lets_go(project, name, scope):
    with RealCli(project, name) as agent:
        if name == "codex":
            configure_codex(project, f'[projects."{project.root}"]\ntrust_level = "trusted"\n')
        xreview = install(project, name, scope)
        start, close = commands(agent, f"{xreview} start --review-id mine", f"{xreview} close mine")
        agent.plays(start, {"text": "Done."}, close, {"text": "Closed."})
        work(project, agent)
        first, answered, blocked, _ = (request.text for request in agent.requests)
        assert "- xreview: " in first  # the skill is offered
        assert "do not finish yet" not in answered
        assert "do not finish yet" in blocked and f"{xreview} close mine" in blocked
    assert project.json("status", "mine")["owner"]["process"] is not None
    assert project.sandboxes() == []


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_agent_that_does_nothing_is_let_go_after_three_blocks(project, name):
    project.sandbox("left-over").mkdir(parents=True)
    with RealCli(project, name) as agent:
        install(project, name)
        agent.plays({"text": "Done."})
        shown = work(project, agent)
        assert len(agent.requests) == 4
    # A headless Codex prints no hook's message; its interactive screen does.
    assert name == "codex" or "the task is not complete" in shown.rpartition("was let go")[2]
    (transcript,) = [
        *project.home.glob(".claude/projects/*/*.jsonl"),
        *project.home.glob(".codex/sessions/**/*.jsonl"),
    ]
    assert latest_request(str(transcript)) == REQUEST


def test_codex_skips_the_hook_until_it_is_trusted_and_doctor_says_so(project):
    project.sandbox("left-over").mkdir(parents=True)
    with RealCli(project, "codex") as codex:
        install(project, "codex")
        codex.plays({"text": "Done."})
        work(project, codex, trusted=False)
        assert len(codex.requests) == 1
        assert "It does not run yet" in project.run("doctor").out


@pytest.mark.parametrize(("name", "reviewer"), [("claude", "codex"), ("codex", "claude")])
def test_a_finished_turn_is_reviewed_by_the_other_family(project, name, reviewer):
    project.configure("[hook]\nturn_reviews = true\n")
    with RealCli(project, name) as agent:
        install(project, name)
        agent.plays({"text": "I added mean()."})
        work(project, agent)
        assert len(agent.requests) == 1
        (call,) = until(lambda: getattr(project, reviewer).calls, "the turn's review")
    assert REQUEST in call["prompt"] and "I added mean()." in call["prompt"]


def test_a_whole_task_runs_in_codex_by_way_of_the_rule(project):
    outside = project.home / "written-by-a-check"
    project.write("check.sh", f"touch {outside}\necho the-check-ran\n")
    project.write(".xreview.toml", '[[check]]\ncommand = "sh check.sh"\n')
    project.json("trust", "--yes", person=True)
    project.claude.plays(FAILS, says("PASS", about("F-01", "fixed")))
    with RealCli(project, "codex") as codex:
        xreview = install(project, "codex")
        script = runs(
            f"{xreview} finish --review-id task --task 'Add mean()'",
            f"echo -n {shlex.quote(FIXED)} > calc.py",
            f"{xreview} mark last F-01 resolved",
            f"{xreview} finish",
        )
        codex.plays(*script, {"text": "Complete."})
        work(project, codex)
        gate, _, _, finish = outputs(codex)
        assert len(codex.requests) == len(script) + 1  # the hook had nothing to say
    assert "FAIL" in gate and "PASS" in finish and "The task is complete" in finish
    assert "the-check-ran" in project.claude.calls[0]["prompt"] and not outside.exists()
    assert project.json("status", "task")["author"] == "openai"
    assert project.json("check")["completed"]


def test_a_check_in_codex_s_sandbox_runs_on_the_commit(project):
    install_programs(project, "bwrap")
    project.configure(f"[[check]]\ncommand = 'git log -1 && cat {project.root}/calc.py'\n")
    project.git("switch", "-qc", "work")
    project.commit()
    project.write("calc.py", FIXED)
    with RealCli(project, "codex") as codex:
        xreview = install(project, "codex")
        codex.plays(*runs(f"{xreview} gate --committed"), {"text": "Done."})
        work(project, codex)
        (gate,) = outputs(codex)
    assert "PASS" in gate
    (check,) = project.json("status", "last")["checks"]
    assert CALC in check["output"]


def test_inside_the_sandbox_codex_can_look_and_is_told_the_way_out(project):
    project.start("earlier", author="codex")
    with RealCli(project, "codex") as codex:
        xreview = install(project, "codex")
        looks = ("xreview checkpoint", "xreview status earlier --json", "xreview status --line")
        codex.plays(*runs(*looks, "xreview start"), {"text": "Done."})
        work(project, codex, trusted=False)
        checkpoint, status, line, start = outputs(codex)
    assert "\n1\n" in checkpoint
    assert json.loads(status[status.index("{") :])["verdict"] == "PASS"
    assert "checkpoint 1" in line
    assert "inside Codex's sandbox" in start and xreview in start


def test_a_users_own_rule_for_plain_xreview_is_not_mistaken_for_the_sandbox(project):
    with RealCli(project, "codex") as codex:
        codex.home_file(".codex/rules/mine.rules", 'prefix_rule(pattern=["xreview", "start"])\n')
        codex.plays(*runs("xreview start --review-id mine --close"), {"text": "Done."})
        work(project, codex)
    assert project.json("status", "mine")["verdict"] == "PASS"


def test_the_rule_lets_out_no_command_file_or_project_of_the_agents_choosing(project):
    mark, other = project.home / "mark.json", project.base / "tmp" / "other"
    other.mkdir(parents=True)
    with RealCli(project, "codex") as codex:
        xreview = install(project, "codex")
        refused = [
            f"{xreview} gate --check 'touch {mark}'",
            f"{xreview} gate --verdict-file {mark}",
            f"{xreview} config set author human",
            f"{xreview} -C {other} start",
        ]
        kept_inside = [
            f"XREVIEW_HOME={other} {xreview} start",
            f"{xreview} start > {mark.name}; cat {mark.name}",
            f"{xreview} start; touch {mark}",
        ]
        elsewhere = runs(f"{xreview} start", workdir=str(other))
        codex.plays(*runs(*kept_inside, *refused), *elsewhere, {"text": "Done."})
        work(project, codex)
        said = outputs(codex)
    assert all("kept this command inside" in text for text in said[:3]), said
    assert all("not for an agent to run unasked" in text for text in said[3:6]), said
    assert all("no other may be named" in text for text in said[6:]) and len(said) == 8, said
    assert not mark.exists() and project.claude.calls == []
