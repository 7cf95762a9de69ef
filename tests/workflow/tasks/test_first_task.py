"""On a trunk with no remote, the first task begins at `init`."""

import shutil

import pytest


def reviewed_files(project):
    preview = project.json("gate", "--author", "claude", "--dry-run")
    return {change["path"] for change in preview["changes"]} - {".xreview.toml"}


def commit_then_edit(project):
    project.write("committed.py", "A = 1\n")
    project.commit()
    project.write("edited.py", "B = 2\n")


@pytest.fixture
def set_up(project):
    project.commit()
    project.json("init", "--yes")
    return project


def test_a_commit_after_init_is_reviewed_and_one_before_it_is_not(set_up):
    commit_then_edit(set_up)
    assert reviewed_files(set_up) == {"committed.py", "edited.py"}


@pytest.mark.slow
def test_no_later_init_turn_or_rename_moves_the_beginning(set_up):
    commit_then_edit(set_up)
    set_up.json("init", "--yes")
    set_up.git("branch", "-m", "master")
    set_up.run("hook", "prompt", stdin='{"session_id": "s"}')
    assert reviewed_files(set_up) == {"committed.py", "edited.py"}


@pytest.mark.slow
def test_the_second_task_begins_where_the_first_ended(set_up):
    commit_then_edit(set_up)
    set_up.json("gate", "--author", "claude", "--close")
    set_up.json("complete")
    set_up.commit()
    set_up.write("next.py", "C = 3\n")
    assert reviewed_files(set_up) == {"next.py"}


@pytest.mark.slow
def test_init_on_a_branch_notes_where_the_trunk_stood(project):
    project.git("switch", "-qc", "side")
    project.commit()
    project.json("init", "--yes")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "side")
    project.write("edited.py", "B = 2\n")
    assert reviewed_files(project) == {"calc.py", "edited.py"}


@pytest.mark.slow
def test_init_before_the_first_commit_begins_at_nothing(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q", "-b", "main", "--template=")
    project.json("init", "--yes")
    commit_then_edit(project)
    assert reviewed_files(project) == {"README.md", "calc.py", "committed.py", "edited.py"}


@pytest.mark.slow
def test_an_init_that_was_only_shown_notes_nothing(project):
    project.json("init", "--dry-run")
    commit_then_edit(project)
    assert reviewed_files(project) == {"edited.py"}


@pytest.fixture
def branched(set_up):
    """On `side`, made from a commit on the trunk that nobody has reviewed."""
    commit_then_edit(set_up)
    set_up.git("switch", "-qc", "side")
    set_up.commit()
    return set_up


@pytest.mark.slow
def test_a_new_branch_does_not_shed_the_commits_since_init(branched):
    assert reviewed_files(branched) == {"committed.py", "edited.py"}


@pytest.mark.parametrize("switch", [["-c", "other", "main"], ["main"]])
@pytest.mark.parametrize("merge", [None, "--ff-only", "--no-ff"])
@pytest.mark.slow
def test_once_a_task_has_completed_with_them_no_branch_gets_them_again(branched, merge, switch):
    branched.json("gate", "--author", "claude", "--close")
    branched.json("complete")
    if merge:
        branched.git("switch", "-q", "main")
        branched.git("merge", "-q", "--no-edit", merge, "side")
    branched.git("switch", "-q", *switch)
    branched.write("next.py", "C = 3\n")
    assert reviewed_files(branched) == {"next.py"}


@pytest.mark.slow
def test_a_squash_of_completed_work_has_landed_and_a_later_commit_has_not(branched):
    branched.json("gate", "--author", "claude", "--close")
    branched.json("complete")
    branched.git("switch", "-q", "main")
    branched.git("merge", "-q", "--squash", "side")
    branched.git("commit", "-qm", "squash")
    branched.write("later.py", "D = 4\n")
    branched.commit()
    branched.git("switch", "-qc", "other")
    branched.write("next.py", "C = 3\n")
    assert reviewed_files(branched) == {"later.py", "next.py"}
