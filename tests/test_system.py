"""The macOS side of xreview_tui.system, against fakes of what Apple and psutil document."""

import os
import shutil
from types import SimpleNamespace

import psutil
import pytest

from tests.rig.scripts import PASSES
from xreview_tui import system
from xreview_tui.runtime import caller
from xreview_tui.runtime.identity import identify, is_alive
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.spelling import respelled


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(system, "IS_MAC", True)


def test_a_process_is_the_same_after_the_clock_moves(mac, monkeypatch):
    own, before = identify(os.getpid()), psutil.Process().create_time()
    later = psutil.boot_time() + 3600
    monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: later)
    assert psutil.Process().create_time() != before
    assert is_alive(own)


def test_children_are_found_without_proc(mac):
    assert os.getpid() in system.children_finder()(os.getppid())
    assert not system.adopt_orphans()


@pytest.mark.parametrize("is_apfs", [True, False])
def test_a_file_is_cloned_where_the_disk_can_and_copied_elsewhere(
    mac, monkeypatch, tmp_path, is_apfs
):
    calls = []

    def fclonefileat(source, folder, target, flags):
        """clonefile(2): makes the target, with the source's mode; -1 where it is unsupported."""
        calls.append((folder, os.path.exists(target)))
        if is_apfs:
            shutil.copy(tmp_path / "a", os.fsdecode(target))
        return 0 if is_apfs else -1

    monkeypatch.setattr(system, "_libc", lambda: SimpleNamespace(fclonefileat=fclonefileat))
    monkeypatch.setattr(bulk, "_can_clone", True)
    (source := tmp_path / "a").write_text("content")
    source.chmod(0o400)
    for target in (tmp_path / "b", tmp_path / "c"):
        made = bulk.copy_file(bytes(source), bytes(target), bulk.signature(source.stat()), 0o755)
        assert made == bulk.signature(target.stat())
        assert (target.read_text(), target.stat().st_mode & 0o700) == ("content", 0o700)
    assert calls == [(-2, False)] * (2 if is_apfs else 1)


def test_claude_is_found_by_its_pid_when_its_name_is_its_version(monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_PID", str(os.getppid()))
    assert caller.detect("command line").owner().process == identify(os.getppid())
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))  # No ancestor: left over from another shell.
    assert caller.detect("command line").owner().process != identify(os.getpid())


def test_names_that_differ_only_in_case_get_a_place_each():
    names = ["Docs/a.md", "docs/b.md", "docs/A.md", "x", "X/y", "\xe9/a", "e\u0301/b"]
    places = respelled(name.encode() for name in names)
    assert {name.decode(): place.decode() for name, place in places.items()} == {
        "Docs/a.md": "Docs/a.md",
        "docs/A.md": "Docs/A.md.case-2",
        "docs/b.md": "Docs/b.md",
        "X/y": "X/y",
        "x": "x.case-2",
        "e\u0301/b": "e\u0301/b",
        "\xe9/a": "e\u0301/a",
    }


def test_such_a_project_is_reviewed_on_a_disk_that_ignores_case(project, monkeypatch):
    monkeypatch.setattr(system, "ignores_case", lambda folder: True)
    project.write("Docs/a.md", "a")
    project.write("docs/b.md", "b")
    assert project.start("r")["verdict"] == "PASS"
    assert sorted(os.listdir(project.workspace("r") / "Docs")) == ["a.md", "b.md"]


def test_finders_files_are_neither_a_mutation_nor_content(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.json("gate", "--review-id", "g", "--author", "claude", "--detach")
    latch.reached()
    (project.workspace("g") / ".DS_Store").write_text("view")
    project.write(".DS_Store", "view")
    latch.release()
    told = project.json("wait", "g")
    assert (told["verdict"], told["stale"]) == ("PASS", False)
