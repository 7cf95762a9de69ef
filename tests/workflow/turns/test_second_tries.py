"""Asking again loses no objection: not after a crash, a blank line or an agent's dismissal."""

import pytest

from tests.rig.scripts import CALC, FAILS, PASSES, about, finding, says
from xreview_tui.workflow.prepare import snapshots

FIXED = says("PASS", about("F-01", "fixed"))
CRASHES = [*FAILS, ["exit", 1]]
TOLD = "[BLOCK] mean([]) divides by zero\n  at calc.py:3"


def gate(project, name, *args, code=0):
    return project.json("gate", "--author", "claude", "--review-id", name, *args, code=code)


@pytest.mark.parametrize("again", ["gate", "gate --cold", "recheck g"])
def test_the_next_round_is_given_what_a_failed_attempt_raised(project, again):
    project.codex.plays(CRASHES, PASSES)
    assert gate(project, "g", "--close", code=3)["unconfirmed_findings"]
    project.json(*again.split(), "--author", "claude")
    assert TOLD in project.codex.prompt and "unconfirmed" in project.codex.prompt
    gate(project, "later")
    assert TOLD not in project.codex.prompt


@pytest.mark.slow
def test_neither_advice_nor_a_carried_pass_uses_up_an_unconfirmed_block(project):
    project.codex.plays(PASSES, CRASHES, PASSES)
    gate(project, "passed")
    gate(project, "crashed", code=3)
    project.start("advice")
    gate(project, "reused", "--reuse")
    assert len(project.codex.calls) == 4 and TOLD in project.codex.prompt
    assert TOLD in (project.workspace("reused") / ".xreview/unconfirmed.txt").read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("calc.py", CALC + "\n"),
        ("calc.py", CALC.replace("    ", "\t").replace(" / ", "/")),
        ("README.md", "A tiny project.\n\n"),
        (".env", "A=1\n\n"),
        (".env.local", "B=2\n"),
        ("notes.txt", " \n"),
        ("calc.py", "\ufeff" + CALC),
        ("calc.py", CALC.replace("\n", "\r\n")),
    ],
)
@pytest.mark.slow
def test_a_block_is_not_fixed_by_white_space(project, name, text):
    project.write(".env", "A=1\n")
    project.codex.plays(FAILS, FIXED)
    gate(project, "g", code=1)
    project.write(name, text)
    assert project.json("recheck", "g", code=1)["findings"][0]["stands"]
    project.write("calc.py", CALC.replace("len(values)", "max(1, len(values))"))
    assert project.json("recheck", "g")["findings"][0]["mark"] == "resolved"


@pytest.mark.slow
def test_nor_by_a_commit_a_blank_line_and_a_new_gate(project):
    project.codex.plays(FAILS, says("PASS", about("g/F-01", "fixed")))
    gate(project, "g", code=1)
    project.commit()
    project.write("calc.py", CALC + "\n")
    assert "a BLOCK stands" in gate(project, "new", code=1)["verdict_reason"]


@pytest.mark.slow
def test_in_a_change_that_is_too_large_to_keep_any_edit_counts(project, monkeypatch):
    monkeypatch.setattr(snapshots, "_MAX_KEPT_BYTES", 1)
    project.write("more.py", "for v in vs:\n    t += v\n    print(t)\n")
    project.codex.plays(FAILS, FIXED)
    gate(project, "g", code=1)
    project.json("recheck", "g", code=1)
    project.write("more.py", "for v in vs:\n    t += v\nprint(t)\n")
    project.json("recheck", "g")


@pytest.mark.parametrize(
    ("title", "name", "text"),
    [
        ("The package is not found", "shop/__init__.py", ""),
        ("It opens words.txt, which is missing", "words.txt", ""),
        ("It fails without a .env file", ".env", "A=1\n"),
        ("Windows reads it in another encoding", "calc.py", "\ufeff" + CALC),
        ("The script does not start", "run.sh", "#!/bin/sh\r\ntrue\r\n"),
        ("The script does not start", "run.sh", "\ufeff#!/bin/sh\ntrue\n"),
        ("The script does not start", "run.sh", "\n#!/bin/sh\ntrue\n"),
    ],
)
@pytest.mark.slow
def test_an_edit_that_the_finding_could_be_about_is_a_fix(project, title, name, text):
    if name == "run.sh":
        project.write(name, text)
        text = "#!/bin/sh\ntrue\n\n"
    project.codex.plays(says("FAIL", finding(title)), FIXED)
    gate(project, "g", code=1)
    project.write(name, text)
    assert project.json("recheck", "g")["verdict"] == "PASS"


