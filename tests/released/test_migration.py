"""What the first release kept only inside its diffs is stored in today's form, once."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from tests.released.record import RELEASES
from tests.rig.scripts import CALC, PASSES, answer, finding
from xreview_tui.core.edits import line_edits
from xreview_tui.ledger.migrate import migrate


def unpack(project, release):
    """Puts what a release stored in the project's place."""
    project.root.rename(project.base / "unused")
    with tarfile.open(RELEASES / release / "stored.tar.gz") as archive:
        archive.extractall(project.base, filter="tar")


def unmigrated(project, release):
    unpack(project, release)
    return closing(sqlite3.connect(project.state / "ledger.sqlite3", isolation_level=None))


@pytest.mark.parametrize("version", [1, 2])
def test_each_task_gets_the_edits_of_its_reviews(project, version):
    with unmigrated(project, "9d18fd9") as stored:
        migrate(stored, version)
    ledger = project.context().ledger
    first, fixed = ledger.task_edits(1).values()
    assert first["calc.py"] == line_edits(b"", CALC.encode()) != fixed["calc.py"]
    (judged,) = ledger.task(3).events
    assert ledger.task_edits(3)[judged.content_digest].keys() == {"calc.py", "notes.txt"}


def test_a_plan_is_rechecked_after_its_file_is_gone(project):
    unpack(project, "9d18fd9")
    project.context().ledger.rows(
        "UPDATE reviews SET task_id = 3, body = json_set(body, '$.task_id', 3) "
        "WHERE review_id = 'plan'"  # Its own task was abandoned.
    )
    project.codex.plays(PASSES)
    review = project.json("recheck", "plan")
    assert any("as it was last given" in notice for notice in review["notices"])
    assert "Add a median." in project.codex.prompt


def test_labelling_that_was_stored_as_a_review_stays_out_of_the_log(project):
    with unmigrated(project, "5993ae5") as stored:
        stored.execute("INSERT INTO projects VALUES ('side', CAST('/side' AS BLOB), '')")
        stored.execute(
            "UPDATE reviews SET project_id = 'side', task_id = NULL, body = json_set(body, "
            "'$.project_id', 'side', '$.task_id', NULL, '$.request.purpose', 'adjudication', "
            "'$.request.instructions', 'Judge.') WHERE review_id = 'panel'"
        )
    assert project.json("insights")["left_out"] == {"adjudication": 1}
    purposes = {record.get("purpose") for record in project.json("insights", "export")}
    assert purposes == {None, "task", "turn", "adjudication"}


def test_edits_and_attachments_that_are_there_stay_as_they_are(project):
    queries = [f"SELECT * FROM {table}" for table in ("task_edits", "facts", "blobs")]
    with unmigrated(project, "5993ae5") as stored:
        before = [stored.execute(query).fetchall() for query in queries]
        migrate(stored)
        assert all(before) and [stored.execute(query).fetchall() for query in queries] == before


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blobs SET data = x''",
        "UPDATE blobs SET data = x'00'",
        "UPDATE turns SET body = '{'",
        "UPDATE reviews SET body = '{'",
    ],
)
def test_pruned_and_damaged_records_do_not_stop_it(project, damage):
    with unmigrated(project, "9d18fd9") as stored:
        stored.execute(damage)
        migrate(stored)
        assert stored.execute("SELECT * FROM task_edits").fetchall() == []
        assert stored.execute("PRAGMA user_version").fetchone()[0] > 2


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("start", "Is it safe, or not?", ("Is it safe, or not?", None, ())),
        ("ask", 'Why "é", then?', ('Why "é", then?', None, ())),
        ("ask", None, (None, None, ())),
        ("debate", "No, never.", (None, "No, never.", ())),
        ("challenge", "F-01, F-02", (None, None, ("F-01", "F-02"))),
        ("prove", "F-01", (None, None, ("F-01",))),
        ("fix", "F-02, C-01", (None, None, ("F-02", "C-01"))),
    ],
)
def test_a_turn_s_text_becomes_what_it_stood_for(project, kind, text, expected):
    with unmigrated(project, "5993ae5") as stored:
        change = "UPDATE turns SET body = json_set(body, '$.kind', ?, '$.text', ?)"
        stored.execute(change, (kind, text))
    turn = project.context().ledger.turns(1)[0]
    assert (turn.question, turn.position, turn.finding_ids) == expected
    assert turn.summary == text


def merge(ledger, into, other):
    """Merges two tasks as schema 2 did, and leaves the ledger at that version."""
    parts = [to_builtins(ledger.task(number).events) for number in (other, into)]
    parts[1][0]["restarts"] = True
    change = "UPDATE tasks SET body = json_set(body, '$.events', json(?)) WHERE id = ?"
    ledger.rows(change, (json.dumps([*parts[0], *parts[1]]), into))
    for review in ledger.task_reviews(other):
        ledger.update_review(review.uid, task_id=into)
    reason = f"Its work is part of task {into}."
    ledger.save_task(replace(ledger.task(other), status="merged", reason=reason))
    ledger.rows("PRAGMA user_version = 2")
    ledger.close()


@pytest.mark.slow
@pytest.mark.parametrize("has_warn", [False, True])
def test_merged_tasks_come_apart_and_nothing_open_is_lost(project, instant, has_warn):
    project.git("switch", "-qc", "a")
    project.commit()
    instant.says = answer("FAIL", finding(), *[finding("Unnamed", "WARN")] * has_warn)
    project.json("gate", "--review-id", "of-a", code=1)
    project.json("gate", "--check", "false", code=1)
    project.git("switch", "-qc", "b", "main")
    project.write("other.py", "OTHER = 1\n")
    project.commit()
    instant.says = answer("FAIL", finding(file="other.py", line=1, quote="OTHER = 1"))
    for name in ("of-b", "again"):
        project.json("gate", "--review-id", name, code=1)
    merge(project.context().ledger, into=2, other=1)

    tasks = [(t["branch"], t["fails_in_a_row"], t["reviews"]) for t in project.json("task", "list")]
    stays, returns = ["of-a"] * has_warn, ["of-a"] * (not has_warn)
    assert tasks == [("b", 2, [*stays, "of-b", "again"]), ("a", 1, returns)]
    waiting = project.json("check", code=1)["conditions"][1]["items"]
    assert ("of-a/F-02" in waiting) == has_warn
    project.git("switch", "-q", "a")
    _, findings, gate = project.json("check", code=1)["conditions"]
    assert findings["items"] == ["of-a/F-01"] and not gate["holds"]
    assert project.context().ledger.task(1).failing and project.json("verify")["ok"]


def test_a_migrated_ledger_is_sound(project):
    unpack(project, "9d18fd9")
    assert not project.json("ledger", "repair", person=True)["damaged"]
