"""Closing deletes the sandbox, all of it, and nothing else."""

import errno
import os
import subprocess
from pathlib import Path

import pytest

from tests.rig.bench import FOREVER, PASS, READ
from xreview_tui.workflow.reviews import closing

KEEP = ("--keep-sandbox", "--reason", "evidence")


@pytest.fixture
def outside(scratch):
    """A read-only folder that no command may change."""
    folder = scratch / "outside"
    (folder / "r").mkdir(parents=True)
    (folder / "r" / "precious").write_text("mine")
    folder.chmod(0o555)
    yield folder
    assert (folder / "r" / "precious").read_text() == "mine"
    assert (os.listdir(folder), folder.stat().st_mode & 0o777) == (["r"], 0o555)


def litter(project, outside):
    """One of everything that `ls` would list, and two things that it would not."""
    folder = project.root / ".review-sandboxes"
    deep = folder / "read only" / "deep"
    deep.mkdir(parents=True)
    (deep / "link").symlink_to(outside)
    os.mkfifo(deep / "pipe")
    for path in (deep, deep.parent):
        path.chmod(0o500)
    (folder / "link").symlink_to(outside)
    (folder / "dangling").symlink_to("nowhere")
    (folder / "loop").symlink_to("loop")
    for name in ("stray.txt", "--force", "é" * 120, ".hidden", ".DS_Store"):
        (folder / name).touch()
    return folder


@pytest.mark.parametrize("keep", [(), KEEP], ids=["delete", "keep"])
def test_the_checkpoint_counts_what_ls_lists_and_close_removes_just_that(project, outside, keep):
    folder = litter(project, outside)
    listed = subprocess.run(["ls", "-1", folder], capture_output=True, check=True).stdout
    assert project.run("checkpoint").out == f"{len(listed.splitlines())}\n" == "7\n"
    assert project.json("close", "--all", *keep)["checkpoint"] == 0
    assert sorted(os.listdir(folder)) == [".DS_Store", ".hidden"]
    assert len(project.json("archive", "empty")) == (7 if keep else 0)


def test_keeping_a_sandbox_on_another_file_system(project, outside, monkeypatch):
    def rename(*_):
        raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))

    monkeypatch.setattr(Path, "rename", rename)
    litter(project, outside)
    closed = project.json("close", "read only", "link", *KEEP)["closed"]
    folder, link = (Path(entry["archive"]) for entry in closed)
    assert (folder / "deep" / "link").readlink() == link.readlink() == outside
    assert not {"read only", "link"} & set(project.sandboxes())


def test_a_sandbox_that_became_a_link_is_unlinked(bench, outside):
    bench.gate([READ, PASS])
    bench.sandbox.rename(bench.project.base / "moved")
    bench.sandbox.symlink_to(outside / "r")
    assert bench.project.refused("sync", "r") == "bad_sandbox"
    assert bench.project.json("close", "r")["checkpoint"] == 0
    assert os.listdir(outside / "r") == ["precious"]


def test_a_sandbox_that_becomes_a_link_in_mid_run_is_not_written_through(bench, outside):
    moved, target = str(bench.project.base / "moved"), str(outside / "r")
    bench.nursery.inject(f"""
from xreview_tui.runtime.recorder import Recorder
real, path = Recorder._write_live, {str(bench.sandbox)!r}
def write_live(recorder):
    if recorder.live.pid and not os.path.islink(path):
        os.rename(path, {moved!r})
        os.symlink({target!r}, path)
    real(recorder)
Recorder._write_live = write_live
""")
    bench.ends(bench.gate([FOREVER]), "mutation")
    assert os.listdir(target) == ["precious"]


def test_nothing_works_through_a_linked_folder_of_sandboxes(project, outside):
    (project.root / ".review-sandboxes").symlink_to(outside)
    assert project.run("checkpoint").out == "1\n"
    for command in (("close", "r"), ("close", "--all"), ("start", "--author", "claude")):
        assert project.refused(*command) == "sandboxes_not_a_folder"


def test_a_name_is_never_a_path(project, outside):
    folder = litter(project, outside)
    for name in ("..", ".", "", "../calc.py", "link/r", str(outside), ".hidden"):
        assert project.refused("close", "stray.txt", name) == "unknown_review"
    assert (folder / "stray.txt").exists()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any folder")
def test_a_folder_without_permission_is_an_error_and_not_0(project):
    project.sandbox("r").mkdir(parents=True)
    project.sandbox("r").parent.chmod(0)
    assert project.refused("checkpoint") == "checkpoint_unreadable"
    project.sandbox("r").parent.chmod(0o700)


@pytest.mark.parametrize("what", ["a file", "a dangling link", "a loop"])
def test_a_folder_that_cannot_be_listed_is_an_error_and_not_0(project, what):
    folder = project.root / ".review-sandboxes"
    targets = {"a dangling link": "nowhere", "a loop": folder.name}
    folder.symlink_to(targets[what]) if what in targets else folder.touch()
    result = project.run("checkpoint")
    assert (result.code, result.out) == (2, "")
    assert project.run("complete").code == 2


def test_one_that_will_not_go_is_reported_and_the_others_go(project, monkeypatch):
    def remove(path, real=closing.remove):
        if path.name in ("a", "c"):
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        real(path)

    monkeypatch.setattr(closing, "remove", remove)
    for name in "abc":
        project.sandbox(name).mkdir(parents=True)
    error = project.json("close", "--all", code=2)["error"]
    assert (error["code"], error["message"].count("Cannot remove")) == ("close_failed", 2)
    assert project.sandboxes() == ["a", "c"]


def test_close_all_leaves_a_running_review_and_closing_twice_is_fine(bench):
    project, latch = bench.project, bench.held()
    project.sandbox("debris").mkdir()
    assert project.json("close", "--all", code=1)["still_running"] == ["r"]
    assert project.sandboxes() == ["r"]
    latch.release()
    bench.ends(bench.wait(), "completed")
    assert project.json("close", "r")["closed"][0]["already"] is False
    assert [c["already"] for c in project.json("close", "r", "debris")["closed"]] == [True, True]
    assert bench.status()["verdict"] == "PASS"
    assert {path.suffix for path in (project.state / "run").iterdir()} == {".lock"}


def test_sandboxes_that_older_tools_left_in_subfolders_are_reported_and_kept(project):
    old = project.write("svc/api/.review-sandboxes/old/review.json", "{}")
    (project.root / "empty/.review-sandboxes").mkdir(parents=True)
    result = project.run("close", "--all")
    assert (result.code, "svc/api/.review-sandboxes" in result.err) == (0, True)
    assert "empty/" not in result.err
    assert old.exists()


@pytest.mark.slow
@pytest.mark.parametrize("tidy", ["close --orphans", "finish --author claude"])
def test_the_copies_of_a_removed_worktree_go_and_those_of_a_moved_one_stay(project, tidy):
    copies = {}
    for name in ("removed", "moved", "unmounted"):
        tree = project.base / name
        project.git("worktree", "add", "-q", str(tree))
        (tree / f"{name}.py").write_text("x = 1\n")
        copies[name] = project.start(name, cwd=tree)["workspace"]
    project.git("worktree", "remove", "--force", "../removed")
    project.git("worktree", "move", "../moved", "../elsewhere")
    (project.base / "unmounted").rename(project.base / "away")

    assert "The sandbox folder of removed is gone" in project.run("doctor").out
    project.json(*tidy.split())
    assert [name for name, copy in copies.items() if os.path.exists(copy)] == ["moved", "unmounted"]