@pytest.mark.slow
def test_nor_is_a_plans_block(project):
    plan = project.write("../plan.md", "Drop the table.\n")
    project.codex.plays(FAILS, FIXED)
    project.start("p", "--plan", plan)
    plan.write_text("Drop the table.\n\n")
    assert project.run("recheck", "p", "--json").json["findings"][0]["mark"] is None
    plan.write_text("Back up, then drop the table.\n")
    assert project.json("recheck", "p")["findings"][0]["mark"] == "resolved"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("for v in vs:\n    t += v\n    print(t)\n", "for v in vs:\n    t += v\nprint(t)\n"),
        ("run('rm -r build /cache')\n", "run('rm -r build/cache')\n"),
    ],
)
@pytest.mark.slow
def test_indentation_or_space_in_a_string_is_a_fix(project, old, new):
    project.write("more.py", old)
    project.codex.plays(FAILS, FIXED)
    gate(project, "g", code=1)
    project.write("more.py", new)
    assert project.json("recheck", "g")["verdict"] == "PASS"


@pytest.mark.parametrize(
    ("again", "said"),
    [
        ("recheck g --whole", about("F-01", "stands", severity="WARN")),
        ("gate --author claude", about("g/F-01", "stands", severity="WARN")),
        ("gate --author claude", finding(severity="WARN")),
        ("debate g --issue F-01 --position No", about("F-01", "stands", severity="WARN")),
    ],
)
@pytest.mark.slow
def test_a_warn_that_an_agent_refutes_and_the_reviewer_upholds_waits_for_the_person(
    project, again, said
):
    def inbox():
        return [f"{one['review_id']}/{one['id']}" for one in project.json("findings", "--open")]

    project.codex.plays(says("PASS", finding(severity="WARN")), says("PASS", said))
    gate(project, "g")
    project.json("mark", "g", "F-01", "refuted", "--note", "No caller does that.")
    assert inbox() == []
    project.json(*again.split())
    project.json("mark", "g", "F-01", "refuted", "--note", "Really.")
    assert inbox() == ["g/F-01"]
    assert project.refused("mark", "g", "F-01", "seen") == "person_required"

    project.json("close", "--all")
    project.json("complete")
    assert (
        "refuted, but the reviewer says that it stands" in project.json("task", "report")["report"]
    )
    assert inbox() == ["g/F-01"]
    project.json("mark", "g", "F-01", "seen", person=True)
    assert inbox() == []


def inbox(project):
    return [one["id"] for one in project.json("findings", "--open")]


@pytest.fixture
def disputed(project):
    """An agent has refuted a WARN, and the reviewer says that it stands."""
    stands = says("PASS", about("F-01", "stands", severity="WARN"))
    project.codex.plays(says("PASS", finding(severity="WARN")), stands, FIXED)
    gate(project, "g")
    project.json("mark", "g", "F-01", "refuted", "--note", "No caller does that.")
    project.json("recheck", "g", "--whole")
    return project


@pytest.mark.slow
def test_calling_it_resolved_does_not_end_the_dispute(disputed):
    disputed.json("mark", "g", "F-01", "resolved")
    disputed.json("close", "--all")
    disputed.json("complete")
    assert inbox(disputed) == ["F-01"]
    disputed.json("mark", "g", "F-01", "seen", person=True)
    assert inbox(disputed) == []


@pytest.mark.slow
def test_a_fix_that_the_reviewer_has_seen_ends_it(disputed):
    disputed.write("calc.py", CALC.replace("len(values)", "max(1, len(values))"))
    disputed.json("mark", "g", "F-01", "resolved")
    assert inbox(disputed) == ["F-01"]
    disputed.json("recheck", "g")
    assert inbox(disputed) == []


@pytest.mark.slow
def test_a_dispute_that_the_person_has_seen_does_not_come_back_with_its_fix(disputed):
    disputed.json("mark", "g", "F-01", "seen", person=True)
    disputed.json("mark", "g", "F-01", "resolved")
    assert inbox(disputed) == []
