"""xreview's own processes die or stop."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.rig.bench import FOREVER, NO_GRACE, PASS, READ, child, kill, sleeper
from tests.rig.project import until
from tests.rig.scripts import PASSES, finding, says
from tests.test_diagnostics import SECRET, crash_log
from xreview_tui.core.actors import ProcessId
from xreview_tui.runtime.identity import identify
from xreview_tui.workflow.turns import detach

pytestmark = pytest.mark.slow

START = ("start", "--review-id", "r", "--author", "claude", "--reviewer", "codex", "--json")
DIES_BEFORE_SETTLING = """
from xreview_tui.workflow.supervisor import runner
runner.record_result = lambda *_: signal.raise_signal(signal.SIGKILL)
"""


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "9999"], env={"PATH": os.environ["PATH"]}) as process:
        yield process
        process.kill()


def run_of(project):
    ctx = project.context()
    return ctx.run_files(ctx.ledger.review_named(ctx.project_id, "r"))


def killed_at(project, function, call, *args):
    """Runs a command that gets SIGKILL as it calls `function` for the `call`th time."""
    module, _, name = function.rpartition(".")
    program = f"""
import itertools, signal, sys, {module} as module
from xreview_tui.cli.dispatch import run
real, calls = module.{name}, itertools.count(1)
def dying(*args, **options):
    return signal.raise_signal(9) if next(calls) == {call} else real(*args, **options)
module.{name} = dying
run(sys.argv[1:])
"""
    done = subprocess.run([sys.executable, "-c", program, *args], cwd=project.root, check=False)
    assert done.returncode == -signal.SIGKILL


# The caller


def test_a_review_outlives_its_callers_whole_process_tree(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    with project.spawn(*START, start_new_session=True) as caller:
        latch.reached()
        for process in psutil.Process(caller.pid).children(recursive=True):
            process.kill()
        os.killpg(caller.pid, signal.SIGKILL)
        caller.communicate()  # The supervisor holds none of the caller's pipes.
    assert project.json("status", "r")["state"] in ("starting", "active")
    latch.release()
    assert project.json("wait", "r")["verdict"] == "PASS"
    project.assert_no_process_is_left()


def test_ctrl_c_cancels_the_review(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    heeds = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    progress = project.base / "progress"
    with progress.open("w") as stderr, project.spawn(*START, stderr=stderr, **heeds) as caller:
        try:
            until(lambda: "active" in progress.read_text(), "the caller to follow the review")
        finally:
            caller.send_signal(signal.SIGINT)
        review = json.loads(caller.communicate()[0])
    assert (caller.returncode, review["failure"]["code"]) == (130, "cancelled")
    project.assert_no_process_is_left()


def test_a_callers_open_stdin_and_spare_pipes_do_not_reach_the_review(project):
    latch, (reader, writer) = project.latch(), os.pipe()
    project.codex.plays([latch.step, *PASSES])
    with project.spawn(*START, "--detach", stdin=subprocess.PIPE, pass_fds=[writer]) as caller:
        os.close(writer)
        latch.reached()  # It has read to the end of its input.
        assert caller.wait() == 0
        with open(reader, "rb") as spare:
            os.set_blocking(reader, False)
            assert spare.read() == b""
    assert "len(values)" in project.codex.prompt


def test_an_inherited_habit_of_ignoring_children_hides_no_exit_status(project, monkeypatch):
    real = detach._spawn

    def spawn_ignoring():
        before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        try:
            return real()
        finally:
            signal.signal(signal.SIGCHLD, before)

    monkeypatch.setattr(detach, "_spawn", spawn_ignoring)
    project.codex.plays([*PASSES, ["exit", 7]])
    assert project.start("r", code=3)["attempts"][0]["exit_code"] == 7


def test_a_refused_start_leaves_no_spare_supervisor(project):
    with project.spawn("start", "--author", "nobody") as caller:
        caller.communicate()
    assert caller.returncode == 2
    project.assert_no_process_is_left()


def test_a_start_killed_during_its_snapshot_is_dead_and_can_be_rechecked(bench):
    killed_at(bench.project, "xreview_tui.workflow.turns.launch.freeze", 1, *START)
    assert (bench.wait().code, bench.status()["state"], bench.status()["orphan"]) == (
        3,
        "dead",
        True,
    )
    assert bench.project.json("recheck", "r")["verdict"] == "PASS"


# The supervisor


@pytest.mark.parametrize("leaves", ["pass", "os.setsid()"], ids=["in_its_group", "in_a_new_one"])
def test_a_killed_supervisor_is_dead_at_once_and_takes_the_reviewer_with_it(bench, leaves):
    bench.held([["python", leaves], ["ignore_term"], child()])
    until(lambda: bench.status()["state"] == "active")
    kill(bench.supervisor())
    review = bench.status()
    assert (review["state"], review["orphan"], review["verdict"]) == ("dead", True, None)
    assert review["failure"]["code"] == review["attempts"][0]["outcome"] == "supervisor_lost"
    assert bench.wait().code == 3
    bench.assert_no_process_is_left()
    assert bench.project.json("verify", code=1)["reviews"][0]["problems"]

    assert bench.project.json("close", "--orphans")["checkpoint"] == 0
    assert bench.status()["attempts"][0]["ended_at"]
    assert bench.project.json("verify")["ok"]
    assert bench.rounds() == []


@pytest.mark.parametrize("ending", ["timeout", "close --force", "kill, then close"])
def test_stubborn_processes_end_and_a_bystander_is_untouched(bench, bystander, ending):
    bench.nursery.inject(NO_GRACE)
    latch = bench.held([["ignore_term"], child(detached=True)], [bench.expire(), FOREVER])
    if ending == "timeout":
        latch.release()
        bench.ends(bench.wait(), "timeout")
    elif ending == "close --force":
        assert bench.project.refused("close", "r") == "review_running"
        assert bench.project.json("close", "r", "--force")["closed"][0]["processes_stopped"] >= 2
    else:
        until(lambda: identify(bench.child()) in run_of(bench.project).registered())
        kill(bench.supervisor())
        assert bench.project.json("close", "r")["closed"][0]["processes_stopped"] >= 1
    assert identify(bench.child()) is None
    bench.assert_no_process_is_left()
    assert bystander.poll() is None


def test_a_child_that_was_never_registered_is_found_by_its_marker(bench):
    bench.nursery.inject(
        "from xreview_tui.runtime.locks import RunFiles\nRunFiles.register = lambda *_: 0"
    )
    leaves = sleeper()
    reviewer = bench.held([["python", leaves]]).reached()
    kill(psutil.Process(reviewer).ppid())
    assert bench.project.json("close", "r")["closed"][0]["processes_stopped"] >= 1
    bench.assert_no_process_is_left()


def test_where_the_kernel_neither_lists_nor_adopts_children_the_marker_finds_them(bench):
    bench.nursery.inject("""
