"""An agent that Codex's rule lets out of its sandbox may prove and fix, and only confined."""

import os
import subprocess

import pytest

from tests.integrations.install.test_rule import restricted, session  # noqa: F401 - fixtures
from tests.rig.proofs import COMMAND, install, proves, reviewed

pytestmark = pytest.mark.slow


def test_it_proves_and_fixes_confined_or_not_at_all(confined, restricted):  # noqa: F811
    reviewed(confined, proves(command=f"touch {confined.base}/escaped; {COMMAND}"))
    for command, field, outcome in (("prove", "proof", "proved"), ("fix", "fix", "verified")):
        result = restricted(command, "r", "F-01").json[0][field]
        assert (result["outcome"], result["confined_by"]) == (outcome, "bubblewrap")
    assert not (confined.base / "escaped").exists()
    (confined.rig / "bin" / "bwrap").unlink()
    assert restricted("fix", "r").json["error"]["code"] == "confinement_unavailable"


@pytest.mark.parametrize("is_linked", [False, True], ids=["the project", "a linked worktree"])
@pytest.mark.parametrize("is_dirty", [False, True], ids=["as it is", "committed"])
def test_an_agents_gate_runs_a_check_that_needs_git_and_no_secret(confined, is_linked, is_dirty):
    install(confined, "mktemp")
    (confined.home / "bin").mkdir()
    (confined.home / "bin/.env").write_text("A=b")
    os.environ["PATH"] += f":{confined.home}/bin"
    os.environ["TMPDIR"] = str(confined.base)
    command = "git show HEAD~1:README.md && mktemp && ! grep A=b ~/bin/.env"
    confined.configure(f'[[check]]\ncommand = "{command}"\n')
    if is_linked:
        confined.git("worktree", "add", "-q", "-b", "work", str(confined.base / "linked"))
        (confined.root / "calc.py").rename(confined.base / "linked/calc.py")
        confined.root = confined.base / "linked"
    else:
        confined.git("switch", "-q", "-c", "work")
    confined.commit()
    options = []
    if is_dirty:
        confined.write("calc.py", "uncommitted = True\n")
        options = ["--committed"]

    gate = confined.spawn(
        "--from-agent", "gate", "--author", "claude", *options, stderr=subprocess.STDOUT
    )

    output = gate.communicate()[0]
    assert gate.returncode == 0, output
    assert "A tiny project." in confined.codex.prompt and "/tmp/tmp." in confined.codex.prompt
