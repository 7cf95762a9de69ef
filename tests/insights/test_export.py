import csv
import io
import json

import pytest

from tests.insights.seeding import seed
from tests.rig.scripts import FAILS, about, says
from xreview_tui.core.errors import XreviewError
from xreview_tui.insights import export

KEY = "sk-ant-" + "a1" * 20


def test_an_export_holds_no_source_path_prose_or_secret(project):
    project.codex.plays(FAILS)
    project.start("acme-merger", "--close", "--task", "Private brief")
    project.json("mark", "acme-merger", "F-01", "debt", "--ref", "ACME-1", "--note", "Private")
    project.json("escaped", "acme-merger", "--class", "logic", "--note", "Private escape")
    seed(project.context(), [None], model="/home/dev/models/x.gguf", cli_version=f"1.0 {KEY}")

    for format_name in export.FORMATS:
        text = project.run("insights", "export", "--format", format_name).out.lower()
        assert "codex-cli" in text
        for private in ("acme", "private", "calc", "mean(", "values", "/", KEY, "gguf"):
            assert private not in text


def test_judgements_are_appended_and_leave_the_run_record_as_it_was(project):
    name = seed(project.context(), [None, None]).review_id
    before = project.run("insights", "export").out
    project.json("mark", name, "F-01", "resolved")
    project.json("adjudicate", project.json("adjudicate")[0]["id"], "material", person=True)
    project.json("escaped", name, "--class", "logic")

    after = project.run("insights", "export").out
    run, *judgements = map(json.loads, after.splitlines())
    assert after.startswith(before)
    assert (run["correctness"], run["block"], run["warn"], run["info"]) == ("UNKNOWN", 1, 1, 0)
    assert [(j["kind"], j["value"], j["source"], j["review"]) for j in judgements] == [
        ("mark", "resolved", "agent", run["review"]),
        ("label", "MATERIAL", "person", run["review"]),
        ("escape", "logic", "agent", run["review"]),
    ]


def test_an_exclusion_has_no_verdict_and_no_count_of_findings(project):
    seed(project.context(), outcome="timeout")
    (run,) = project.json("insights", "export")
    assert (run["eligible"], run["verdict"], run["block"], run["cost_usd"]) == (False, *[None] * 3)


def test_no_cell_starts_a_formula(project):
    seed(project.context(), prompt_version="=1+1", cli_version="@SUM(A1)", model="-2+3")
    (row,) = csv.DictReader(io.StringIO(project.run("insights", "export", "--format", "csv").out))
    assert row["prompt_version"] == "'=1+1"
    assert not [cell for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_writing_into_the_project_changes_neither_its_content_nor_its_files(project):
    seed(project.context())
    digest = project.json("check", code=1)["content_digest"]

    assert project.json("insights", "export", "-o", "runs.CSV")["format"] == "csv"
    assert (project.root / "runs.CSV").read_text().startswith("record,project,")
    assert project.json("check", code=1)["content_digest"] == digest
    assert project.refused("insights", "export", "-o", "README.md") == "bad_output"
    assert project.refused("insights", "export", "-o", "no/such.csv") == "bad_output"


def test_a_challenge_has_a_record_and_its_answer_is_no_verdict(project):
    project.codex.plays(FAILS)
    project.start("r")
    project.claude.plays(says("PASS", about("F-01", "withdrawn")))
    project.json("challenge", "r")

    runs = [(r["kind"], r["verdict"], r["block"]) for r in project.json("insights", "export")]
    assert runs == [("start", "FAIL", 1), ("challenge", None, None)]
    (tally,) = project.json("insights")["proofs"]
    assert (tally["challenges"], tally["cost_usd"]["total"]) == ({"refuted": 1}, 0.01)


def test_an_unknown_format_is_refused():
    with pytest.raises(XreviewError, match="xml"):
        export.render([], "xml")
