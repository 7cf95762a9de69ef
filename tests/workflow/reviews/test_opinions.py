"""Second opinions, and a panel's groups."""

import pytest

from tests.rig.project import Reviewer
from tests.rig.scripts import FAILS, about, finding, says


def test_a_challenge_hears_the_trigger_and_settles_nothing(project):
    project.codex.plays(says("FAIL", finding(), finding("Slow", "WARN"), message="My case."), FAILS)
    project.start("g", "--mode", "gate", code=1)
    refutes = about("F-01", "withdrawn", explanation="Every caller checks.")
    project.claude.plays(says("PASS", refutes, finding("An aside", "INFO")))

    shown = project.run("challenge", "g")

    assert "(claude, of the author's family), refuted: Every caller checks." in shown.out
    assert shown.code == 0 and "An aside" in shown.out
    prompt = project.claude.prompt
    assert "id F-01 mean([]) divides by zero" in prompt and "+def mean" in prompt
    assert "An empty list" in prompt and "My case." not in prompt
    assert "Attack it" not in prompt and "verdict" not in prompt and "StructuredOutput" in prompt
    view = project.json("show", "g")
    assert (view["verdict"], view["reviewer"], view["labels"]) == ("FAIL", "codex", [])
    found = [(f["stands"], f["mark"], f["opinions"][0]["outcome"]) for f in view["findings"]]
    assert found == [(True, None, "refuted"), (False, None, "undecided")]
    assert project.refused("challenge", "g", "F-09") == "unknown_finding"


@pytest.mark.slow
def test_a_third_family_is_asked_first_and_the_same_one_last(project):
    project.codex.plays(FAILS, says("FAIL", about("F-01", "stands")))
    project.start("r")
    gemini = Reviewer(project.rig, "gemini")
    project.json("challenge", "r", env={"GEMINI_API_KEY": "dummy"})
    assert len(gemini.calls) == 1 and not project.claude.calls
    gemini.uninstall()
    project.claude.uninstall()
    opinion = project.json("challenge", "r")["findings"][0]["opinions"][-1]
    assert (opinion["outcome"], opinion["same_family"]) == ("confirmed", True)
    assert not project.codex.calls[-1]["resumed"]
    project.json("recheck", "r")
    assert project.codex.calls[-1]["resumed"] == f"session-{project.codex.calls[0]['pid']}"


@pytest.mark.slow
def test_a_challenge_launches_no_cli_that_is_logged_out(project):
    project.codex.plays(FAILS)
    project.start("r")
    gemini = Reviewer(project.rig, "gemini")
    project.json("challenge", "r")
    assert project.refused("challenge", "r", "--reviewer", "gemini") == "not_logged_in"
    assert not gemini.calls and len(project.claude.calls) == 1


@pytest.mark.slow
def test_an_opinion_needs_no_verdict_title_or_place(project):
    def opinion(status):
        said = {"id": "F-01", "status": status, "severity": "BLOCK", "explanation": "See calc.py."}
        return [["answer", {"message": "I looked.", "findings": [said]}]]

    project.codex.plays(FAILS, opinion("stands"), opinion("withdrawn"))
    project.claude.plays(opinion("stands"))
    (raised,) = project.start("r")["findings"]
    assert project.json("challenge", "r")["findings"][0]["opinions"][0]["outcome"] == "confirmed"
    debate = ("debate", "r", "--issue", "F-01", "--position", "Callers check.")
    (upheld,) = project.json(*debate)["findings"]
    assert all(upheld[key] == raised[key] for key in ("title", "line", "explanation", "mark"))
    assert "Take no side" in project.codex.prompt and "verdict" not in project.codex.prompt
    assert project.json(*debate)["findings"][0]["mark"] == "withdrawn"


def test_a_group_keeps_every_account_and_can_be_split(project):
    project.write(
        "calc.py", project.root.joinpath("calc.py").read_text() + "\n" * 20 + "mean([])\n"
    )
    theirs = finding(
        "Empty list: division by zero", "WARN", line=24, quote="mean([])", suggestion="Guard it."
    )
    project.codex.plays(FAILS)
    project.claude.plays(says("PASS", theirs))
    panel = ("--reviewer", "codex", "--reviewer", "claude")
    (group,) = project.start("p", *panel, author="human")["findings"]
    assert (group["related"], group["suggestion"]) == (["calc.py:24"], "Guard it.")
    project.json("mark", "p", "F-01", "refuted", "--note", "No.")
    assert project.refused("split", "p", "F-01", "kimi") == "unknown_member"

    parts = project.json("split", "p", "F-01")

    assert [(f["id"], f["severity"], f["line"], f["mark"], f["suggestion"]) for f in parts] == [
        ("F-01", "BLOCK", 3, "refuted", None),
        ("F-02", "WARN", 24, None, "Guard it."),
    ]
    assert project.refused("split", "p", "F-01") == "not_grouped"
