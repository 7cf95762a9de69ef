"""The commands in the skill, run as an agent would type them."""

import re
import shlex

import pytest

from tests.rig.scripts import PASSES, about, finding, says
from xreview_tui.cli.dispatch import parser_for
from xreview_tui.config.home import bundled

pytestmark = pytest.mark.slow

SKILL = (bundled("adapters") / "SKILL.md").read_text()
AGENT = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "session"}


def test_the_skills_lifecycle_completes_a_task(project):
    fails, stands = says("FAIL", finding()), says("FAIL", about("F-01", "stands"))
    project.codex.plays(fails, stands, says("PASS", about("F-01", "fixed")), PASSES)
    finish, *advice, closing = re.findall(r"```sh\n(.*?)```", SKILL, re.DOTALL)
    for block in (*advice, finish, closing):
        for line in block.splitlines():
            if " mark " in line:
                project.write("calc.py", "def mean(values): ...\n")
            result = project.run(*shlex.split(line)[1:], env=AGENT)
            assert result.code == 0, line + result.out + result.err
    assert result.out == "0\n" and project.json("check")["completed"]


def test_the_commands_in_its_prose_are_understood(project):
    project.write("PLAN.md", "Add mean().\n")
    commands = [shlex.split(line) for line in re.findall(r"`xreview ([^`]+)`", SKILL)]
    assert len(commands) > 5
    for name, *words in commands:
        parser_for(name).parse_args(words or (["claude"] if name == "install" else []))
        if name == "start":
            assert project.json(name, *words, "--dry-run", env=AGENT)["reviewer"] == "codex"
