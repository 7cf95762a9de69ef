import shutil
import subprocess

import pytest

from tests.rig.project import until
from tests.rig.scripts import FAILS, PASSES
from xreview_tui.core.actors import Actor
from xreview_tui.insights.turn_commit import commit_turn
from xreview_tui.insights.turns import AgentTurn, review_turn
from xreview_tui.runtime.caller import Caller
from xreview_tui.workflow.scratch_projects import scratch_project

pytestmark = pytest.mark.slow

CLAUDE = Caller(Actor("agent", "claude"), ("claude",), "s1")
KEY = "sk-ant-" + "a1" * 20


def send(project, request="Add a mean.", answer="Done.", caller=CLAUDE):
    ctx = project.context()
    ctx.caller = caller
    review_turn(ctx, request, answer, "s1")


def changed_by(project, request, session="s1"):
    """The files in the turn's diff, beside the account of the turn."""
    ctx = project.context()
    side = scratch_project(ctx, ctx.home / "side")
    said = {"request": request, "answer": "Done.", "session": session}
    turn = AgentTurn(root=b"", home=b"", settings=ctx.settings, caller=CLAUDE, **said)
    if (commit := commit_turn(ctx, side, turn)) is None:
        return None
    argv = ["git", "diff", "--no-renames", "--name-only", "-z", f"{commit}^", commit]
    names = set(subprocess.check_output(argv, cwd=side.root, text=True).split("\0")[:-1])
    names.remove("AGENT-TURN.md")
    return names


def test_a_turn_review_runs_behind_the_agents_back_and_closes_itself(project):
    project.configure("gate.required = false\nrun = true")
    project.json("study", "freeze", "--baselines-only")
    project.write(".env", "PASSWORD=hunter2hunter2\n")
    latch = project.latch()
    project.codex.plays([latch.step, *FAILS])

    send(project, f"Add a mean. My key is {KEY}", "I added it and ran the tests.")
    latch.reached()
    assert project.run("checkpoint").out == "0\n"
    assert project.json("complete")["completed"]
    latch.release()
    project.assert_no_process_is_left()

    prompt = project.codex.prompt
    assert all(text in prompt for text in ("Add a mean.", "ran the tests", "+def mean", ".env"))
    assert KEY not in prompt
    assert "hunter2" not in prompt and "the tool `run`" not in prompt
    assert project.json("findings") == project.json("list") == []
    assert not list(project.base.glob("**/.review-sandboxes/[!.]*"))
    (group,) = project.json("insights", "--here", "--by", "subject,project")["groups"]
    assert (group["title"], group["totals"]["findings"]) == ("turn, project", 1)
    assert "mean([]) divides by zero" in project.run("insights", "turns").out
    assert len(project.context().ledger.rows("SELECT 1 FROM study_scores")) == 1


def test_a_turn_with_no_change_is_reviewed_on_its_answer(project):
    project.commit()
    project.codex.plays(PASSES[1:])
    send(project, "What does mean do?", "It returns the median.")
    until(lambda: project.codex.calls, "the review")
    project.assert_no_process_is_left()

    assert "It returns the median." in project.codex.prompt
    assert project.json("insights")["totals"]["answered"] == 1


def test_a_turn_review_that_cannot_start_shows_in_the_log(project):
    send(project, caller=Caller(Actor("agent")))
    until(lambda: "1 turn review could not start" in project.run("insights").out)
    assert "Who wrote this work is unknown" in project.run("insights").out


def test_each_turn_shows_only_its_own_change(project):
    assert changed_by(project, "one") == {"calc.py"}
    assert changed_by(project, "one") is None
    assert changed_by(project, "two") == set()

    project.write('odd "name"\n.py', "x = 1\n")
    (project.root / "README.md").unlink()
    project.commit()
    project.write(".env", "TOKEN=1\n")
    assert changed_by(project, "three") == {'odd "name"\n.py', "README.md"}

    project.git("switch", "-q", "-c", "elsewhere", "HEAD^")
    project.write("new.py", "y = 2\n")
    assert changed_by(project, "four") == {"new.py"}


def test_a_turn_after_the_project_dropped_its_history_starts_from_the_last_commit(project):
    changed_by(project, "one")
    project.write("README.md", "Rewritten.\n")
    project.git("commit", "-q", "--amend", "-m", "again", "README.md")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    assert changed_by(project, "two") == {"calc.py"}


def test_without_git_the_first_turn_claims_no_change_and_the_next_has_its_own(project):
    shutil.rmtree(project.root / ".git")
    assert changed_by(project, "one") == set()
    project.write("calc.py", "changed\n")
    assert changed_by(project, "two") == {"calc.py"}
