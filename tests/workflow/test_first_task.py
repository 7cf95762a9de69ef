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


def test_no_later_init_turn_or_rename_moves_the_beginning(set_up):
    commit_then_edit(set_up)
    set_up.json("init", "--yes")
    set_up.git("branch", "-m", "master")
    set_up.run("hook", "prompt", stdin='{"session_id": "s"}')
    assert reviewed_files(set_up) == {"committed.py", "edited.py"}


def test_the_second_task_begins_where_the_first_ended(set_up):
    commit_then_edit(set_up)
    set_up.json("gate", "--author", "claude", "--close")
    set_up.json("complete")
    set_up.commit()
    set_up.write("next.py", "C = 3\n")
    assert reviewed_files(set_up) == {"next.py"}


def test_init_on_a_branch_notes_where_the_trunk_stood(project):
    project.git("switch", "-qc", "side")
    project.commit()
    project.json("init", "--yes")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "side")
    project.write("edited.py", "B = 2\n")
    assert reviewed_files(project) == {"calc.py", "edited.py"}


def test_init_before_the_first_commit_begins_at_nothing(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q", "-b", "main", "--template=")
    project.json("init", "--yes")
    commit_then_edit(project)
    assert reviewed_files(project) == {"README.md", "calc.py", "committed.py", "edited.py"}


def test_an_init_that_was_only_shown_notes_nothing(project):
    project.json("init", "--dry-run")
    commit_then_edit(project)
    assert reviewed_files(project) == {"edited.py"}
