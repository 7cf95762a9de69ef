"""`xreview findings` gives no all-clear for what nobody has judged."""

import pytest

from tests.rig.project import until
from tests.rig.scripts import CALC, FAILS, PASSES
from xreview_tui.api import Project
from xreview_tui.insights.turns import review_turn

BREAKS = [["exit", 1]]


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
    assert project.run("findings").out == "This task has no finding.\n"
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


@pytest.mark.slow
def test_background_findings_are_pointed_to(project):
    project.configure('author = ["claude"]')
    project.json("gate", "--close")
    project.codex.plays(FAILS)
    review_turn(project.context(), "Add a mean.", "Done.", "session", background=True)
    until(lambda: len(project.codex.calls) == 2 and not project.processes())
    assert "`xreview insights turns` shows 1 background finding." in project.run("findings").out
    assert "divides by zero" in project.run("insights", "turns").out


@pytest.mark.slow
def test_those_of_a_removed_worktree_wait_until_its_task_is_abandoned(project):
    project.git("worktree", "add", "-q", "../tree")
    project.write("../tree/calc.py", CALC)
    project.codex.plays(FAILS)
    project.json("gate", "--author", "claude", cwd=project.base / "tree", code=1)
    project.git("worktree", "remove", "--force", "../tree")
    assert [view["open_findings"] for view in project.json("status", "--all-projects")] == [1]
    project.json("task", "abandon", "--branch", "tree", "--reason", "Dropped.", person=True)
    assert project.json("status", "--all-projects") == []
