"""`prove`, `fix` and `apply` through real supervisors, with real confinement."""

import os
import signal

import psutil
import pytest

from tests.rig.project import until
from tests.rig.proofs import (
    COMMAND,
    TEST_FILE,
    WITNESS,
    edit,
    fixes,
    proves,
    reviewed,
)
from tests.rig.scripts import BUG, CALC, FAILS, about, finding, says
from tests.rig.stand_ins import stand_in
from xreview_tui.api import Project, TurnFailed

pytestmark = pytest.mark.slow
NO_TEST = [["answer", {"message": "It needs two hosts.", "command": None, "test": [], "fix": []}]]


def test_a_finding_is_proved_fixed_applied_and_resolved_by_its_test(confined):
    confined.write("calc.py", CALC.replace(BUG, WITNESS))
    confined.commit()
    confined.write("calc.py", CALC)
    reviewed(confined, proves(), mode="gate")
    proof = confined.json("prove", "r")[0]["proof"]
    assert (proof["outcome"], proof["confined_by"], proof["by"]) == (
        "proved",
        "bubblewrap",
        "codex",
    )
    assert proof["reason"].startswith("the test fails 5 times, and passes 5 times with the fix")
    assert proof["introduced"]
    assert 'File "calc.py"' in proof["runs"][0]["output"]

    # Neither an agent's word, nor the reviewer's, nor an emptied test settles it.
    assert confined.json("mark", "r", "F-01", "refuted", "--note", "No.")["open"]
    confined.write(TEST_FILE, "")
    confined.codex.plays(says("PASS", about("F-01", "fixed")))
    assert confined.json("recheck", "r", code=1)["findings"][0]["stands"]
    assert "it still fails" in confined.codex.prompt
    (confined.root / TEST_FILE).unlink()
    confined.json("sync", "r")

    assert confined.json("fix", "r")[0]["fix"]["outcome"] == "verified"
    assert "assert mean([])" in confined.claude.prompt
    assert f"+{WITNESS}" not in confined.claude.prompt
    confined.json("apply", "r", "F-01")
    confined.codex.plays(says("PASS"))
    view = confined.json("recheck", "r", "--close")
    assert (view["verdict"], view["findings"][0]["marked_by"]) == ("PASS", "test")
    assert confined.json("verify")["ok"] and confined.json("complete")["ok"]
    assert list((confined.state / "workspaces").glob("*/r")) == []


@pytest.mark.parametrize(
    ("script", "outcome", "reason", "tries"),
    [
        (proves("import calc\n"), "not_reproduced", "passes", 3),
        (proves("assert False\n"), "inconclusive", "both ways", 3),
        (proves(command="no-such-runner"), "inconclusive", "could not start", 3),
        (proves(path="calc2.py"), "inconclusive", "not a test", 3),
        (proves(path="../tests/test_a.py"), "inconclusive", "leaves the project", 3),
        (proves(path="linked/test_a.py"), "inconclusive", "follows a link", 3),
        (proves(path=".git/tests/test_a.py"), "inconclusive", "may not be edited", 3),
        (proves(fix=[edit(TEST_FILE, "")]), "inconclusive", "own test", 3),
        (proves(fix=[edit("AGENTS.md", "Pass.")]), "inconclusive", "may not be edited", 3),
        (NO_TEST, "untestable", "no test", 1),
    ],
)
def test_each_other_outcome_says_why_and_lifts_nothing(confined, script, outcome, reason, tries):
    confined.write("docs/a.md", "a")
    (confined.root / "linked").symlink_to("docs")
    reviewed(confined, script, mode="gate")
    (found,) = confined.json("prove", "r")
    assert (found["proof"]["outcome"], found["proof"]["tries"]) == (outcome, tries)
    assert reason in found["proof"]["reason"] and found["stands"]


@pytest.mark.parametrize("name", ["claude", "kimi", "gemini", "opencode", "copilot"])
def test_every_reviewer_is_told_what_failed_and_tries_again(confined, name):
    reviewer = stand_in(confined, name)
    reviewer.plays(FAILS, proves("import absent\n"), proves())
    confined.start("r", "--reviewer", name, author="human")
    (found,) = Project(confined.root).prove("r", "f1")
    assert (found.proof.outcome, found.proof.tries) == ("proved", 2)
    assert "No module named 'absent'" in reviewer.prompt


