"""The consent to Codex's rule, and what the restricted entry lets through."""

import contextvars
import json
import os
import subprocess
import sys
from unittest import mock

import pytest

from xreview_tui.cli.restricted import run_restricted

RULE, LAUNCHER = ".codex/rules/xreview.rules", ".codex/bin/xreview"


@pytest.fixture
def session(project):
    """Codex's record of a session in the project. Returns what Codex sets for its commands."""
    record = project.home / ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-abc.jsonl"
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps({"payload": {"cwd": str(project.root)}}) + "\n")
    (project.base / "tmp").mkdir()
    with mock.patch("tempfile.tempdir", str(project.base / "tmp")):
        yield {"CODEX_THREAD_ID": "abc", "CODEX_SANDBOX_NETWORK_DISABLED": "1"}


@pytest.fixture
def restricted(project, session):
    def run(*args, **options):
        with mock.patch("tests.rig.project.run", run_restricted):
            options = {"env": session} | options
            return contextvars.copy_context().run(project.run, *args, "--json", **options)

    return run


@pytest.mark.parametrize(
    ("options", "caller", "is_added"),
    [
        ((), {"person": True, "stdin": "y\n"}, True),
        ((), {"person": True, "stdin": "\n"}, False),
        ((), {"stdin": "y\n"}, False),
        (("--no-sandbox-rule",), {"person": True, "stdin": "y\n"}, False),
        (("--sandbox-rule",), {"person": True}, True),
    ],
)
def test_the_rule_needs_a_persons_consent(project, options, caller, is_added):
    assert project.run("install", "codex", *options, **caller).code == 0
    assert (project.home / RULE).exists() == is_added
    skill = (project.home / ".codex/skills/xreview/SKILL.md").read_text()
    assert (str(project.home / LAUNCHER) in skill) == is_added
    project.json("uninstall", "codex")
    assert not (project.home / RULE).exists() and not (project.home / LAUNCHER).exists()


def test_an_agent_cannot_grant_itself_the_rule(project):
    assert project.refused("install", "codex", "--sandbox-rule") == "person_required"


def test_no_rule_for_an_xreview_that_the_agent_could_rewrite(project):
    with mock.patch.object(sys, "prefix", str(project.root / ".venv")):
        assert project.refused("install", "codex", "--sandbox-rule", person=True) == "rule_unsafe"


@pytest.mark.parametrize(
    "line",
    [
        "",
        "gate --check true",
        "gate --check=true",
        "recheck last --trust-checks",
        "gate --verdict-file v.json",
        "start --copy-mode hardlink",
        "start --model=-x",
        'start --effort high",notify=["x',
        "start --evidence ../home",
        "start --task-file link",
        "start --plan ~",
        "start -C ../home",
        "-C nested start",
        "doctor --probe",
        "config set author human",
        "install git",
        "export --format json",
        "hook stop",
        "approve last",
        "skill codex status last",
        "archive empty",
        "apply last F-01",
        "refine",
        "prove last --unconfined",
        "fix last --unconfined",
        "fix last --agent claude",
    ],
)
@pytest.mark.slow
def test_what_may_not_leave_the_sandbox(project, restricted, line):
    (project.root / "link").symlink_to(project.home / "notes.txt")
    project.write("nested/.git/HEAD", "ref: refs/heads/main\n")
    assert restricted(*line.split()).json["error"]["code"] == "not_from_sandbox"


def test_without_codexs_record_the_project_is_unknown(restricted):
    for thread in ("other", "*", ""):
        refusal = restricted("list", env={"CODEX_THREAD_ID": thread}).json["error"]
        assert "no readable record" in refusal["message"]


def test_a_check_needs_a_sandbox_to_run_in(project, restricted):
    project.configure('[[check]]\ncommand = "touch ../ran"\n')
    project.codex.uninstall()
    assert restricted("gate").json["error"]["code"] == "check_failed"
    assert not (project.base / "ran").exists()


@pytest.mark.slow
def test_the_launcher_runs_nothing_that_the_project_supplies(project, session):
    project.json("install", "codex", "--sandbox-rule", person=True)
    mark = project.base / "ran"
    project.write("sitecustomize.py", f"open({str(mark)!r}, 'w')\n")
    for name in ("git", "claude"):
        project.write(f"bin/{name}", f"#!/bin/sh\ntouch {mark}\n").chmod(0o755)
    activated = {
        "PATH": f"{project.root}/bin:bin:{os.environ['PATH']}",
        "PYTHONPATH": str(project.root),
    }
    done = subprocess.run(
        [project.home / LAUNCHER, "start", "--task-file", "README.md", "--close", "--json"],
        cwd=project.root,
        env=os.environ | session | activated,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    assert json.loads(done.stdout)["verdict"] == "PASS"
    assert not mark.exists()
