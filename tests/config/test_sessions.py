"""The record of an agent's session: what it keeps, and what an upgrade brings into it."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.integrations.hooks.test_stop_hook import MINE, blocks, stop
from tests.rig.scripts import FAILS
from xreview_tui.config import sessions
from xreview_tui.config.home import state_dir


def failed_gate(project):
    """The session `mine` has run a gate that failed, and has closed its sandbox."""
    project.codex.plays(FAILS)
    project.json("gate", "--close", env=MINE, code=1)
    return Path(sessions.path())


@pytest.mark.parametrize("name", ["claude.mine", "claude."])
def test_a_fail_that_an_earlier_release_recorded_blocks_its_session_alone(project, name):
    failed_gate(project).unlink()
    assert not blocks(stop(project, "--agent", "claude"))
    gates = project.root / ".review-sandboxes" / ".gates"
    gates.mkdir()
    (gates / name).touch()
    assert not blocks(stop(project, "--agent", "codex", session_id="other"))
    assert blocks(stop(project, "--agent", "claude"))
    assert blocks(stop(project, "--agent", "claude"))
    assert not blocks(stop(project, "--agent", "claude", session_id="other"))


def test_the_models_that_an_earlier_release_recorded_are_moved(project):
    older, root = project.root / ".git" / "xreview-models", str(project.root)
    older.write_text(json.dumps([[1.0, "mine", "gpt-5"]]))
    assert sessions.load([root]).of("mine").at(root).models == [(1.0, "gpt-5")]
    stop(project, model="claude-opus-5")
    assert [model for _, model in sessions.load([root]).of("mine").at(root).models] == [
        "gpt-5",
        "claude-opus-5",
    ]
    assert not older.exists()


def test_a_link_in_place_of_the_older_folder_is_not_followed(project):
    (project.base / "theirs").mkdir()
    (project.base / "theirs" / "claude.mine").touch()
    (project.root / ".review-sandboxes").mkdir()
    (project.root / ".review-sandboxes" / ".gates").symlink_to(project.base / "theirs")
    sessions.note_model(str(project.root), "mine", "gpt-5")
    assert (project.base / "theirs" / "claude.mine").exists()
    assert not sessions.load([str(project.root)]).of("mine").at(str(project.root)).gates


@pytest.mark.parametrize("damage", ["", "[]", '{"by_id": 1}'])
def test_a_damaged_record_lets_no_failed_gate_go(project, damage):
    failed_gate(project).write_text(damage)
    assert blocks(stop(project, "--agent", "claude"))


def test_a_damaged_record_blocks_nobody_without_a_failed_gate(project):
    sessions.note_model(str(project.root), "mine", "gpt-5")
    Path(sessions.path()).write_text("")
    assert stop(project, "--agent", "claude") == {}


def test_many_sessions_at_once_lose_no_gate_and_the_file_stays_small(project):
    root = str(project.root)

    def work(number):
        if number % 50:
            sessions.note_model(root, str(number), "gpt-5")
        else:
            sessions.note_review(root, "codex", str(number), gate_on="main")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(300)))
    records = sessions.load()
    assert sum(bool(visit.gates) for visit in records.visits_to(root)) == 6
    assert len(records.by_id) < 210
    assert os.stat(sessions.path()).st_mode & 0o777 == 0o600


@pytest.mark.skipif(sys.platform == "darwin", reason="platformdirs differs there by its version")
@pytest.mark.parametrize("env", [{}, {"XDG_STATE_HOME": "/xdg"}, {"XREVIEW_HOME": "~/moved"}])
def test_the_records_are_in_the_state_folder(project, monkeypatch, env):
    for name in ("XREVIEW_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert Path(sessions.path()).parent == state_dir()


def test_a_moved_project_takes_its_records_along(project):
    failed_gate(project)
    moved = project.root.rename(project.base / "moved")
    project.root = moved
    assert blocks(stop(project, "--agent", "claude"))
