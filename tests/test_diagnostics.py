"""When it breaks, it says where."""

import os
import re
import stat
from pathlib import Path
from unittest import mock

from tests.ui.stories import answered, room_of
from xreview_tui.api import Project
from xreview_tui.ui import app
from xreview_tui.ui.room.state import RoomState

SECRET = "hunter2-hunter2-hunter2"


def crash_log(said):
    """The log that one line names. Neither holds the secret."""
    (path,) = map(Path, re.findall(r"Crash log: (\S+)", said))
    log = path.read_text()
    assert "Traceback" not in said and "Traceback" in log and "RuntimeError" in log
    assert SECRET not in said + log and stat.S_IMODE(path.stat().st_mode) == 0o600
    return log


def explode(*_, **__):
    raise RuntimeError(f"lost with {os.environ['SOME_API_KEY']}")


def test_verbose_logs_git_and_the_reviewer_and_leaves_stdout_alone(project):
    result = project.run("start", "--author", "claude", "--verbose", "--json")
    assert result.json["verdict"] == "PASS"
    assert re.search(r"(?m)^\$ git .*ls-files", result.err)
    assert re.search(r"(?m)^\$ \S*codex .*exec", result.err)
    assert "$ git" not in project.run("start", "--author", "claude").err


def test_verbose_keeps_secrets_out(project):
    flags = ("--author", "claude", "--check", f"true {SECRET}", "--verbose")
    result = project.run("gate", *flags, env={"SOME_API_KEY": SECRET}, person=True)
    logged = [line for line in result.err.split("\n") if line.startswith("$ ")]
    assert any("true" in line for line in logged) and SECRET not in "".join(logged)


def test_a_crash_of_a_command_is_one_line_and_a_log(project):
    with mock.patch.object(Project, "list", explode):
        result = project.run("list", env={"SOME_API_KEY": SECRET})
    assert (result.code, result.err.count("\n")) == (3, 1)
    assert "in explode" in crash_log(result.err)


def test_a_crash_of_the_control_room_is_one_line_and_a_log(project, monkeypatch, capsys):
    monkeypatch.setenv("SOME_API_KEY", SECRET)
    monkeypatch.setattr(RoomState, "show", explode)
    monkeypatch.setattr(app.ControlRoom, "run", lambda room: app.RoomApp.run(room, headless=True))
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    monkeypatch.setattr("os.isatty", lambda _: True)  # Without a terminal it ends the process.
    assert app.run(Project.for_context(project.context(person=True))) == 3
    said = capsys.readouterr()
    assert (said.out, said.err.count("\n")) == ("", 1)
    assert "in explode" in crash_log(said.err)


async def test_a_job_that_crashes_leaves_the_control_room_running(project, monkeypatch):
    answered(project)
    monkeypatch.setenv("SOME_API_KEY", SECRET)
    monkeypatch.setattr(Project, "preview_finish", explode)
    async with room_of(project) as user:
        await user.presses("C")
        await user.sees("Internal error")
    (log,) = (project.state / "crashes").iterdir()
    assert "in explode" in crash_log(f"Crash log: {log}")
