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


def objects_in(schema):
    """Yield each object that a JSON Schema describes."""
    if isinstance(schema, dict):
        if schema.get("type") == "object":
            yield schema
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from objects_in(part)


@only("claude", "codex")
def test_a_finding_arrives_proved_in_one_model_run(project, cli):
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    project.configure("run = true\n")
    proof = {name: proves()[0][1][name] for name in ("command", "test", "fix")}
    cli.plays({"verdict": answer("FAIL", finding(proof=proof), finding("Other", proof=None))})
    view = review(project, cli)
    proved, other = (found["proof"] for found in view["findings"])
    assert (proved["outcome"], other, len(view["attempts"])) == ("proved", None, 1)
    if cli.name == "codex":
        sent = cli.requests[-1].body["text"]["format"]
        objects = list(objects_in(sent["schema"]))
        assert sent["strict"] and any("proof" in one["properties"] for one in objects)
        for one in objects:  # OpenAI's servers refuse anything else.
            assert one["additionalProperties"] is False
            assert sorted(one["required"]) == sorted(one["properties"])