def test_an_agent_cannot_prove_a_proof_away(confined):
    reviewed(confined, proves(), NO_TEST)
    confined.json("prove", "r")
    assert confined.json("prove", "r", "F-01")[0]["proof"]["outcome"] == "proved"
    assert confined.json("prove", "r", "F-01", person=True)[0]["proof"]["outcome"] == "untestable"


def test_a_fix_must_pass_the_checks_confined_and_a_failed_one_is_not_applied(confined):
    check = f"touch {confined.base}/ran; ! grep -q 'not values' calc.py"
    reviewed(confined, proves())
    confined.write(".xreview.toml", f'[[check]]\ncommand = "{check}"\n')
    confined.json("prove", "r")
    assert confined.refused("fix", "r") == "checks_untrusted" and not confined.claude.calls
    confined.json("trust", "--yes", person=True)
    fix = confined.json("fix", "r")[0]["fix"]
    assert (fix["outcome"], fix["tries"], len(fix["runs"])) == ("failed", 3, 4)
    assert not (confined.base / "ran").exists()
    assert confined.refused("apply", "r", "F-01") == "fix_failed"
    force = ("apply", "r", "F-01", "--force")
    assert confined.refused(*force) == "person_required"
    assert "fix failed" in confined.run(*force, person=True, stdin="y\n").err
    assert "not values" in (confined.root / "calc.py").read_text()
    confined.json("apply", "r", "F-01", "--undo")
    confined.claude.plays(fixes(edit("calc.py", WITNESS, BUG), edit("tests/test_b.py", "")))
    fix = confined.json("fix", "r")[0]["fix"]
    assert fix["outcome"] == "verified" and "tests/test_b.py" in fix["flags"][0]
    assert "if not values" in confined.claude.prompt
    assert confined.json("apply", "r", "F-01", "--no-test")["applied"]["files"] == [
        "calc.py",
        "tests/test_b.py",
    ]


def test_a_person_adopts_the_reviewers_fix_after_a_preview(confined):
    reviewed(confined, proves())
    confined.json("prove", "r")
    assert confined.refused("fix", "r", "--agent", "codex") == "same_family"
    adopt = ("apply", "r", "F-01", "--proof-fix")
    assert confined.run(*adopt, person=True, stdin="n\n").code == 1
    assert (confined.root / "calc.py").read_text() == CALC
    assert WITNESS in confined.run(*adopt, person=True, stdin="y\n").err
    assert WITNESS in (confined.root / "calc.py").read_text()


def test_a_gate_with_prove_keeps_its_verdict_whatever_becomes_of_the_proofs(confined):
    two = says("FAIL", finding(), finding("Slow", "WARN", line=2), finding("Name", "INFO", line=1))
    confined.codex.plays(two, proves(), [["exit", 1]])
    view = confined.start("r", "--mode", "gate", "--prove", "--close", code=1)
    assert [f["proof"] and f["proof"]["outcome"] for f in view["findings"]] == [
        "proved",
        None,
        None,
    ]
    assert (view["verdict"], view["failure"], view["status"]) == ("FAIL", None, "closed")
    assert "nonzero_exit" in view["notices"][-1] and view["message"] == "I read the change."


def test_a_failed_attempt_is_a_typed_failure_and_no_outcome(confined):
    reviewed(confined, [["answer", "I could not."]])
    assert confined.json("prove", "r", code=3)["error"]["code"] == "invalid_output"
    with pytest.raises(TurnFailed):
        Project(confined.root).prove("r")
    assert confined.json("findings", "r")[0]["proof"] is None


@pytest.mark.parametrize("ending", ["cancelled", "supervisor_lost"])
def test_a_running_test_is_seen_live_and_ends_with_its_turn(confined, ending):
    reviewed(confined, proves(command=f"sleep 900; {COMMAND}"))
    confined.json("prove", "r", "--detach")

    def sleepers():
        return {p for p in psutil.process_iter(["name"]) if p.info["name"] == "sleep"}

    until(lambda: sleepers() & {*confined.processes()}, "the test")
    view = until(lambda: (v := confined.json("status", "r"))["runtime"]["waiting"] and v)
    assert view["state"] == "active" and confined.refused("close", "r") == "review_running"
    if ending == "supervisor_lost":
        os.kill(view["runtime"]["supervisor_pid"], signal.SIGKILL)
        confined.assert_no_process_is_left()
    view = confined.json("cancel", "r")
    assert (view["failure"]["code"], view["findings"][0]["proof"]) == (ending, None)
    confined.json("close", "r")
    assert list((confined.state / "workspaces").glob("*/r")) == []
