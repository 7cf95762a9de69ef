"""Every report, export and packet, on one ledger that holds every kind of turn."""

import csv
import io
import sys
from collections import Counter

import pytest

from tests.rig.project import Reviewer
from tests.rig.proofs import fixes, install, proves
from tests.rig.scripts import CALC, FAILS, PASSES, about, finding, says

pytestmark = pytest.mark.slow


def fill(project):
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    project.json("study", "freeze", "--baselines-only")

    project.write("calc.py", f"{CALC}# A diff that no later review keeps from being pruned.\n")
    project.codex.plays(FAILS)
    project.start("pruned", "--close")
    project.json("task", "abandon", "--reason", "Starting over.", person=True)
    assert project.json("ledger", "prune", "--older-than", "0d", person=True)["reviews"] == 1
    project.write("calc.py", CALC)

    project.codex.plays(FAILS, proves())
    project.claude.plays(fixes(), says("PASS", about("F-01", "withdrawn"), finding("Aside")))
    project.start("proved")
    for command in ("prove", "fix", "challenge"):
        project.json(command, "proved", "F-01")
    project.json("mark", "proved", "F-01", "debt", "--ref", "T-1", "--note", "Later.", person=True)

    project.write("other.py", "x = 1\n")
    project.codex.plays(says("FAIL", finding("No docstring", line=1, quote=None)), proves(), PASSES)
    project.claude.plays(fixes())
    project.json("refine", "--review-id", "refined", "--author", "claude", "--close")
    project.json("apply", "refined", person=True, stdin="y\n")

    project.codex.plays(PASSES)
    assert "carried" in project.json("gate", "--reuse", "--review-id", "carried")["labels"]
    project.json("ask", "carried", "--question", "Why?")
    project.json("escaped", "carried", "--class", "logic")

    Reviewer(project.rig, "gemini").plays(says("PASS", finding("Slow", "WARN", line=2, quote=None)))
    project.start("panel", "--reviewer", "codex,gemini", env={"GEMINI_API_KEY": "dummy"})

    project.codex.plays(PASSES)
    project.json("calibrate", "--cases", 1, "--reviewer", "codex", "--prove", "--yes")


def test_every_report_takes_in_every_kind_of_turn(project):
    fill(project)

    records = project.json("insights", "export")
    runs = [record for record in records if record["record"] == "run"]
    kinds = {"start": 5, "recheck": 1, "ask": 1, "prove": 2, "fix": 2, "challenge": 1}
    assert Counter(run["kind"] for run in runs) == kinds
    aside = [run for run in runs if run["kind"] in ("prove", "fix", "challenge")]
    assert {(run["verdict"], run["block"], run["eligible"]) for run in aside} == {
        (None, None, True)
    }
    table = project.run("insights", "export", "--format", "csv").out
    assert len(list(csv.DictReader(io.StringIO(table)))) == len(records)

    report = project.json("insights", "--by", "direction,subject,project,period,mode")
    totals = report["totals"]
    counts = [totals[key] for key in ("reviews", "answered", "carried", "excluded", "rounds")]
    assert counts == [5, 4, 1, 0, 5]
    costs = [totals["cost_usd"], *(tally["cost_usd"] for tally in report["proofs"])]
    assert sum(cost["n"] for cost in costs) == len(runs)
    spent = sum(run["cost_usd"] or 0 for run in runs)
    assert sum(cost["total"] or 0 for cost in costs) == pytest.approx(spent) and spent
    assert [(t["reviewer"], t["challenges"]) for t in report["proofs"]] == [
        ("claude", {"refuted": 1}),
        ("codex", {}),
    ]
    assert "5: 4 answered in 5 rounds, 1 carried" in project.run("insights").out

    packets = project.json("adjudicate", "--list")
    assert len(packets) == totals["findings"] == 4
    assert sum("pruned" in packet["diff"] for packet in packets) == 1
    project.run("adjudicate", person=True, stdin="m\n" * len(packets))
    status = project.json("study", "report")["status"]
    assert [status[key] for key in ("scored", "labelled", "excluded", "pruned")] == [3, 3, 1, 1]

    for command in (
        *("insights", "insights turns", "insights export", "escaped", "study status"),
        *("study report", "adjudicate --list", "adjudicate --agreement"),
        *("calibrate --list", "calibrate --show --by-case"),
    ):
        for form in ((), ("--json",)):
            result = project.run(*command.split(), *form)
            assert result.code == 0 and result.out, (command, result.err)
