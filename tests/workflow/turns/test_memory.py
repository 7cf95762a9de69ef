"""What a project remembers of settled findings."""

import pytest
from msgspec.structs import replace

from tests.rig.scripts import CALC, about, answer, finding
from xreview_tui.core import marks
from xreview_tui.core.coverage import Coverage
from xreview_tui.core.proofs import Proof

REWORDED = finding(
    "Division by zero in mean", explanation="An empty list has a length of zero, and it divides."
)
PADDING = "".join(f"PAD_{number} = {number}\n" for number in range(9))


@pytest.fixture
def settle(project, instant):
    """A first task, which completes with its finding marked. Then the next one's change."""

    def settle(*mark, person=True, severity="BLOCK"):
        project.write("calc.py", CALC + PADDING)
        instant.says = answer("PASS", finding(severity=severity))
        project.start("old")
        project.json("mark", "old", "F-01", *mark, "--note", "Callers check.", person=person)
        instant.says = answer("PASS")
        project.json("gate")
        project.json("complete")
        project.commit()
        project.write("calc.py", f"import os\n{CALC}{PADDING}LAST = 1\n")

    return settle


def again(project, instant, *findings, name="new"):
    instant.says = answer("FAIL", *(findings or [REWORDED]))
    return project.run("gate", "--review-id", name, "--json").json


def test_a_persons_refutation_is_shown_and_carries_into_the_next_task(project, instant, settle):
    settle("refuted")
    view = again(project, instant)
    (repeat,) = view["findings"]
    assert (view["verdict"], repeat["repeats"]) == ("PASS", "old/F-01")
    assert repeat["mark_text"] == "refuted, carried over" and "repeats" in view["verdict_reason"]
    prompt = project.context().ledger.blob(view["attempts"][0]["prompt_sha256"]).decode()
    assert "marked refuted by person: Callers check." in prompt
    instant.says = answer("FAIL", about("F-01", "stands"))
    view = project.json("recheck", "new", "--verdict-file", project.base / "verdict.json")
    assert len(view["findings"]) == 1 and project.json("verify")["ok"]
    assert project.json("check", "--verdict-file", project.base / "verdict.json")["ok"]
    project.json("complete")
    assert "Raised before as old/F-01" in project.json("task", "report")["report"]


@pytest.mark.parametrize(
    ("mark", "options", "carries"),
    [
        ("accepted_risk", {}, True),
        ("resolved", {}, False),
        ("out_of_scope", {}, False),
        ("refuted", {"person": False}, False),
        ("refuted", {"severity": "WARN"}, False),
    ],
)
@pytest.mark.slow
def test_which_marks_carry_a_block(project, instant, settle, mark, options, carries):
    settle(mark, **options)
    view = again(project, instant)
    assert view["findings"][0]["repeats"] == "old/F-01"
    assert (view["verdict"] == "PASS", view["findings"][0]["stands"]) == (carries, not carries)


def test_another_defect_or_changed_lines_make_it_new(project, instant, settle):
    settle("refuted")
    other = finding("Integers lose precision", explanation="A huge total overflows the float.")
    view = again(project, instant, REWORDED, other)
    assert view["verdict"] == "FAIL"
    assert [found["repeats"] for found in view["findings"]] == ["old/F-01", None]
    project.write("calc.py", CALC.replace("sum(values)", "sum(values := values[1:])") + PADDING)
    assert again(project, instant, name="edited")["findings"][0]["stands"]


def test_a_person_who_takes_the_carried_mark_back_ends_the_carrying(project, instant, settle):
    settle("refuted")
    again(project, instant)
    project.json("mark", "new", "F-01", "undo", person=True)
    assert again(project, instant, name="third")["findings"][0]["stands"]


@pytest.mark.slow
def test_within_a_review_a_repeat_adds_nothing_until_its_lines_change(project, instant):
    again(project, instant, finding())
    project.json("mark", "new", "F-01", "refuted", "--note", "No.", person=True)
    for said in (about("F-01", "stands"), REWORDED):
        instant.says = answer("FAIL", said)
        assert len(project.json("recheck", "new", "--whole")["findings"]) == 1
    instant.says = answer("FAIL")
    project.json("recheck", "new", "--whole", code=1)
    project.write("calc.py", CALC.replace("sum(values)", "0"))
    instant.says = answer("FAIL", about("F-01", "stands"))
    for _ in range(2):
        found = project.json("recheck", "new", "--whole", code=1)["findings"]
        assert [(f["stands"], f["repeats"]) for f in found] == [(False, None), (True, "new/F-01")]


def test_a_later_refutation_of_a_milder_twin_does_not_hide_the_blocks(project, instant):
    again(project, instant, finding(), REWORDED | {"severity": "WARN"}, name="old")
    for name in ("F-01", "F-02"):
        project.json("mark", "old", name, "refuted", "--note", "No.", person=True)
    assert again(project, instant)["findings"][0]["history"][0]["carried_from"] == "old/F-01"


def test_a_failing_test_outranks_a_refutation_and_its_copy(project, instant, settle):
    settle("refuted")
    again(project, instant)
    ctx = project.context()
    proof = Proof(outcome="proved", by="codex", at="", content_digest="", failing=True)
    (copy,) = ctx.ledger.findings(ctx.ledger.review_named(ctx.project_id, "new").uid)
    assert marks.stands(replace(copy, proof=proof)) and not marks.stands(copy)
    (old,) = ctx.ledger.findings(ctx.ledger.review_named(ctx.project_id, "old").uid)
    ctx.ledger.save_finding(ctx.project_id, replace(old, proof=proof))
    assert again(project, instant, name="third")["findings"][0]["stands"]


def test_a_fail_becomes_no_pass_that_would_have_been_refused(project, instant, settle):
    settle("refuted")
    instant.receipt = {"coverage": Coverage(1, {"README.md": "docs"})}
    assert again(project, instant)["verdict"] == "FAIL"
