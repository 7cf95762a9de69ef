"""The ledger's file is copied, damaged, repaired, restored and pruned."""

import gc
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.rig.project import XREVIEW
from tests.rig.scripts import FAILS, PASSES


def ledger_of(project):
    """With no connection of this process open, as between two commands."""
    gc.collect()
    return project.state / "ledger.sqlite3"


def overwrite(path, old, new):
    data = path.read_bytes()
    assert old in data and len(old) == len(new)
    path.write_bytes(data.replace(old, new))


def zero_page_of(path, table):
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        [(page,)] = connection.execute(query, (table,))
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


def review_twice(project):
    project.codex.plays(FAILS)
    project.start("one", "--close")
    project.write("more.py", "more = 1\n")
    project.start("two", "--close")


def names(project):
    return sorted(review["review_id"] for review in project.json("list"))


@pytest.mark.slow
def test_the_one_file_is_whole_while_a_program_has_it_open_and_alone_afterwards(project, scratch):
    start = [*XREVIEW, "start", "--author", "claude", "--close"]
    subprocess.run(start, cwd=project.root, check=True, capture_output=True)
    project.assert_no_process_is_left()
    assert [path.name for path in project.state.glob("ledger*")] == ["ledger.sqlite3"]
    watching = project.context()
    assert watching.project_id
    project.start("second", "--close")
    subprocess.run(["cp", project.state / "ledger.sqlite3", scratch / "copy"], check=True)
    with closing(sqlite3.connect(scratch / "copy")) as copy:
        assert copy.execute("SELECT status FROM reviews").fetchall() == [("closed",)] * 2


DAMAGE = {
    "cut to nothing": lambda path: path.write_bytes(b""),
    "header": lambda path: overwrite(path, b"SQLite format 3", b"SQLite formax 3"),
    "a page": lambda path: zero_page_of(path, "turns"),
    "a record": lambda path: overwrite(path, b'"subject":', b'"subject"\xff'),
    "a name": lambda path: overwrite(path, b'"held","task_id"', b'"hold","task_id"'),
    "a newer schema": lambda path: sqlite3.connect(path).execute("PRAGMA user_version = 99"),
    "a folder": lambda path: path.unlink() or path.mkdir(),
}
QUICK = ("cut to nothing", "a name")


@pytest.mark.parametrize(
    "damage", [d if d in QUICK else pytest.param(d, marks=pytest.mark.slow) for d in DAMAGE]
)
def test_a_running_review_is_forced_closed_whatever_the_ledger(project, damage):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.start("held", "--detach")
    latch.reached()
    with closing(sqlite3.connect(ledger_of(project))) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    DAMAGE[damage](ledger_of(project))
    assert "held" in project.json("close", "--all", code=1)["still_running"]
    closed = project.json("close", "--all", "--force")
    assert closed["checkpoint"] == 0 and "not recorded" in closed["notices"][0]
    project.assert_no_process_is_left()
    assert not list(project.state.glob("review-workspaces/*/held"))
    assert project.run("complete").code != 0
    assert "ledger" in project.json("doctor", code=1)["problems"][0]


def test_cancel_stops_the_reviewer_and_repair_lets_the_work_go_on(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES], PASSES)
    project.start("held", "--detach")
    latch.reached()
    with closing(sqlite3.connect(ledger_of(project))) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert project.refused("ledger", "restore", ledger_of(project), person=True) == "ledger_in_use"
    DAMAGE["header"](ledger_of(project))
    assert project.json("cancel", "last")["failure"]["code"] == "cancelled"
    project.assert_no_process_is_left()
    assert project.sandboxes() == ["held"]
    assert project.refused("close", "--orphans") == "ledger_damaged"
    assert project.json("ledger", "repair", person=True)["lost"] == {}
    assert project.json("close", "held")["notices"] == []
    assert project.json("gate", "--author", "claude", "--close")["verdict"] == "PASS"
    assert project.json("complete")["completed"]


@pytest.mark.slow
def test_repair_saves_what_can_be_read_says_what_could_not_and_keeps_the_file(project):
    review_twice(project)
    assert project.json("ledger", "repair", person=True)["damaged"] is False
    overwrite(ledger_of(project), b'"review_id":"one","id"', b'"review_id":"one"\xff"id"')
    damaged = ledger_of(project).read_bytes()
    assert project.refused("findings") == "ledger_damaged"
    assert project.refused("ledger", "backup") == "ledger_damaged"
    assert project.refused("ledger", "repair") == "person_required"
    repair = project.json("ledger", "repair", person=True)
    assert (repair["lost"], repair["saved"]["findings"]) == ({"findings": 1}, 1)
    assert (project.state / repair["replaced"]).read_bytes() == damaged
    assert [finding["review_id"] for finding in project.json("findings")] == ["two"]
    assert project.json("doctor")["ok"]
    zero_page_of(ledger_of(project), "tasks")
    repair = project.json("ledger", "repair", person=True)
    assert (repair["uncounted"], names(project)) == (["tasks"], ["one", "two"])


