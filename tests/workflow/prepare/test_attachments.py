"""A plan and evidence are often temporary files. A review outlives them."""

import pytest


def in_workspace(project, name):
    return (project.workspace("r") / ".xreview" / name).read_text()


@pytest.mark.slow
def test_deleted_evidence_is_sent_as_it_was_last_given(project):
    (log := project.base / "log.txt").write_text("First run.\n")
    project.start("r", "--evidence", log)
    log.write_text("Second run.\n")
    project.json("recheck", "r", "--whole")
    log.unlink()
    for again in (
        ["recheck", "r", "--whole"],
        ["sync", "r"],
        ["close", "r"],
        ["ask", "r", "--question", "?"],
    ):
        project.json(*again)
    review = project.json("recheck", "r", "--whole")
    assert in_workspace(project, "evidence/log.txt.txt") == "Second run.\n"
    assert any("log.txt is gone" in notice for notice in review["notices"])


def test_a_deleted_plan_is_reviewed_as_it_was_last_given(project):
    (plan := project.base / "plan.md").write_text("Add a median.\n")
    project.start("r", "--plan", plan, "--close")
    plan.unlink()
    review = project.json("recheck", "r", "--whole")
    assert in_workspace(project, "plan.md") == "Add a median.\n"
    assert any("plan.md is gone" in notice for notice in review["notices"])


def test_a_proposal_can_be_approved_after_its_files_are_gone(project):
    project.configure("approve = true")
    (plan := project.base / "plan.md").write_text("Add a median.\n")
    assert project.run("start", "--review-id", "r", "--author", "claude", "--plan", plan).code != 2
    plan.unlink()
    assert project.json("approve", "r", person=True)["state"] == "answered"
    assert "Add a median." in project.codex.prompt


def test_evidence_that_never_existed_is_refused(project):
    project.start("r")
    assert project.refused("recheck", "r", "--evidence", "mistyped.txt") == "no_such_path"
