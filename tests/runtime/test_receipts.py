"""Receipts, `verify`, and what may and may not be stored."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from tests.rig.bench import PASS, READ
from tests.rig.scripts import answer, finding, says
from xreview_tui import __version__
from xreview_tui.reviewers.profiles import cli_named

TOKEN = "sk-ant-api03-" + "Ab1" * 10
OWN_KEY = "no shape gives this one away"
# So long that the kept end of stderr begins inside what precedes it.
USAGE = "\nerror: unknown flag".ljust(15_990)


def ledger(project):
    return closing(sqlite3.connect(project.state / "ledger.sqlite3", isolation_level=None))


def unguarded(db):
    for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'").fetchall():
        db.execute(f"DROP TRIGGER {name}")
    return db


def rewrite(db, kind, changes, reseal=True):
    """`...` removes a field. Resealing is what a careful forger, or a bug, would do."""
    (body,) = db.execute("SELECT body FROM receipts WHERE kind = ?", [kind]).fetchone()
    body = json.dumps({k: v for k, v in (json.loads(body) | changes).items() if v is not ...})
    db.execute("UPDATE receipts SET body = ? WHERE kind = ?", [body, kind])
    if reseal:
        seal = sha256(body.encode()).hexdigest()
        db.execute("UPDATE receipts SET sha256 = ? WHERE kind = ?", [seal, kind])
        if kind == "started":
            rewrite(db, "ended", {"started_sha256": seal})


@pytest.mark.parametrize("each", ["claude"], indirect=True)
def test_the_first_receipt_precedes_the_launch_and_the_second_completes_it(each):
    latch = each.held()
    with ledger(each.project) as db:
        (first,) = db.execute("SELECT kind, body FROM receipts").fetchall()
        assert each.project.json("verify")["ok"]
        latch.release()
        attempt = each.ends(each.wait(), "completed")
        both = db.execute("SELECT kind, body FROM receipts ORDER BY rowid").fetchall()
        assert (first[0], both[0], both[1][0]) == ("started", first, "ended")
        for statement in ("UPDATE receipts SET body = ''", "DELETE FROM receipts"):
            with pytest.raises(sqlite3.IntegrityError, match="never"):
                db.execute(statement)
    prompt = each.reviewer.prompt.encode()
    naming = (each.sandbox / "stdout.jsonl").read_bytes().split(b"\n")[0]
    assert attempt == attempt | {
        "prompt_bytes": len(prompt),
        "prompt_sha256": sha256(prompt).hexdigest(),
        "cli_version": cli_named("claude").tested_version,
        "models_reported": [json.loads(naming)["model"]],
        "model_evidence": [sha256(naming).hexdigest()],
        "xreview_version": __version__,
    }
    assert len(attempt["runtime_sha256"]) == 64


TAMPERING = [
    ("started", {"reviewer": "other"}, False),
    ("ended", {"stdout_bytes": 1}, False),
    ("ended", {"started_sha256": "0" * 64}),
    *(
        ("started", {name: ...})
        for name in ("prompt_sha256", "prompt_bytes", "cli_version", "runtime_sha256", "turn")
    ),
    ("started", {"cli_version": None}),
    ("started", {"content_digest": "0" * 64}),
    ("started", {"review_id": "another"}),
    ("started", {"member": "another"}),
    ("started", {"turn": 2}),
    *(("ended", {name: ...}) for name in ("outcome", "input_complete", "answer", "exit_code")),
    ("ended", {"exit_code": 1}),
    ("ended", {"deadline_hit": True}),
    ("ended", {"workspace_unchanged": None}),
    ("ended", {"models_reported": ["gpt-6"]}),
    ("ended", {"answer": {"verdict": "FAIL"}}),
    "UPDATE receipts SET body = substr(body, 1, 50) WHERE kind = 'ended'",
    "UPDATE receipts SET body = '[]' WHERE kind = 'started'",
    "DELETE FROM receipts WHERE kind = 'ended'",
    "DELETE FROM receipts WHERE kind = 'started'",
    "DELETE FROM receipts",
]


@pytest.mark.slow
def test_no_tampered_missing_or_mismatched_field_gives_a_verdict(bench, subtests):
    project = bench.project
    bench.gate([READ, PASS], "--close")
    with ledger(project) as db, closing(sqlite3.connect(":memory:")) as honest:
        unguarded(db).backup(honest)
        for change in TAMPERING:
            with subtests.test(str(change)):
                db.execute(change) if isinstance(change, str) else rewrite(db, *change)
                assert bench.status()["verdict"] is None
                assert bench.wait().code == 3
                assert project.json("log", "r")[0]["verdict"] is None
                assert project.json("verify", "r", code=1)["reviews"][0]["problems"]
                gate = project.json("complete", code=1)["conditions"][2]
                assert gate["basis"] == "receipt_invalid"
            honest.backup(db)
    assert project.json("complete")["ok"]


@pytest.mark.parametrize(
    ("script", "forgery", "named"),
    [
        (says("PASS"), "DELETE FROM blobs", "stored prompt is missing"),
        (says("FAIL"), "UPDATE turns SET body = json_set(body, '$.verdict', 'PASS')", "its PASS"),
        (
            says("FAIL"),
            "UPDATE tasks SET body = json_set(body, '$.events[0].verdict', 'PASS')",
            "the task remembers another verdict",
        ),
    ],
    ids=["prompt", "turn", "round"],
)
@pytest.mark.slow
def test_verify_holds_receipts_against_what_they_name(bench, script, forgery, named):
    bench.gate(script, "--close")
    with ledger(bench.project) as db:
        db.execute(forgery)
    result = bench.project.run("verify")
    assert (result.code, named in result.out) == (1, True), result
    assert bench.project.run("complete").code == 1


def test_verify_goes_on_past_a_review_that_cannot_be_read(bench):
    bench.gate([READ, PASS])
    bench.project.start("other")
    with ledger(bench.project) as db:
        db.execute("UPDATE turns SET body = '{' WHERE review_uid = 1")
    reviews = bench.project.json("verify", code=1)["reviews"]
    assert {review["review_id"]: review["ok"] for review in reviews} == {"r": False, "other": True}


def test_an_upgrade_voids_no_receipt(bench):
    bench.nursery.inject("""
