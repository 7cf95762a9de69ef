"""The program as a shell meets it."""

import signal
import subprocess
import sys

import pytest

from tests.rig.scripts import PASSES


def test_a_mistyped_command_or_flag_suggests_the_right_one(project):
    assert "`xreview checkpoint`" in project.run("chekpoint").err
    assert "--reviewer?" in project.run("start", "--reviwer", "codex").err
    assert "xreview finish --author" in project.run("--help").out


def test_common_flags_work_before_the_command_too(project):
    result = project.run("-C", project.root, "--json", "checkpoint", cwd=project.home)
    assert result.json == {"checkpoint": 0, "sandboxes": []}
    assert project.refused("list", "-C", "nowhere") == "no_such_folder"


def test_bash_completes_commands_and_flags(project):
    script = project.run("completion", "bash").out
    ask = 'COMP_WORDS=({}); COMP_CWORD={}; _shtab_xreview; echo "${{COMPREPLY[@]}}"'
    lines = [script, ask.format("xreview rech", 1), ask.format("xreview close --orph", 2)]
    done = subprocess.run(["bash"], input="\n".join(lines), capture_output=True, text=True)
    assert done.stdout.split() == ["recheck", "--orphans"]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_shells_get_every_command(project, shell):
    script = project.run("completion", shell).out
    assert "recheck" in script and "keep-sandbox" in script


@pytest.mark.parametrize(
    "command", [["status", "r"], ["checkpoint"], ["status", "--line"], ["hook", "stop"]]
)
@pytest.mark.slow
def test_quick_commands_import_no_slow_library(project, command):
    project.start("r")
    argv = [sys.executable, "-X", "importtime", "-m", "xreview_tui", *command]
    done = subprocess.run(argv, cwd=project.root, input="{}", capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout and "xreview_tui.cli.entry" in imported
    assert not imported & {"textual", "rich", "watchfiles", "psutil", "pathspec"}


def test_start_prints_the_id_at_once_and_ctrl_c_cancels(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    with project.spawn("start", "--author", "claude", "--review-id", "r") as process:
        assert process.stdout.readline() == "review_id: r\n"
        latch.reached()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert project.json("status", "r")["attempts"][0]["outcome"] == "cancelled"


def test_doctor_says_what_is_ready_and_how_to_fix_the_rest(project):
    project.claude.log_out()
    rows = {row["name"]: row for row in project.json("doctor")["reviewers"]}
    assert (rows["codex"]["ready"], rows["codex"]["version"]) == (True, "codex-cli 0.177.3")
    assert (rows["claude"]["ready"], rows["claude"]["fix"]) == (False, "claude auth login")
    assert "npm install" in rows["kimi"]["fix"]
    project.codex.uninstall()
    assert project.run("doctor").code == 1


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("config get gate.required false --project", "config set gate.required false --project"),
        ("config list gate.required false", "config set gate.required false"),
        ("task list 7", "task report"),
        ("task list --branch main", "task report"),
        ("status r --line", "Leave out --line"),
    ],
)
def test_an_argument_that_would_have_no_effect_is_refused(project, line, hint):
    error = project.json(*line.split(), code=2)["error"]
    assert error["code"] == "bad_arguments" and hint in error["hint"]
