"""The demo: what it holds, that it can be finished, and that it stays in its own folder."""

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.rig.project import until
from tests.rig.proofs import install
from tests.ui.driver import control_room
from tests.ui.tour import tour
from xreview_tui.core.reviews import Request
from xreview_tui.demo.defects import DEFECTS
from xreview_tui.demo.layout import GATE, ORPHAN, PLAN, Layout
from xreview_tui.demo.stage import staged
from xreview_tui.ui.demo_room import DemoRoom
from xreview_tui.workflow.findings import triage
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.status import overview, status
from xreview_tui.workflow.reviews import cleanup, follow_ups
from xreview_tui.workflow.turns.waiting import wait

HELD = 1e9


@pytest.fixture
def temp(project):
    (folder := project.base / "temp").mkdir()
    return folder


def marks(view):
    return {finding.id: finding.mark for finding in view.findings}


def recheck(ctx, name):
    follow_ups.recheck(ctx, name, Request())
    return wait(ctx, name)


@pytest.mark.parametrize(("confined", "size"), [(True, (120, 34)), (False, (80, 24))])
@pytest.mark.slow
async def test_following_the_guide_completes_the_task(project, temp, confined, size):
    project.unconfigure()
    if confined:
        install(project, "bwrap")
    with staged(HELD, temp) as demo:
        ctx = demo.ctx
        views = {view.review_id: view for view in overview(ctx)}
        assert [name for name, view in views.items() if view.running] == [GATE, PLAN]
        assert [name for name, view in views.items() if view.orphan] == [ORPHAN]
        assert cleanup.footprint(ctx, views[ORPHAN]).processes

        async with control_room(ctx, size, make=DemoRoom) as user:
            await tour(user, demo, lambda _: asyncio.sleep(0), confined)
        gate, attempts = status(ctx, GATE), ctx.ledger.attempts(get_review(ctx, GATE).uid)
        settled = [(f.mark, f.marked_by, f.grounded) for f in gate.findings]
        assert settled == [("resolved", "test", True), ("withdrawn", "reviewer", True)]
        assert (gate.findings[0].proof.brought, gate.labels) == (confined, ("scripted",))
        assert [ran.exit_code for ran in attempts[0].ended.commands] == [0, 0, 1] * confined
        every = attempts + ctx.ledger.attempts(get_review(ctx, PLAN).uid)
        assert not any(attempt.ended.run_tool_failed for attempt in every)
        assert "scripted" in (ctx.root / "final-report.md").read_text()
    assert (list(temp.iterdir()), project.processes()) == ([], [])
    assert os.environ["XREVIEW_HOME"] == str(project.state) and not project.state.exists()


@pytest.mark.slow
def test_the_answers_follow_what_the_code_does(project, temp):
    with staged(0, temp) as demo:
        ctx = demo.ctx
        assert all(defect.is_in(ctx.root) for defect in DEFECTS)
        assert wait(ctx, GATE).verdict == "FAIL"
        auth = ctx.root / "shop/auth.py"
        source = auth.read_text()
        auth.write_text(source.replace('claims["exp"] < 0', 'claims["exp"] < 0 + 0'))
        triage.mark(ctx, [(GATE, "F-01")], "resolved")
        second = recheck(ctx, GATE)
        assert (second.verdict, marks(second)["F-01"]) == ("FAIL", None)

        auth.write_text(source.replace('claims["exp"] < 0', 'now >= claims["exp"]'))
        assert marks(recheck(ctx, GATE))["F-01"] == "resolved"

        auth.write_text("this is not Python")
        assert DEFECTS[0].is_in(ctx.root)


@pytest.mark.slow
def test_it_runs_inside_any_agent_and_leaves_nothing(project, temp):
    project.unconfigure()
    (project.home / ".gitconfig").write_text("[commit]\ngpgsign = true\n")
    (project.home / ".claude").mkdir()
    (project.home / ".claude/settings.json").write_text("not JSON")
    around = {"CLAUDECODE": "1", "CODEX_THREAD_ID": "t", "CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    around |= {"GIT_DIR": str(project.root / ".git"), "XREVIEW_ACTIVE": "1", "TMPDIR": str(temp)}
    head = project.git("rev-parse", "HEAD")
    out, err = project.spawn("demo", "--json", env=os.environ | around).communicate()
    summary = json.loads(out)["summary"]
    assert (summary["checkpoint"], summary["orphans"], err) == (3, 1, "")
    assert (list(temp.iterdir()), project.processes()) == ([], [])
    assert not project.state.exists() and project.git("rev-parse", "HEAD") == head
    assert project.claude.calls == project.codex.calls == []


@pytest.mark.slow
def test_it_is_cleaned_up_after_a_kill_and_spares_what_is_the_users(project, temp):
    (own_theme := project.state / "themes" / "mine.toml").parent.mkdir(parents=True)
    own_theme.touch()
    script = (
        "import subprocess, sys, pathlib; from xreview_tui.demo.stage import staged\n"
        f"with staged({HELD}, pathlib.Path(sys.argv[1])):\n"
        "    print(subprocess.Popen(['sleep', '600']).pid, flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, temp], **pipes) as demo:
        editor = int(demo.stdout.readline())
        demo.send_signal(signal.SIGKILL)
    until(lambda: not list(temp.iterdir()), "the folder to go")
    until(lambda: [process.pid for process in project.processes()] == [editor], "the processes")
    os.kill(editor, signal.SIGKILL)
    assert own_theme.exists()


def test_without_a_terminal_the_control_room_and_the_demo_say_so(project):
    for command in ((), ("demo",)):
        result = project.run(*command)
        assert (result.code, "needs a terminal" in result.err) == (2, True)
    assert project.json()["summary"]["checkpoint"] == 0


@pytest.mark.parametrize(
    ("cli", "how", "ending"),
    [
        ("claude", "named", "scripted_reviewer"),
        ("claude", "disguised", "nonzero_exit"),
        ("codex", "disguised", "nonzero_exit"),
        ("command", "disguised", "nonzero_exit"),
        ("codex", "shim", "nonzero_exit"),
    ],
)
@pytest.mark.slow
def test_the_scripted_reviewer_never_passes_a_gate_outside_the_demo(project, cli, how, ending):
    layout = Layout(project.base)
    layout.pace.write_text("0")
    command = [sys.executable, "-m", "xreview_tui.demo.reviewer", str(layout.folder)]
    model = 'model = "scripted-demo"\n' if how == "named" else ""
    if how == "shim":
        shim = f'#!/bin/sh\nexec {shlex.join(command)} "$@" -m scripted-demo\n'
        project.codex.program.write_text(shim)
        project.configure('reviewers = ["codex"]')
    else:
        project.configure(
            f'reviewers = ["sly"]\n[profiles.sly]\ncli = "{cli}"\nfamily = "google"\npool = "own"\n'
            f"command = {json.dumps(command)}\n{model}"
        )
    said = project.run("gate", "--author", "human", "--close", "--json").json
    assert (said.get("error") or said["failure"])["code"] == ending
    assert project.json("check", code=1)["conditions"][2]["holds"] is False
