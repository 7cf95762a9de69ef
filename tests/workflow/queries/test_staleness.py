"""Wherever a PASS is shown, it is current, stale or not checked."""

import pytest

from tests.rig.scripts import CALC
from xreview_tui.api import Project
from xreview_tui.workflow.context import open_context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview, status


@pytest.fixture
def passed(project):
    project.json("gate", "--review-id", "r", "--author", "claude")
    return project


@pytest.mark.parametrize("command", ["list", "show r", "wait r", "log r", "export r", "export"])
@pytest.mark.slow
def test_a_pass_is_stale_after_an_edit_and_current_once_that_is_undone(passed, command):
    def shown():
        text = passed.run(*command.split()).out
        assert "PASS" in text and "not checked" not in text
        return text.lower()

    assert "stale" not in shown()
    passed.write("calc.py", CALC + "# Later.\n")
    assert "stale" in shown()
    passed.write("calc.py", CALC)
    assert "stale" not in shown()


def test_json_says_so_too_even_of_a_closed_review(passed):
    passed.json("close", "r")
    assert [review["stale"] for review in passed.json("list")] == [False]
    passed.write("new.py", "x = 1\n")
    assert [review["stale"] for review in passed.json("list")] == [True]
    assert [(task["gate"], task["stale"]) for task in passed.json("task", "list")] == [
        ("stale", True)
    ]


def test_a_pass_that_was_not_compared_says_so(passed):
    assert passed.json("status", "r")["stale"] is None
    assert "not checked" in passed.run("status", "r").out
    passed.configure("[limits]\nsnapshot_files = 1")  # Now the project cannot be read.
    assert "PASS (not checked)" in passed.run("list").out
    (run,) = passed.json("export", "--format", "sarif")["runs"]
    (note,) = run["invocations"][0]["toolExecutionNotifications"]
    assert "not checked" in note["message"]["text"]


def test_a_view_is_compared_unless_its_caller_opts_out(passed, monkeypatch):
    passed.write("new.py", "x = 1\n")
    ctx = open_context(passed.root)
    assert status(ctx, "r").stale and overview(ctx)[0].stale
    monkeypatch.delattr(content, "present")  # So that a read of the project fails.
    assert status(ctx, "r", NOT_READ).verdict_text == "PASS (not checked)"
    assert Project(passed.root).status("r").stale is None
    assert Project(passed.root).status().checkpoint == 1