def test_a_ledger_cut_to_nothing_is_reported_and_a_backup_brings_it_back(project, scratch):
    review_twice(project)
    backup = project.json("ledger", "backup")
    assert backup["reviews"] == 2
    assert project.refused("ledger", "backup", backup["path"]) == "bad_output"
    ledger_of(project).write_bytes(b"")
    assert {project.refused(command) for command in ("list", "complete")} == {"ledger_damaged"}
    assert ledger_of(project).read_bytes() == b""
    (scratch / "half").write_bytes((project.state / backup["path"]).read_bytes()[:20_000])
    assert project.refused("ledger", "restore", scratch / "half", person=True) == "bad_backup"
    assert project.refused("ledger", "restore", backup["path"]) == "person_required"
    restored = project.json("ledger", "restore", backup["path"], person=True)
    assert (project.state / restored["replaced"]).read_bytes() == b""
    assert names(project) == ["one", "two"] and project.run("verify").code == 0


@pytest.mark.slow
def test_pruning_drops_only_the_material_of_finished_work(project):
    project.codex.plays(FAILS, PASSES)
    project.start("advice", "--close")
    project.json("mark", "advice", "F-01", "refuted", "--note", "Never empty.", person=True)
    project.json("gate", "--review-id", "gate", "--author", "claude", "--close")
    assert project.json("ledger", "prune", "--older-than", "0d", "--dry-run")["reviews"] == 0
    project.json("complete")
    report = project.json("task", "report")
    project.write("calc.py", "changed = True\n")
    project.start("open")
    assert project.refused("ledger", "prune", "--older-than", "0") == "person_required"
    assert project.refused("ledger", "prune", "--older-than", "old", person=True) == "bad_arguments"
    assert project.json("ledger", "prune", "--older-than", "1D", person=True)["reviews"] == 0
    pruned = project.json("ledger", "prune", "--older-than", "0d", person=True)
    assert pruned["reviews"] == 2 and pruned["dropped_bytes"] > 1000
    assert project.refused("log", "advice", "--prompts") == "pruned"
    assert "changed = True" in project.run("log", "open", "--prompts").out
    assert project.json("findings", "advice")[0]["mark"] == "refuted"
    assert project.json("task", "report") == report
    still_work = ("verify", "doctor", "suggest", "insights", "adjudicate --list", "show advice")
    for command in (*still_work, "export advice --format sarif"):
        assert project.run(*command.split()).code in (0, 1), command
    assert project.json("verify")["ok"]


def test_a_damaged_column_name_is_repaired(project):
    project.start("r")
    project.assert_no_process_is_left()
    whole = ledger_of(project).read_bytes()
    ledger_of(project).write_bytes(whole.replace(b"last_seen TEXT", b"last_seem TEXT"))
    repair = project.json("ledger", "repair", person=True)
    assert (repair["damaged"], repair["lost"]) == (True, {})
    assert [review["review_id"] for review in project.json("list")] == ["r"]


@pytest.mark.slow
def test_no_single_bad_byte_stops_cleanup_or_repair(project, scratch):
    review_twice(project)
    project.start("open")
    whole, chance = ledger_of(project).read_bytes(), random.Random(1)
    shutil.copytree(project.sandbox("open"), scratch / "entry")
    used = [at for at, byte in enumerate(whole) if byte]
    for at in [*range(16, 110, 7), *chance.sample(used, 120)]:
        damaged = bytearray(whole)
        damaged[at] ^= chance.choice((1, 0x20, 0xFF))
        for leftover in ledger_of(project).parent.glob("ledger.sqlite3*"):
            leftover.unlink()
        ledger_of(project).write_bytes(damaged)
        shutil.copytree(scratch / "entry", project.sandbox("open"), dirs_exist_ok=True)
        assert project.json("close", "--all", "--force")["checkpoint"] == 0, at
        repair = project.run("ledger", "repair", "--json", person=True)
        if "ledger_too_new" not in repair.out:
            assert repair.code == 0, (at, repair.out)
            assert project.run("list").code == 0, at
