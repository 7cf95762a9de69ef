"""A review's copy lies outside the project, and never outlives its task."""

import shutil

import pytest


def test_the_copy_is_outside_and_is_gone_at_completion_though_its_entry_was_deleted(project):
    project.start("g", "--mode", "gate")
    copy = project.workspace("g")
    assert (copy / "calc.py").exists() and copy.is_relative_to(project.state)
    assert list(project.root.rglob("calc.py")) == [project.root / "calc.py"]
    assert project.sandboxes() == ["g"]
    shutil.rmtree(project.sandbox("g"))
    assert project.json("status", "g")["orphan"]
    assert project.json("complete")["completed"] and not copy.parent.exists()


@pytest.mark.slow
def test_nothing_in_the_entry_says_what_is_deleted(project):
    project.start("r")
    copy, bystander = project.workspace("r"), project.write("../kept/file", "x")
    (project.sandbox("r") / "workspace").symlink_to(bystander.parent)
    assert project.workspace("r") == copy
    (closed,) = project.json("close", "r", "--keep-sandbox", "--reason", "Odd.")["closed"]
    assert bystander.exists() and not copy.parent.exists()
    assert (project.root / closed["archive"] / "workspace/calc.py").exists()


@pytest.mark.slow
def test_closing_in_a_copied_project_leaves_the_originals_workspace(project):
    project.start("r")
    shutil.copytree(project.root, project.base / "twin")
    project.json("close", "--all", cwd=project.base / "twin")
    assert (project.workspace("r") / "calc.py").exists()


@pytest.mark.slow
def test_a_copy_is_found_after_the_ledger_and_the_entry_are_lost(project):
    project.start("r")
    copy = project.workspace("r")
    project.assert_no_process_is_left()
    shutil.rmtree(project.sandbox("r"))
    for file in project.state.glob("ledger.sqlite3*"):
        file.unlink()
    assert "not its workspace" in str(project.json("doctor")["notices"])
    project.json("close", "--orphans")
    assert not copy.exists()


@pytest.mark.slow
def test_a_setting_keeps_it_inside_and_a_review_keeps_its_place(project):
    project.configure('workspace = "inside"')
    project.start("r", "--close")
    project.configure("")
    project.json("recheck", "r", "--whole")
    assert (project.sandbox("r") / "workspace/calc.py").exists()
