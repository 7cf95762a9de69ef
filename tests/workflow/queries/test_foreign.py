"""Sandboxes that the review skill's original scripts made, and other things left in the folder."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.rig.paths import DATA
from tests.rig.scripts import FAILS
from xreview_tui import clock
from xreview_tui.workflow.queries.skill_files import SkillFiles, prose_findings

SAMPLES = DATA / "skill-sandboxes"
NAMES = ["dead-pid", "finished", "timeout-after-fail"]


@pytest.fixture(autouse=True)
def samples(project):
    for name in NAMES:
        shutil.copytree(SAMPLES / name, project.sandbox(name), copy_function=shutil.copyfile)


def edit(project, name, **fields):
    path = project.sandbox(name) / "runtime.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_they_are_shown_with_their_counters_and_findings_and_can_be_closed(project):
    dead, finished, timed_out = views = project.json("list")
    assert [(view["state"], view["reviewer"]) for view in views] == [
        ("dead", "codex"),
        ("answered", "claude"),
        ("failed", "codex"),
    ]
    assert all(view["orphan"] and view["verdict"] is None for view in views)
    assert dead["runtime"]["progress"]["tool_calls_by_name"] == {"command_execution": 1}
    assert dead["stats"]["input_tokens"] is None
    assert (finished["stats"]["input_tokens"], finished["stats"]["cost_usd"]) == (4700, 0.0412)
    assert (timed_out["failure"]["code"], timed_out["mode"]) == ("timeout", "gate")
    assert [(f["severity"], f["title"], f["file"], f["line"]) for f in timed_out["findings"]] == [
        ("BLOCK", "The total can go below zero", "cart.py", 3),
        ("WARN", "No test covers an oversized discount", "cart.py", 1),
    ]
    assert "verdict" not in timed_out["findings"][1]["explanation"]
    assert "F-01 BLOCK A discount above" in project.run("show", "finished").out
    exported = project.json("export", "finished", "--format", "sarif", code=1)
    assert len(exported["runs"][0]["results"]) == 2

    assert project.json("close", "--orphans")["checkpoint"] == 0


def test_the_adapters_read_and_close_them_but_do_not_continue_them(project):
    def script(provider, *words):
        return project.run("skill", provider, *words)

    dead = script("codex", "status", "dead-pid").json
    assert (dead["status"], dead["runtime"]["state"]) == ("starting", "failed")
    assert script("codex", "status", "timeout-after-fail").json["runtime"]["phase"] == "timeout"
    assert script("codex", "stats", "timeout-after-fail").json["total_tokens"] == 5660
    shown = script("claude", "show", "finished").json
    assert shown["meta"]["question"] == "Check the cart total."
    counted = ("input_tokens", "cache_creation_input_tokens", "tool_calls_total")
    assert [shown["stats"][name] for name in counted] == [1200, 500, 1]
    assert "[2] 2026-06-01T09:21:40.130000+00:00 sync" in script("codex", "log", NAMES[2]).out
    asked = script("claude", "ask", "finished", "--question", "And now?")
    assert asked.code == 1 and "another tool" in asked.err

    for name in NAMES:
        assert script("codex", "close", name).out == f"Closed and deleted review sandbox: {name}\n"
    assert project.sandboxes() == []


def test_a_recorded_process_counts_only_while_it_works_in_the_sandbox(project):
    waits = [sys.executable, "-IS", "-c", "input()"]
    inside = project.sandbox("dead-pid") / "workspace"
    with (
        subprocess.Popen(waits, cwd=project.base, stdin=subprocess.PIPE) as stranger,
        subprocess.Popen(waits, cwd=inside, stdin=subprocess.PIPE) as reviewer,
    ):
        edit(project, "finished", state="running", pid=stranger.pid)
        edit(project, "dead-pid", pid=reviewer.pid)
        assert project.json("status", "finished")["state"] == "dead"
        live = project.json("status", "dead-pid")
        assert (live["state"], live["orphan"]) == ("stuck", False)  # Its heartbeat is months old.
        assert project.refused("close", "dead-pid") == "review_running"

        project.json("close", "--all", "--force")
        assert reviewer.poll() is not None and stranger.poll() is None
        stranger.kill()


def test_one_that_is_still_being_copied_is_no_orphan(project):
    edit(project, "dead-pid", pid=None, phase="copying")
    assert project.json("status", "dead-pid")["state"] == "dead"
    edit(project, "dead-pid", updated_at=clock.now())
    assert project.json("close", "--orphans")["checkpoint"] == 1
    assert project.json("status", "dead-pid")["state"] == "starting"


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b"[]",
        b"[" * 100_000,
        b'{"state": "running", "pid": 99999999999999999999, "progress": 3}',
        b'{"state": "completed", "updated_at": "yesterday"}',
        b'{"state": "running", "pid": true, "elapsed_sec": NaN}',
    ],
    ids=range(6),
)
def test_a_damaged_one_is_reported_counts_and_can_be_closed(project, damage):
    (project.sandbox("finished") / "runtime.json").write_bytes(damage)
    view = project.json("status", "finished")
    assert view["damage"] and view["orphan"] and view["state"] == "dead"
    assert project.run("skill", "claude", "status", "finished").json["runtime"]["state"] == "failed"
    assert project.json("close", "finished")["checkpoint"] == 2


def test_odd_files_neither_hang_nor_hide_the_findings(project):
    folder = project.sandbox("finished")
    (folder / "runtime.json").unlink()
    os.mkfifo(folder / "runtime.json")
    meta = folder / "review.json"
    meta.write_text(meta.read_text().replace("Check the", "\\ud800 Check the"), "utf-8-sig")
    with (folder / "messages.ndjson").open("a") as messages:
        messages.write('{"cut short')
    project.sandbox("link").symlink_to(folder)
    project.sandbox("file").write_text("debris")
    views = {view["review_id"]: view for view in project.json("list")}
    assert len(views["finished"]["findings"]) == 2
    assert "runtime.json" in views["finished"]["damage"]
    assert views["link"]["orphan"] and views["file"]["orphan"] and not views["link"]["findings"]


def test_another_ledgers_review_gives_no_verdict_here(project):
    project.codex.plays(FAILS)
    project.start("theirs", "--mode", "gate", code=1)
    view = project.json("status", "theirs", env={"XREVIEW_HOME": str(project.base / "new")})
    assert (view["foreign"], view["verdict"], view["counts_for_completion"]) == (True, None, False)
    assert len(view["findings"]) == 1


def test_findings_are_read_from_any_turn_in_the_ways_that_models_write_them():
    first = (
        "### F-01 — BLOCK: Lost write\nSee `a/b.py:7`.\n\n"
        "1. **F-02 [WARN]** `retry` is unbounded\n| F-03 | INFO | Odd name |\n"
        "F-04 is mentioned, and is no BLOCK."
    )
    replies = [{"response": first}, {"response": "F-02 (INFO) `retry` is bounded after all"}]
    found = prose_findings(SkillFiles({}, {"last_response": "Yes."}, replies, []), "r", "codex")
    assert [(f.id, f.severity, f.title, f.place) for f in found] == [
        ("F-01", "BLOCK", "Lost write", "a/b.py:7"),
        ("F-02", "INFO", "`retry` is bounded after all", ""),
        ("F-03", "INFO", "Odd name", ""),
    ]
