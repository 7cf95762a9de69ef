"""`xreview findings` gives no all-clear for what nobody has judged."""

from tests.rig.scripts import FAILS, PASSES
from xreview_tui.api import Project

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
