"""The command line says what it did not check, and acts only on what it was told to."""

import pytest
from msgspec.structs import replace

from tests.rig.scripts import FAILS, PASSES, says
from xreview_tui.api import Project
from xreview_tui.core.actors import Actor
from xreview_tui.core.proof_views import AppliedView, FixView, ProofView
from xreview_tui.core.proofs import NOT_RUN
from xreview_tui.core.views import FindingView

BREAKS = [["exit", 1]]


def two_tasks(project):
    """Task 1 is on `other`. Task 2 is on `main`, and is the present one."""
    project.git("switch", "-qc", "other")
    project.commit()
    project.json("override", "--reason", "x", person=True)
    project.git("switch", "-q", "main")
    project.write("notes.txt", "Other work.\n")
    project.json("override", "--reason", "x", person=True)
    return open_tasks(project)


def open_tasks(project):
    return {task["id"]: task["branch"] for task in project.json("task", "list")}


def test_a_decision_refuses_to_act_on_another_task_than_the_one_named(project):
    assert two_tasks(project) == {1: "other", 2: "main"}
    for line, fix in {
        "abandon 1": "`xreview task abandon --branch other --reason TEXT`",
        "abandon 2 --branch other": "`xreview task abandon --branch main --reason TEXT`",
        "abandon 7": "`xreview task list`",
        "grant-round --branch other": "`git switch other`",
        "grant-round 1": "`git switch other`",
        "drop-checks 1": "`git switch other`",
        "drop-checks --branch gone": "`xreview task list`",
    }.items():
        error = project.json("task", *line.split(), "--reason", "x", person=True, code=2)["error"]
        assert error["code"] == "bad_arguments" and fix in error["hint"], line
    assert open_tasks(project) == {1: "other", 2: "main"}
    project.json("task", "abandon", 1, "--branch", "other", "--reason", "x", person=True)
    project.json("task", "abandon", 2, "--reason", "x", person=True)
    assert open_tasks(project) == {}


def test_a_report_is_not_another_branchs(project):
    project.json("override", "--reason", "x", person=True)
    project.json("complete")
    assert project.refused("task", "report", "--branch", "other") == "bad_arguments"
    assert project.json("task", "report", "--branch", "main") == project.json("task", "report")


def test_a_pass_says_briefly_what_was_not_assessed(project):
    gaps = [f"gap {number} {'x' * 300}" for number in range(9)]
    project.codex.plays(says("PASS", not_assessed=gaps))
    gate = project.run("gate", "--author", "claude", "--review-id", "g")
    for text in (gate.out, project.run("status", "g").out, project.run("wait", "g").out):
        (said,) = [line for line in text.split("\n") if "Not assessed" in line]
        assert "gap 0" in said and "more" in said and "`xreview show g`" in said and len(said) < 400
    shown = project.run("show", "g").out
    assert all(shown.count(f"gap {number} ") == 1 for number in range(9))


def test_a_review_that_runs_or_failed_is_no_all_clear(project):
    def assert_told(why, code):
        for words in ([], ["r"], ["--open"]):
            assert f"No all-clear: r {why}" in project.run("findings", *words).out
        as_json = project.run("findings", "--json")
        assert as_json.json == [] and why in as_json.err
        assert [project.refused(command, "last") for command in ("prove", "fix")] == [code] * 2

    latch = project.latch()
    project.codex.plays([latch.step, *BREAKS])
    project.start("r", "--detach", "--reviewer", "codex")
    assert_told("is still running", "review_running")
    latch.release()
    project.json("wait", "r", code=3)
    assert_told("failed", "no_verdict")
    project.json("close", "r")
    assert_told("failed", "no_verdict")

    project.codex.plays(PASSES)
    project.start("later")
    assert project.run("findings").out == "No finding is recorded.\n"
    assert project.json("prove", "later") == []


def test_settled_findings_are_not_said_to_be_unrecorded(project):
    project.codex.plays(FAILS)
    project.start("r")
    project.json("mark", "r", "F-01", "refuted", "--note", "It cannot be empty.")
    for words in ([], ["r"]):
        said = project.run("findings", "--open", *words).out
        assert "Nothing waits for a decision" in said and "1 finding" in said
    assert "transferred" in project.run("findings", "--register").out

    project.json("close", "r")
    api = Project(project.root)
    assert (len(api.list()), api.list(closed=0)) == (1, [])


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("config get gate.required false --project", "config set gate.required false --project"),
        ("config list gate.required false", "config set gate.required false"),
        ("task list 7", "task report"),
        ("task list --branch main", "task report"),
        ("status r --line", "Leave out --line"),
    ],
)
def test_an_argument_that_would_have_no_effect_is_refused(project, line, hint):
    error = project.json(*line.split(), code=2)["error"]
    assert error["code"] == "bad_arguments" and hint in error["hint"]


def test_the_next_step_follows_the_evidence():
    def made(view, **fields):
        return view(**dict.fromkeys(view.__struct_fields__) | fields)

    def step(**fields):
        return made(FindingView, **{"open": True} | fields).next_step

    proved = made(ProofView, outcome="proved", failing=True)
    verified = made(FixView, outcome="verified", at="2")
    applied = AppliedView("3", Actor("person"), [], False, "")
    assert step() == step(proof=made(ProofView, outcome="inconclusive", reason=NOT_RUN)) == "prove"
    assert step(proof=proved) == step(fix=made(FixView, outcome="failed")) == "fix"
    assert step(proof=proved, fix=verified) == "apply"
    assert step(fix=replace(verified, at="4"), applied=applied) == "apply"
    assert step(open=False, stands=True) == "prove"
    assert step(proof=made(ProofView, outcome="not_reproduced")) is None
    assert step(proof=proved, fix=verified, applied=applied) is None
    assert step(proof=proved, applied=applied) is None
    assert step(proof=proved, open=False) is step(grounded=False) is None


def test_missing_evidence_takes_one_phrase(project):
    printed = project.run("gate", "--author", "claude").out
    (said,) = [line for line in printed.split("\n") if "Not assessed" in line]
    assert said.count("evidence") == 1 and "more" not in said


def test_a_change_that_the_diff_cannot_show_is_not_assessed(project):
    project.configure("limits.file_bytes = 2000\n")
    project.write("guard.py", "require_admin()\n" * 200)
    project.commit()
    project.write("guard.py", "pass\n")
    project.write("run.wasm", b"\0asm" + bytes(40))
    review = project.start("r")
    binary, removed = review["not_assessed"]
    assert "run.wasm" in binary and "guard.py" in removed
    assert "guard.py" in str(review["notices"])


def test_a_closed_failure_counts_until_its_task_has_a_verdict_on_it_or_ends(project):
    def unjudged():
        return [review.review_id for review in Project(project.root).unjudged()]

    project.codex.plays(BREAKS, PASSES)
    project.start("broke", "--close", code=3)
    project.start("part", "README.md", "--close")
    assert unjudged() == ["broke"]
    project.json("override", "--reason", "x", person=True)
    project.json("complete")
    assert unjudged() == []


def test_a_declined_proposal_is_no_failure(project):
    project.configure("approve = true\n")
    project.start("r", code=1)
    project.json("close", "r")
    assert project.json("status", "r")["failure"] is None and not Project(project.root).unjudged()
