import copy
import json
import signal

import jsonschema
import msgspec
import pytest

from tests.rig.scripts import CALC, FAILS, PASSES, finding, says
from xreview_tui.config.home import bundled
from xreview_tui.integrations.export.verdict_format import VerdictFile, objections, schema

CHECKED = '[[check]]\ncommand = "true"\n'


def gate(project, *args, code=0, file="verdict.json", command="gate"):
    result = project.run(
        command, "--author", "claude", "--verdict-file", file, *args, env={"CI": "true"}
    )
    assert result.code == code, result.out + result.err
    return result


def written(project, file="verdict.json"):
    found = json.loads((project.root / file).read_text())
    jsonschema.validate(found, schema())
    return found


def problems(project, *args, file="verdict.json"):
    """As another job sees it: with a ledger that knows nothing."""
    elsewhere = project.base / "other-state"
    env = {"XREVIEW_HOME": str(elsewhere)}
    result = project.run("check", "--verdict-file", file, *args, "--json", env=env)
    codes = [problem["code"] for problem in result.json["problems"]]
    assert (result.code, result.json["ok"]) == ((1, False) if codes else (0, True))
    assert not (elsewhere / "ledger.sqlite3").exists()
    return codes


def test_the_published_schema_is_the_one_that_xreview_prints(project):
    printed = project.run("schema").json
    jsonschema.Draft202012Validator.check_schema(printed)
    assert printed == json.loads((bundled("adapters") / "verdict.schema.json").read_text())


def test_a_pass_holds_for_its_content_and_for_no_other(project):
    assert problems(project) == ["missing"]
    project.write(".xreview.toml", CHECKED)
    project.write(".env", "TOKEN=1\n")
    gate(project, "--trust-checks", "--close")
    assert [check["command"] for check in written(project)["checks"]] == ["true"]
    assert problems(project) == []
    assert project.json("check")["ok"], "the file must not make the ledger's own PASS stale"
    said = project.run("check", "--verdict-file", "verdict.json").out
    assert said.startswith("ok ") and "withheld from the reviewer: .env" in said

    project.commit("with the verdict file in it")
    assert problems(project) == []
    path = project.root / "verdict.json"
    text = path.read_text()
    for saved in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.replace("\n", "\r\n").encode(saved))
        assert problems(project) == []

    project.write("calc.py", CALC + "# later\n")
    assert problems(project) == ["other_content"]
    project.write("calc.py", CALC)
    project.write("extra.json", "{}")
    assert problems(project) == ["other_content"]


@pytest.mark.slow
def test_a_fail_a_failed_attempt_and_a_later_pass_each_replace_the_verdict(project):
    secret = "sk-ant-" + "a1" * 12
    project.codex.plays(says("PASS", finding(f"leaks {secret}")), [["exit", 1]])
    gate(project, "--review-id", "g", code=1)
    assert problems(project) == ["fail", "block_stands"]
    assert secret not in json.dumps(written(project))

    gate(project, "g", code=3, command="recheck")
    assert written(project)["verdict"] is None
    assert "no_verdict" in problems(project)

    project.json("mark", "g", "F-01", "refuted", "--note", "It is a sample.", person=True)
    project.codex.plays(PASSES)
    gate(project, "g", command="recheck")
    assert problems(project) == []


@pytest.mark.slow
def test_an_older_pass_survives_neither_a_refusal_nor_a_death(project):
    path, passed = project.root / "verdict.json", json.dumps(GOOD).encode()
    for refused in (["--reviewer", "claude"], ["--claims-file", "absent"], ["--detach"]):
        path.write_bytes(passed)
        gate(project, *refused, code=2)
        assert problems(project) == ["no_verdict"]

    path.write_bytes(passed)
    gate(project, "--check", "false", code=1)
    assert written(project)["checks"][0]["status"] == "failed"
    assert problems(project) == ["fail", "check_failed"]
    project.json("task", "drop-checks", "--reason", "It cannot pass.", person=True)

    path.write_bytes(passed)
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    with project.spawn("gate", "--author", "claude", "--verdict-file", path) as running:
        latch.reached()
        running.send_signal(signal.SIGKILL)
    assert problems(project) == ["no_verdict"]


@pytest.mark.parametrize(
    ("command", "args", "expected"),
    [
        ("gate", ["calc.py"], ["partial"]),
        ("start", ["--reviewer", "claude", "--allow-same-family"], ["advisory", "same_family"]),
    ],
)
def test_a_pass_from_a_lesser_review_is_red(project, command, args, expected):
    gate(project, *args, command=command)
    assert written(project)["verdict"] == "PASS"
    assert problems(project) == expected


def test_a_gate_on_the_last_commit_does_not_cover_the_branch(project):
    project.git("switch", "-qc", "work")
    project.commit()
    project.write("more.py", "MORE = 1\n")
    project.commit()
    gate(project, "--base", "HEAD~1")
    assert problems(project, "--base", "HEAD~1") == []
    assert problems(project, "--base", "main") == ["partial"]


