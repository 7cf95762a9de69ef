"""A proof and a fix through the real CLIs, each of which must accept the answer's schema."""

import sys

import pytest

from tests.rig.proofs import PROPER, fixes, install, proves
from tests.rig.real import RealCli
from tests.rig.real_reviews import only, review
from tests.rig.scripts import answer, finding

pytestmark = pytest.mark.clients


def said(script):
    return {"verdict": script[0][1]}


@only("claude", "codex")
def test_one_family_proves_and_the_other_fixes(project, cli):
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    cli.plays({"verdict": answer("FAIL", finding())}, said(proves("assert 0\n")), said(proves()))
    review(project, cli)
    proof = project.json("prove", "r")[0]["proof"]
    assert (proof["outcome"], proof["tries"]) == ("proved", 2)
    assert "fails both ways" in cli.requests[-1].text

    with RealCli(project, "codex" if cli.name == "claude" else "claude") as author:
        author.plays(author.reads("calc.py"), said(fixes()))
        fix = project.json("fix", "r", "--agent", author.name)[0]["fix"]
    assert (fix["outcome"], fix["by"]) == ("verified", author.name)
    project.json("apply", "r", "F-01")
    assert PROPER in (project.root / "calc.py").read_text()
    assert len(project.json("status", "r")["authors"]) == 2
