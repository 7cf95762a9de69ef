"""What an agent reads is short, and tells the cases apart."""

import os
from unittest import mock

import pytest

from tests.rig.scripts import CALC, PASSES, about, finding, says


@pytest.mark.slow
def test_a_recheck_prints_what_changed_and_what_is_open(project):
    found = [finding(f"fault {n}", "WARN", explanation=f"Long text {n}.") for n in (1, 2, 3)]
    project.codex.plays(
        says("FAIL", *found),
        says("PASS", about("F-01", "fixed")),
        says("PASS", about("F-02", "fixed")),
    )
    project.start("r")
    project.write("calc.py", CALC + "# One.\n")
    project.json("recheck", "r")
    project.write("calc.py", CALC + "# Two.\n")

    printed = project.run("recheck", "r").out

    assert "fault 1" not in printed and "1 settled before this round" in printed
    assert "fault 2" in printed and "Long text 2." not in printed and "Long text 3." in printed
    assert len(project.json("wait", "r")["findings"]) == 3


def test_wait_tells_still_running_from_a_fail(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.start("r", "--detach")
    wait = ("wait", "r", "--timeout-sec", "0.01")
    assert project.json(*wait, code=1)["running"] is True
    assert project.run(*wait, "--exit-if-running", "75").code == 75
    latch.release()
    assert project.json("wait", "r", "--exit-if-running", "75")["running"] is False


def test_wait_gives_the_notices_on_stderr_with_json_too(project):
    project.write(".env", "TOKEN=1\n")
    project.start("r", "--detach")
    assert "withheld from the reviewer: .env" in project.run("wait", "r", "--json").err


def test_codexs_sandbox_is_named_when_it_has_network_and_no_ledger(project):
    real = os.access
    with mock.patch("os.access", lambda path, mode: mode != os.W_OK and real(path, mode)):
        refusal = project.json("start", code=2, env={"CODEX_THREAD_ID": "a"})["error"]
    assert refusal["code"] == "inside_sandbox" and str(project.state) in refusal["message"]
