"""`refine` converges or stops, and never touches the working tree."""

import pytest

from tests.rig.proofs import PROPER, TEST_FILE, WITNESS, edit, fixes, proves
from tests.rig.scripts import BUG, CALC, FAILS, PASSES, about, finding, says

pytestmark = pytest.mark.slow
YES = {"person": True, "stdin": "y\n"}
NO_TEST = [["answer", {"message": "No test shows it.", "command": None, "test": [], "fix": []}]]


def refine(project, *args, code=1):
    before = project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")
    view = project.json("refine", "--review-id", "r", "--author", "claude", *args, code=code)
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")) == before
    assert (project.root / "calc.py").read_text() == CALC
    return view


def comment(number):
    return fixes(edit(f"note{number}.py", "# tried\n"))


def test_its_pass_counts_once_a_person_has_applied_the_patch(confined):
    confined.codex.plays(FAILS, proves(), PASSES)
    confined.claude.plays(fixes())
    view = refine(confined, "--check", "python -BS calc.py", "--close", code=0)
    assert (view["refinement"]["outcome"], view["refinement"]["rounds"]) == ("passed", 2)
    assert view["stale"] and view["findings"][0]["open"] and view["checks"][0]["status"] == "passed"
    assert "if not values" in confined.codex.prompt and not confined.json("check", code=1)["ok"]
    assert confined.refused("apply", "r") == "person_required"
    assert "STALE: it is not for the working tree" in confined.run("show", "r").out
    assert confined.json("finish", code=1)["next"]["command"] == "xreview apply r"

    applied = confined.json("apply", "r", **YES)
    assert applied["stale"] is False and not applied["findings"][0]["open"]
    assert (confined.root / "calc.py").read_text() == CALC.replace(BUG, PROPER)
    assert (confined.root / TEST_FILE).exists() and confined.json("check")["ok"]
    assert confined.json("apply", "r", "--undo", person=True)["findings"][0]["open"]
    assert (confined.root / "calc.py").read_text() == CALC


def test_fixes_to_one_file_join_and_a_mild_finding_is_left_alone(confined):
    second, mild = finding("No docstring", line=1), finding("Slow", "WARN", line=2)
    both_fixed = says("PASS", about("F-02", "fixed", title="No docstring"))
    confined.codex.plays(says("FAIL", finding(), second, mild), proves(), NO_TEST, both_fixed)
    confined.claude.plays(fixes(), fixes(edit("calc.py", '"""Sums."""\ndef mean', "def mean")))
    view = refine(confined, "--min-severity", "block", code=0)
    assert (
        '+"""Sums."""' in view["refinement"]["diff"] and "not values" in view["refinement"]["diff"]
    )
    assert view["findings"][2]["proof"] is None and len(confined.claude.calls) == 2


def test_it_stops_when_no_fix_passes(confined):
    confined.codex.plays(FAILS, proves())
    confined.claude.plays(comment(1))
    patch = refine(confined)["refinement"]
    assert (patch["outcome"], patch["rounds"], patch["diff"]) == ("no_progress", 1, "")


def test_it_stops_when_a_round_settles_nothing(confined):
    confined.codex.plays(FAILS, NO_TEST, says("FAIL", about("F-01", "stands")))
    confined.claude.plays(comment(1))
    patch = refine(confined)["refinement"]
    assert (patch["outcome"], patch["rounds"]) == ("no_progress", 2)


def test_it_stops_when_a_fix_brings_a_settled_finding_back(confined):
    confined.configure("max_parallel = 1\ngate.max_rounds = 9\n")
    other = says("FAIL", finding("Too long", line=1))
    gone = says("PASS", about("F-02", "fixed", title="Too long"))
    confined.codex.plays(FAILS, proves(), other, NO_TEST, gone)
    forth, back = edit("calc.py", WITNESS, BUG), edit("calc.py", f"{BUG}  # short", WITNESS)
    confined.claude.plays(fixes(forth), fixes(back))
    patch = refine(confined)["refinement"]
    assert patch["outcome"] == "regressed" and "F-01" in patch["reason"]


def test_it_stops_at_an_escalation(confined):
    def next_round(number):
        fixed = about(f"F-0{number}", "fixed")
        return says("FAIL", fixed, finding(f"Problem {number + 1}", line=1))

    confined.codex.plays(FAILS, NO_TEST, next_round(1), NO_TEST, next_round(2))
    confined.claude.plays(comment(1), comment(2))
    view = refine(confined)
    assert view["refinement"]["outcome"] == "escalated" and view["escalate_to_user"]


def test_it_stops_at_the_budget(confined):
    confined.configure("budget.daily_attempts = 2\n")
    confined.codex.plays(FAILS, proves())
    assert refine(confined)["refinement"]["outcome"] == "over_budget"
    assert confined.claude.calls == []


def test_a_finding_that_is_not_reproduced_goes_back_to_the_reviewer_unfixed(confined):
    withdrawn = says("PASS", about("F-01", "withdrawn"))
    confined.codex.plays(FAILS, proves("import calc\n"), NO_TEST, withdrawn)
    patch = refine(confined, code=0)["refinement"]
    assert (patch["outcome"], patch["diff"]) == ("passed", "") and confined.claude.calls == []
    assert "not_reproduced" in confined.codex.prompt


def test_it_can_be_cancelled(confined):
    latch = confined.latch()
    confined.codex.plays(FAILS, proves())
    confined.claude.plays([latch.step])
    refine(confined, "--detach", code=0)
    latch.reached()
    assert confined.json("cancel", "r")["refinement"]["outcome"] == "cancelled"
