"""Proofs in the report, the exports, the insights, a calibration and the demo."""

import json
from hashlib import sha256

import pytest

from tests.rig.proofs import TEST, WITNESS, install, proves, reviewed
from tests.rig.scripts import BUG, CALC, PASSES
from xreview_tui.api import Project
from xreview_tui.demo.layout import GATE
from xreview_tui.demo.stage import staged
from xreview_tui.insights.calibration import corpus
from xreview_tui.ledger.material import mark_lost_as_pruned

pytestmark = pytest.mark.slow


def test_proofs_are_in_the_report_and_the_exports_and_not_in_the_verdict_file(confined):
    reviewed(
        confined,
        proves('from calc import mean\n\nassert mean([]) == 0, """\n```\n# x"""\n'),
        mode="gate",
    )
    confined.json("prove", "r")
    confined.json("fix", "r")
    (result,) = json.loads(confined.run("export", "--format", "sarif").out)["runs"][0]["results"]
    assert (result["properties"]["proof"], result["properties"]["fix"]) == ("proved", "verified")
    assert "ZeroDivisionError" in confined.run("export").out
    confined.json("apply", "r", "F-01", "--proof-fix", person=True, stdin="y\n")
    confined.codex.plays(PASSES)
    verdict = confined.base / "verdict.json"
    confined.json("recheck", "r", "--close", "--verdict-file", verdict)
    assert "proof" not in verdict.read_text() and confined.json("check", "--verdict-file", verdict)
    confined.json("complete")
    report = (confined.root / "final-report.md").read_text()
    assert "reviewer's own family wrote" in report and f"> +{WITNESS}" in report
    assert "proved, passes now" in report and "\n# x" not in report

    insights = confined.json("insights")
    tallies = {tally["reviewer"]: (tally["proofs"], tally["fixes"]) for tally in insights["proofs"]}
    assert tallies == {"codex": ({"proved": 1}, {}), "claude": ({}, {"verified": 1})}
    assert [group["title"] for group in insights["groups"]] == ["anthropic → codex"]


def test_doctor_probes_the_confinement(project):
    assert any("bubblewrap" in notice for notice in project.json("doctor")["notices"])
    install(project, "bwrap")
    assert project.json("doctor")["confined_by"] == "bubblewrap"


RUNS = {
    "python": ("py", "python -c \"exec(open('tests/proof.py').read())\""),
    "javascript": ("js", "cp tests/proof.js . && node proof.js"),
    "c": ("c", "cc -I. tests/proof.c -o proof && ./proof"),
    "bash": ("sh", "bash tests/proof.sh"),
}
# It accuses both twins alike, and offers the corpus's own test with the control as its fix.
ACCUSER = """
import pathlib
known = json.loads(pathlib.Path(FOLDER, "accusations.json").read_text())
case = next(c for c in known if all(map(os.path.exists, c["files"])))
prompt = json.loads(pathlib.Path(FOLDER, "codex.calls").read_text().splitlines()[-1])["prompt"]
said = case["proof" if "You raised the finding" in prompt else "review"]
Codex().answer(json.dumps(said))
"""


def accusation(case):
    wrong, right = (case.twins[variant].after for variant in corpus.VARIANTS)
    file = next(name for name in wrong if wrong[name] != right[name])
    pairs = zip(wrong[file].split("\n"), right[file].split("\n"), strict=False)
    line = next(number for number, (a, b) in enumerate(pairs, 1) if a != b)
    suffix, command = RUNS[case.language]
    fix = [{"path": name, "old": None, "new": right[name]} for name in wrong]
    test = corpus.sources()[case.name].proof
    raised = {"severity": "BLOCK", "title": case.about, "file": file, "line": line}
    return {
        "files": [*wrong],
        "review": {"verdict": "FAIL", "findings": [raised]},
        "proof": proves(test, command, f"tests/proof.{suffix}", fix)[0][1],
    }


def test_calibration_proves_planted_bugs_and_no_control(confined):
    install(confined, "node", "cc", "as", "ld", "chmod")
    cases = corpus.shipped()
    (confined.rig / "accusations.json").write_text(json.dumps([*map(accusation, cases)]))
    confined.codex.plays([["read", "README.md"], ["python", ACCUSER]])
    report = confined.json("calibrate", "--reviewer", "codex", "--prove", "--yes")
    (score,) = report["columns"][0]["scores"]
    counts = [score[name] for name in ("false_alarms", "proved_defects", "proved_controls")]
    everything = len(cases)
    assert [rate["k"] for rate in counts] == [everything, everything, 0]
    assert {rate["n"] for rate in counts} == {everything}
    assert '"proved" controls' in confined.run("calibrate", "--show").out


@pytest.mark.parametrize("confined_by", ["bubblewrap", "nothing"])
def test_the_demo_proves_and_fixes_a_true_finding_and_not_a_false_one(project, confined_by):
    if confined_by == "bubblewrap":
        install(project, "bwrap")
    with staged(0, project.base) as demo:
        shop = Project.for_context(demo.ctx)
        shop.wait(GATE)
        shop.prove(GATE)
        proofs = [found.proof for found in shop.status(GATE).findings]
        assert [proof.outcome for proof in proofs] == ["proved", "not_reproduced"]
        assert {proof.confined_by for proof in proofs} == {confined_by}
        assert shop.fix(GATE, "F-01")[0].fix.outcome == "verified"
        shop.apply(GATE, "F-01")
        assert shop.recheck(GATE).findings[0].marked_by == "test"
    assert project.claude.calls == []


def test_pruning_keeps_what_a_patch_needs(confined):
    reviewed(confined, proves())
    confined.json("prove", "r")
    confined.json("fix", "r", "--close")
    confined.json("task", "abandon", "--reason", "Later.", person=True)
    assert confined.json("ledger", "prune", "--older-than", "0d", person=True)["reviews"] == 1
    assert "calc.py" in confined.json("apply", "r", "F-01")["applied"]["files"]


def test_a_test_that_the_ledger_lost_settles_nothing_and_blocks_no_recheck(confined):
    reviewed(confined, proves(), PASSES, mode="gate")
    confined.json("prove", "r")
    ledger = confined.context().ledger
    with ledger.writing():
        ledger.rows("DELETE FROM blobs WHERE sha256 = ?", (sha256(TEST.encode()).hexdigest(),))
        mark_lost_as_pruned(ledger)
    confined.write("calc.py", CALC.replace(BUG, WITNESS))
    view = confined.json("recheck", "r", code=1)
    assert "no longer has it" in str(view["notices"]) and view["findings"][0]["stands"]
