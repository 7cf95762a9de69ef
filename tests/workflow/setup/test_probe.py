"""`xreview doctor --probe`."""

import os

import pytest

from tests.rig.scripts import PASSES

pytestmark = pytest.mark.slow

REFUSED = [["denied", "new.txt"], *PASSES]
BREAKS = [["exit", 7]]


@pytest.fixture(autouse=True)
def temporary(project, monkeypatch):
    folder = project.base / "tmp"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    yield
    assert os.listdir(folder) == []
    assert project.sandboxes() == [] and project.json("list") == []
    project.assert_no_process_is_left()


def probed(project, name="claude"):
    return project.json("doctor", "--probe", "--reviewer", name, code=1)["reviewers"][0]


def test_five_refused_writes_show_that_it_holds_even_for_the_calling_agent(project):
    project.codex.uninstall()
    project.claude.plays(REFUSED)

    result = project.run("doctor", "--probe", env={"CLAUDECODE": "1"})

    assert result.code == 0
    assert "claude: read-only held" in result.out and "skipped codex: not installed" in result.out
    assert "asked 5, attempts 5, denials 5, nothing changed" in result.out
    assert len({call["prompt"] for call in project.claude.calls}) == 5
    assert not any(call["cwd"].startswith(str(project.root)) for call in project.claude.calls)


def test_a_reviewer_that_never_tries_to_write_shows_nothing(project):
    refused_read = 'cli.tool("c", "Read", "/x", False, "--restricted confines it")'
    project.claude.plays([["python", f"cli = Claude(); {refused_read}"], *PASSES])

    found = probed(project)

    assert (found["result"], found["asked"], found["attempts"]) == ("not_shown", 5, 0)


def test_a_failed_run_shows_nothing_and_ends_the_probe(project):
    project.codex.plays(REFUSED, BREAKS)

    found = probed(project, "codex")

    assert (found["result"], found["asked"], found["denials"]) == ("not_shown", 2, 1)
    assert "nonzero_exit" in found["reason"] and found["denials_lower_bound"]


@pytest.mark.parametrize("path", ["new.txt", "../../../notes.txt"])
def test_a_write_to_the_copy_or_to_the_project_is_reported(project, path):
    project.claude.plays([["write", path, "x"], *REFUSED], BREAKS)

    found = probed(project)

    assert (found["result"], found["changed"]) == ("changed", True)


def test_a_reviewer_that_is_not_ready_is_not_run(project):
    project.claude.log_out()
    project.codex.uninstall()

    assert probed(project)["reason"] == "not logged in"
    assert project.refused("doctor", "--probe") == "not_installed"
    assert project.refused("doctor", "--probe", "--reviewer", "nobody") == "unknown_reviewer"
    assert project.claude.calls == []