from xreview_tui.runtime import attempt
attempt.__version__, attempt.runtime_sha256 = "0.0.1", lambda: "0" * 64
""")
    attempt = bench.ends(bench.gate([READ, PASS]), "completed")
    bench.project.json("close", "r")
    assert (attempt["xreview_version"], attempt["runtime_sha256"]) == ("0.0.1", "0" * 64)
    assert bench.project.json("verify")["ok"]
    assert bench.project.json("complete")["ok"]


@pytest.mark.parametrize("each", ["claude"], indirect=True)
def test_no_flood_of_models_hides_one_of_the_authors_family(each):
    models = [f"claude-opus-{number}" for number in range(70)] + ["gpt-6"]
    lines = "".join(
        json.dumps({"type": "assistant", "message": {"model": m}}) + "\n" for m in models
    )
    result = each.gate([["stdout", lines], READ, PASS], "--author", "codex")
    each.ends(result, "model_mismatch")


def test_no_repetition_of_one_answer_hides_another(bench):
    same = [["answer", json.dumps(answer("PASS")) + " " * number] for number in range(8)]
    bench.ends(bench.gate([READ, *same, ["answer", answer("FAIL")]]), "invalid_output")


def test_a_cli_that_cannot_say_its_version_hands_over_to_the_next(bench):
    bench.reviewer.program.write_text("#!/bin/sh\n[ $1 = login ] || exit 127\n")
    review = bench.project.start("r", author="human")
    assert [a["outcome"] for a in review["attempts"]] == ["not_installed", "completed"]


def test_the_findings_of_a_failed_attempt_stay_readable_and_labelled(bench):
    result = bench.gate([*says("FAIL", finding()), ["exit", 1]], "--close")
    review = result.json
    assert (result.code, review["verdict"], review["findings"]) == (3, None, [])
    assert [claim["title"] for claim in review["unconfirmed_findings"]] == [finding()["title"]]
    shown = bench.project.run("show", "r").out
    assert any(finding()["title"] in line and "failed" in line for line in shown.splitlines())


def test_an_answer_that_was_cut_keeps_its_text_after_closing(bench):
    text = json.dumps(answer("FAIL", finding(), finding("the second")))[:-60]
    assert bench.gate([READ, ["answer", text]], "--close").json["verdict"] is None
    assert finding()["title"] in bench.project.run("log", "r").out


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        (lambda text: [["stderr", text], ["exit", 1]], "nonzero_exit"),
        (lambda text: [["silent"], ["stderr", text + USAGE], ["exit", 2]], "bad_invocation"),
        (lambda text: [["python", f"emit(type='turn.failed', error={text!r})"]], "provider_error"),
        (lambda text: [["answer", text]], "invalid_output"),
    ],
    ids=["stderr", "stderr_cut_in_a_token", "provider", "prose"],
)
@pytest.mark.slow
def test_stored_errors_hold_no_credential(bench, steps, outcome):
    leak = f"sent {OWN_KEY} to https://me:hunter2@example.invalid/v1 with {TOKEN}"
    result = bench.gate(steps(leak), env={"OPENAI_API_KEY": OWN_KEY})
    bench.ends(result, outcome)
    with ledger(bench.project) as db:
        stored = "".join(db.iterdump()) + (bench.sandbox / "xreview.json").read_text() + result.out
    assert [part for part in (OWN_KEY, "hunter2", "Ab1Ab1") if part in stored] == []


@pytest.mark.parametrize("each", ["claude", "codex"], indirect=True)
def test_live_files_are_bounded_and_hold_none_of_the_reviewers_words(each):
    words = "words of the reviewer"
    names = [words, TOKEN, *(f"kind{number}" for number in range(500))]
    script = [
        ["stdout", "".join(json.dumps({"type": name, "text": words}) + "\n" for name in names)],
        ["stdout", f"{words}\n"],
        ["stderr", words],
        READ,
        ["read", f"calc.py {TOKEN} " + "long" * 5000],
        ["answer", answer("PASS", finding(words, "INFO"), message=words)],
    ]
    each.ends(each.gate(script), "completed")
    for name in ("runtime.json", "activity.ndjson"):
        text = (each.sandbox / name).read_text()
        assert ("calc.py" in text, words in text, TOKEN in text) == (True, False, False)
        assert len(text) < 4000
    assert each.status()["runtime"]["progress"]["raw_events"] > len(names)


def test_a_byte_that_is_not_utf_8_in_a_change_and_on_both_streams(bench):
    bench.project.write("odd.txt", b"before \xff after\n")
    odd = [["stdout", "\udcff\n"], ["stderr", "\udcff\n"]]
    result = bench.gate([READ, *odd, ["read", "odd.txt"], PASS])
    bench.ends(result, "completed")
    assert "len(values)" in bench.reviewer.prompt
    assert result.json["runtime"]["progress"]["tool_result_events"] == 2


@pytest.mark.slow
def test_a_diff_of_5_mb_goes_through_the_workspace(bench):
    bench.project.write("big.txt", ("x" * 999 + "\n") * 5000 + "THE MARKER\n")
    looks = "assert 'THE MARKER' in open('.xreview/review.diff').read()"
    script = [
        ["before", "raw('noise\\n', 2, 40_000)"],
        ["python", looks],
        ["read", "big.txt"],
        PASS,
    ]
    assert bench.ends(bench.gate(script), "completed")["prompt_bytes"] < 1_000_000
    assert len(" ".join(bench.reviewer.calls[0]["argv"])) < 10_000