def test_a_part_that_failed_leaves_no_verdict(project):
    project.write("guide.md", "How to use it.\n")
    project.configure("max_parallel = 1\n")
    project.codex.plays(PASSES, [["exit", 1]], PASSES)
    gate(project, "--parts", "auto", "--reviewer", "codex", code=3)
    outcomes = [part["outcome"] for part in written(project)["round"]["parts"]]
    assert sorted(outcomes) == ["completed", "completed", "nonzero_exit"]
    assert problems(project) == ["no_verdict"]


def test_untrusted_checks_are_written_as_a_fail(project):
    project.write(".xreview.toml", CHECKED)
    project.codex.plays(FAILS)
    gate(project, code=1, file="out/new/verdict.json")
    assert written(project, "out/new/verdict.json")["checks"][0]["status"] == "untrusted"
    assert project.codex.calls == []


def test_a_file_that_is_no_verdict_is_never_replaced(project):
    kept = {"package.json": '{"inner": {"format": "xreview-verdict"}}', "notes.md": "Mine.\n"}
    for name, text in kept.items():
        project.write(name, text)
    (project.root / "folder.json").mkdir()
    for name in (*kept, "calc.py", "README.md", "folder.json", "", "new.py"):
        assert project.refused("gate", "--author", "claude", "--verdict-file", name) == "bad_output"
    assert {name: (project.root / name).read_text() for name in kept} == kept
    assert (project.root / "calc.py").read_text() == CALC
    assert not (project.root / "new.py").exists() and project.codex.calls == []


@pytest.mark.parametrize("text", ["", '{"format": "xreview-verdict", "ver'])
def test_an_empty_or_cut_verdict_file_is_invalid_and_can_be_replaced(project, text):
    project.write("verdict.json", text)
    assert problems(project) == ["invalid"]
    gate(project, "--check", "false", code=1)
    assert written(project)["verdict"] == "FAIL"


DIGEST = "a" * 64
GOOD = {
    "format": "xreview-verdict",
    "version": 1,
    "xreview_version": "0.1.0",
    "written_at": "2026-01-01T00:00:00+00:00",
    "verdict": "PASS",
    "reason": None,
    "checks": [{"name": "tests", "command": "make test", "status": "passed", "exit_code": 0}],
    "round": {
        "review_id": "g",
        "mode": "gate",
        "scope": "task",
        "base": None,
        "content_digest": DIGEST,
        "iteration": 1,
        "authors": ["anthropic"],
        "parts": [
            {
                "name": "main",
                "reviewer": "codex",
                "family": "openai",
                "same_family": False,
                "models": [],
                "outcome": "completed",
                "verdict": "PASS",
                "content_digest": DIGEST,
            }
        ],
        "findings": [],
        "withheld_changes": [],
        "not_assessed": [],
        "receipt_problems": [],
        "escalate_to_user": False,
        "dispute_summary": None,
    },
}


def changed(path, value):
    document = holder = copy.deepcopy(GOOD)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        holder = holder[step]
    holder[last] = value
    return document


@pytest.mark.parametrize(
    ("path", "value", "code"),
    [
        ("reason", "Nothing that matters.", None),
        ("round", None, "part_missing"),
        ("round.parts", [], "part_missing"),
        ("round.parts.0.outcome", None, "part_missing"),
        ("round.parts.0.outcome", "timeout", "part_missing"),
        ("round.parts.0.verdict", "FAIL", "part_missing"),
        ("round.parts.0.content_digest", "b" * 64, "other_content"),
        ("round.parts.0.family", "scripted", "scripted"),
        ("round.parts.0.models", ["scripted-1"], "scripted"),
        ("round.parts.0.family", "anthropic", "same_family"),
        ("round.parts.0.family", None, "same_family"),
        ("round.parts.0.models", ["claude-opus-5"], "same_family"),
        ("round.parts.0.same_family", True, "same_family"),
        ("round.authors", [], "same_family"),
        ("round.receipt_problems", ["no seal"], "receipt_invalid"),
        ("checks", [], "check_missing"),
        ("checks.0.command", "make lint", "check_missing"),
        ("checks.0.status", "could_not_run", "check_failed"),
        ("checks.0.exit_code", None, "check_failed"),
    ],
)
def test_the_word_pass_is_not_enough(path, value, code):
    found = msgspec.convert(changed(path, value), VerdictFile)
    codes = [problem.code for problem in objections(found, DIGEST, ["make test"])]
    assert codes == ([code] if code else [])


def test_the_projects_own_checks_are_required_of_the_verdict(project):
    project.write(".xreview.toml", CHECKED)
    project.write("verdict.json", json.dumps(GOOD))
    assert problems(project) == ["check_missing", "other_content"]


def test_the_reader_and_the_schema_reject_the_same_files(project):
    short = {key: value for key, value in GOOD.items() if key != "checks"}
    odd = [changed("version", 2), changed("verdict", "pass"), changed("round.waived", True)]
    for document in (*odd, short, [], {"verdict": "PASS"}):
        project.write("verdict.json", json.dumps(document))
        assert problems(project) == ["invalid"]
        assert not jsonschema.Draft202012Validator(schema()).is_valid(document)
    project.write("verdict.json", "[" * 100_000)
    assert problems(project) == problems(project, file=".") == ["invalid"]
