"""The commands of the README and of getting started, typed into a shell at a terminal."""

import re
import sys
from pathlib import Path

import pytest

from tests.reference import DOCS
from tests.rig.proofs import fixes, install, proves
from tests.rig.real import RealCli
from tests.rig.scripts import about, finding, says
from tests.ui.terminal import Terminal

TUTORIAL = (DOCS / "getting-started.md").read_text()
PROOF = proves(command="python3 -S -m tests.test_empty")[0][1]
PROVED = says("FAIL", finding(proof={part: PROOF[part] for part in ("command", "test", "fix")}))
FIXED = says("PASS", about("F-01", "fixed"))


def typed(project, page, folder):
    """Each of the page's `sh` blocks, less `make`. It takes `init`'s default, and says yes."""
    install(project, "bwrap", "make")
    project.configure("run = true\n")
    for name in ("python3", "xreview"):
        (project.rig / "bin" / name).symlink_to(Path(sys.executable).with_name(name))
    script = "".join(re.findall(r"(?s)```sh\n(?!make )(.*?)```", page))
    script = re.sub(r"(?m)^xreview finish --author claude[^#\n]*", r"! \g<0>", script)  # A FAIL.
    with Terminal(["sh", "-e", "-c", script], folder) as terminal:
        terminal.presses("\ny\ny\n")
        assert terminal.ends() == 0, terminal.output.decode()
    return terminal.output.decode().replace("\r\n", "\n")


def holds_what_the_tutorial_says(project, printed):
    (sample,) = re.findall(r"(?s)```text\n(.*?)```", TUTORIAL)
    assert sample in printed and "codex: proved" in printed
    report = (project.base / "calc/final-report.md").read_text()
    assert "resolved" in report and "if not values" in (project.base / "calc/calc.py").read_text()


@pytest.mark.slow
def test_getting_started(project):
    project.codex.plays(PROVED, FIXED)
    project.claude.plays(fixes())
    holds_what_the_tutorial_says(project, typed(project, TUTORIAL, project.base))
    assert len(project.codex.calls) + len(project.claude.calls) == 3


@pytest.mark.clients
def test_getting_started_with_the_real_clis(project):
    def answers(*scripts):
        return [{"verdict": script[-1][1]} for script in scripts]

    with RealCli(project, "codex") as codex, RealCli(project, "claude") as claude:
        codex.plays(*answers(PROVED, FIXED))
        claude.plays(*answers(fixes()))
        holds_what_the_tutorial_says(project, typed(project, TUTORIAL, project.base))


@pytest.mark.slow
def test_the_readme(project):
    project.codex.plays(PROVED, FIXED)
    project.claude.plays(fixes())
    typed(project, (DOCS.parent / "README.md").read_text(), project.root)
    assert project.json("check")["completed"]