from xreview_tui import system
system._from_psutil, system.IS_MAC = system._from_proc, True  # The test's own ids are Linux's.
""")
    leaves = sleeper()
    bench.ends(bench.gate([["python", leaves], child(), READ, PASS]), "completed")


def test_a_stopped_supervisor_is_stuck_and_a_cancel_ends_it(bench):
    bench.held()
    supervisor = psutil.Process(bench.supervisor())
    supervisor.suspend()
    (lock,) = (bench.project.state / "run").glob("[0-9]*.lock")

    def aged():
        lock.write_text(f"{time.monotonic() - 60:020.3f}")
        return bench.status()["state"] == "stuck"

    until(aged)
    assert bench.project.refused("close", "r") == "review_running"
    bench.project.json("cancel", "r")
    bench.ends(bench.wait(), "cancelled")


def test_a_silent_reviewer_is_quiet_and_is_left_alone(bench):
    bench.configure("quiet_after = 0.001")
    latch = bench.held()
    until(lambda: bench.status()["state"] == "quiet")
    latch.release()
    bench.ends(bench.wait(), "completed")


def test_a_reused_process_id_and_a_cut_list_of_ids_signal_nobody(bench, bystander):
    bench.held()
    kill(bench.supervisor())
    (listed,) = (bench.project.state / "run").glob("*.pids")
    listed.write_bytes(listed.read_bytes()[:-5])
    run_of(bench.project).register(ProcessId(bystander.pid, identify(os.getpid()).started))
    live = json.loads((bench.sandbox / "runtime.json").read_text())
    (bench.sandbox / "runtime.json").write_text(json.dumps(live | {"pid": bystander.pid}))
    assert bench.status()["state"] == "dead"
    assert bench.project.json("close", "r", "--force")["checkpoint"] == 0
    assert bystander.poll() is None


def test_a_supervisor_that_cannot_start_is_dead_with_its_last_words(bench):
    bench.nursery.inject("""
