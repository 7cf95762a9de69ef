"""The GitHub Actions workflow's own commands, each job in a clone with a ledger of its own."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.rig.paths import CHECKOUT
from tests.rig.scripts import PASSES, finding, says
from xreview_tui.config.home import bundled

pytestmark = pytest.mark.slow

WORKFLOW = (bundled("adapters") / "github-actions.yml").read_text()


def script(step):
    found = re.search(
        rf"- name: {step}\n(?: {{8}}.*\n)*? {{8}}run: \|?(.*\n(?: {{10}}.*\n)*)", WORKFLOW
    )
    return textwrap.dedent(found[1])


def test_the_required_job_is_green_only_after_a_pass(project):
    base = project.git("rev-parse", "HEAD")
    project.write(".xreview.toml", '[[check]]\ncommand = "true"\n')
    project.commit()
    (project.rig / "bin" / "xreview").symlink_to(Path(sys.executable).with_name("xreview"))
    temp = project.base / "runner"
    temp.mkdir()

    def run(job, step):
        clone = project.base / job
        if not clone.exists():
            project.git("clone", "-q", ".", str(clone))
            project.git("-C", str(clone), "checkout", "-q", "--detach")
        env = {"BASE": base, "TITLE": "--close $(false)", "BODY": "", "RUNNER_TEMP": str(temp)}
        env |= {"XREVIEW_HOME": f"{clone}-state", "GITHUB_STEP_SUMMARY": str(temp / "summary")}
        env["CI"] = "true"  # as GitHub sets it
        command = ["bash", "-ec", script(step)]
        return subprocess.run(command, cwd=clone, env=os.environ | env, capture_output=True)

    project.codex.plays(says("FAIL", finding()), PASSES)
    assert run("gate", "Run the gate").returncode == 1
    assert "--close $(false)" in project.codex.prompt
    assert run("gate", "Export the findings").returncode == 0
    assert "divides by zero" in (temp / "summary").read_text()
    assert json.loads((temp / "xreview/findings.sarif").read_text())["runs"][0]["results"]
    assert run("check", "Judge the verdict").returncode == 1

    assert run("second-gate", "Run the gate").returncode == 0
    assert run("check", "Judge the verdict").returncode == 0


def test_the_required_job_cannot_be_skipped_and_no_script_holds_an_expression():
    assert "  xreview:\n    needs: gate\n    if: always()\n" in WORKFLOW
    steps = re.findall(r"- name: (.*)", WORKFLOW)
    assert len(steps) == WORKFLOW.count(" run: ")
    assert not any("${{" in script(step) for step in steps)


def test_it_installs_the_codex_that_is_tested():
    clients = json.loads((CHECKOUT / "tests/rig/clients/package.json").read_text())
    assert f"@openai/codex@{clients['dependencies']['@openai/codex']}\n" in WORKFLOW
