"""A proof that comes with its finding, in the review's own answer."""

import json
import os
import signal

import pytest

from tests.rig.project import until
from tests.rig.proofs import COMMAND, fixes, proves
from tests.rig.scripts import finding, says

pytestmark = pytest.mark.slow


@pytest.fixture
def confined(confined):
    confined.configure("run = true\nmax_parallel = 1\n")
    return confined


def bringing(script, title="Empty", **rest):
    return finding(title, **rest) | {"proof": script[0][1]}


def outcomes(view):
    return [found["proof"] and found["proof"]["outcome"] for found in view["findings"]]


def test_a_finding_arrives_proved_and_a_bad_proof_costs_nothing(confined):
    malformed = finding("Malformed", line=1) | {"proof": {"command": "true", "test": "no list"}}
    refused = bringing(proves(path="../test_a.py"), "Refused")
    crashing = bringing(proves(command="kill -9 $$"), "Crashing")
    no_text = bringing(proves(command="true\0"), "No text")
    confined.codex.plays(says("FAIL", malformed, refused, bringing(proves()), crashing, no_text))
    view = confined.start("r", "--mode", "gate", code=1)
    assert (view["verdict"], view["failure"], len(confined.codex.calls)) == ("FAIL", None, 1)
    assert outcomes(view) == [None, "inconclusive", "proved", "inconclusive", "inconclusive"]
    assert view["findings"][2]["proof"]["brought"]


def test_prove_asks_only_for_what_did_not_arrive_proved(confined):
    both = bringing(proves()), bringing(proves("assert 0\n"), "Other")
    confined.codex.plays(says("FAIL", *both), proves())
    assert outcomes(confined.start("r", "--prove")) == ["proved", "proved"]
    assert len(confined.codex.calls) == 2


def test_no_run_and_its_setting_turn_it_off(confined):
    confined.codex.plays(says("FAIL", bringing(proves())))
    assert outcomes(confined.start("flag", "--no-run")) == [None]
    confined.configure("run = false\n")
    assert outcomes(confined.start("setting")) == [None]


def test_without_confinement_it_is_not_run(project):
    project.configure("run = true\n")
    project.codex.plays(says("FAIL", bringing(proves(command=f"touch {project.base}/ran"))))
    view = project.start("r")
    if "proofs were not run" not in " ".join(view["notices"]):
        assert view["findings"][0]["proof"]["confined_by"] == "sandbox-exec"
    assert view["verdict"] == "FAIL" and not (project.base / "ran").exists()


def test_a_slow_one_is_stopped(confined):
    confined.configure("run = true\nproof.timeout_sec = 2\n")
    slow, quick = proves(command="sleep 900"), proves(command="exit 127")
    confined.codex.plays(says("FAIL", bringing(slow), bringing(quick, "Other")))
    view = confined.start("r")
    assert view["verdict"] == "FAIL" and outcomes(view) == ["inconclusive"] * 2
    assert "ran out of the time" in view["findings"][0]["proof"]["reason"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_ending_it_keeps_the_verdict(confined, is_killed):
    confined.codex.plays(says("FAIL", bringing(proves(command=f"sleep 900; {COMMAND}"))))
    confined.start("r", "--detach")
    view = until(
        lambda: (
            "reviewed" in ((v := confined.json("status", "r"))["runtime"]["waiting"] or "") and v
        )
    )
    assert view["state"] == "active"
    if is_killed:
        os.kill(view["runtime"]["supervisor_pid"], signal.SIGKILL)
        confined.assert_no_process_is_left()
    view = confined.json("cancel", "r")
    assert (view["verdict"], view["failure"], outcomes(view)) == ("FAIL", None, [None])


def test_work_from_elsewhere_gets_nothing_of_the_users(confined):
    confined.write(".gitignore", "local.txt\n")
    confined.commit()
    confined.git("checkout", "-qb", "theirs")
    confined.write("theirs.py", "x = 1\n")
    confined.commit()
    confined.git("checkout", "-q", "-")
    confined.write("local.txt", "only here\n")
    confined.write("mine.py", "x = 1\n")
    named = json.dumps([str(confined.root / "local.txt")])
    confined.configure(f"run = true\nproof.readable = {named}\n")
    confined.codex.plays(says("FAIL", bringing(proves(command="cat local.txt; exit 127"))))

    def output(*arguments):
        return confined.start(*arguments)["findings"][0]["proof"]["runs"][0]["output"]

    assert "only here" in output("mine")
    assert "No such file" in output("theirs", "--commit", "theirs")


def test_nor_does_the_test_that_it_brought_when_a_fix_is_tried(confined, monkeypatch):
    confined.git("checkout", "-qb", "theirs")
    confined.commit()
    confined.git("checkout", "-q", "-")
    monkeypatch.setenv("FLAVOUR", "only here")
    confined.configure('run = true\nproof.env = ["FLAVOUR"]\n')
    confined.codex.plays(says("FAIL", bringing(proves(command=f'echo "[$FLAVOUR]"; {COMMAND}'))))
    confined.claude.plays(fixes())
    assert outcomes(confined.start("r", "--branch", "theirs")) == ["proved"]
    confined.json("fix", "r", "F-01")
    fix = confined.json("show", "r")["findings"][0]["fix"]
    assert (fix["outcome"], fix["runs"][0]["output"]) == ("verified", "[]\n")
