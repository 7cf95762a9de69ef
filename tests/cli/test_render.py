"""A review, as the command line prints it."""

import pytest

from tests.rig.scripts import PASSES, says


def test_a_pass_says_briefly_what_was_not_assessed(project):
    gaps = [f"gap {number} {'x' * 300}" for number in range(9)]
    project.codex.plays(says("PASS", not_assessed=gaps))
    gate = project.run("gate", "--author", "claude", "--review-id", "g")
    for text in (gate.out, project.run("status", "g").out, project.run("wait", "g").out):
        (said,) = [line for line in text.split("\n") if "Not assessed" in line]
        assert "gap 0" in said and "more" in said and "`xreview show g`" in said and len(said) < 400
    shown = project.run("show", "g").out
    assert all(shown.count(f"gap {number} ") == 1 for number in range(9))


def test_evidence_that_the_project_does_not_require_is_not_missed(project):
    result = project.run("gate", "--author", "claude")
    assert "verdict: PASS" in result.out and "evidence" not in result.out + result.err


def test_a_change_that_the_diff_cannot_show_is_not_assessed(project):
    project.configure("limits.file_bytes = 2000\n")
    project.write("guard.py", "require_admin()\n" * 200)
    project.commit()
    project.write("guard.py", "pass\n")
    project.write("run.wasm", b"\0asm" + bytes(40))
    review = project.start("r")
    binary, removed = review["not_assessed"]
    assert "run.wasm" in binary and "guard.py" in removed
    assert "guard.py" in str(review["notices"])


@pytest.mark.slow
def test_a_failed_attempt_is_in_the_status_and_offers_another(project):
    project.codex.plays([["exit", 1]], PASSES)
    shown = project.run("start", "--review-id", "r", "--author", "claude").out
    assert "Next:\n  xreview recheck r\n  xreview log r\n  xreview close r" in shown
    assert project.run("status").out == "checkpoint 1, 1 failed\n"
    assert project.json("recheck", "r")["verdict"] == "PASS"
    assert project.json("status")["failed"] == 0