from xreview_tui.workflow.supervisor import runner
def broken():
    raise ImportError("no msgspec at https://me:hunter2@example.invalid")
runner.warm_up = broken
""")
    result = bench.gate([READ, PASS])
    assert (result.code, result.json["state"]) == (3, "dead")
    assert "ImportError: no msgspec" in result.json["failure"]["message"]
    assert "hunter2" not in result.out


def test_an_answer_whose_supervisor_died_before_settling_is_not_lost(bench):
    bench.nursery.inject(DIES_BEFORE_SETTLING)
    result = bench.gate(says("FAIL", finding()))
    assert (result.code, result.json["state"], result.json["verdict"]) == (3, "dead", None)
    bench.project.json("close", "r")
    assert (bench.rounds(), len(bench.status()["findings"])) == (["FAIL"], 1)


def test_a_pass_that_is_settled_late_does_not_overtake_a_newer_fail(bench):
    bench.nursery.inject(DIES_BEFORE_SETTLING)
    assert bench.gate([READ, PASS]).json["state"] == "dead"
    bench.nursery.injected = ""
    bench.reviewer.plays(says("FAIL"))
    bench.project.json("gate", "--author", "claude", "--close", code=1)
    bench.project.json("close", "r")
    assert bench.project.json("complete", code=1)["conditions"][2]["basis"] == "failed"


def test_one_member_of_a_panel_ends_without_touching_the_others_processes(bench):
    bench.nursery.inject(NO_GRACE)
    latch, other = bench.project.latch(), bench.project.latch()
    bench.project.claude.plays([child(detached=True), other.step, READ, PASS])
    bench.gate([latch.step, READ, PASS], "--reviewer", "claude", "--detach")
    other.reached()
    latch.release()
    until(lambda: "answered" in [member["state"] for member in bench.status()["members"]])
    assert identify(bench.child())
    other.release()
    bench.ends(bench.wait(), "completed")


# `close` and `sync`


@pytest.mark.parametrize("keep", [(), ("--keep-sandbox", "--reason", "evidence")])
def test_a_close_that_was_killed_half_way_is_finished_by_the_next(bench, keep):
    bench.gate([READ, PASS])
    victim = ("xreview_tui.workflow.reviews.closing.Closure", 1) if keep else ("os.rmdir", 2)
    killed_at(bench.project, *victim, "close", "r", *keep)
    assert (bench.status()["status"], bench.sandbox.exists()) == ("open", not keep)
    assert bench.project.json("close", "r", *keep)["checkpoint"] == 0
    review = bench.status()
    assert (review["status"], review["verdict"]) == ("closed", "PASS")
    if keep:
        assert os.path.isfile(f"{review['closure']['archive']}/workspace/calc.py")


@pytest.mark.parametrize(
    "victim",
    ["xreview_tui.snapshot.copy.write_atomically", "xreview_tui.workflow.turns.launch.Turn"],
)
def test_a_sync_that_was_killed_half_way_is_finished_by_the_next(bench, victim):
    bench.gate([READ, PASS])
    bench.project.write("calc.py", "changed = True\n")
    killed_at(bench.project, victim, 1, "sync", "r")
    assert bench.project.json("sync", "r")["state"] == "answered"
    assert (bench.project.workspace("r") / "calc.py").read_text() == "changed = True\n"
    assert bench.project.json("ask", "r", "--question", "Now?")["attempts"][-1]["eligible"]


def test_a_crash_of_the_supervisor_is_shown_with_its_log(bench):
    bench.nursery.inject("""
from xreview_tui.workflow.supervisor import conversation
def explode(*_): raise RuntimeError("lost with " + os.environ["SOME_API_KEY"])
conversation.run_attempt = explode
""")
    result = bench.gate([READ, PASS], env={"SOME_API_KEY": SECRET})
    assert (result.code, result.json["verdict"]) == (3, None)
    assert "in explode" in crash_log(result.json["failure"]["message"])
