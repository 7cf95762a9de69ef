"""Repairs, follow-ups and full conversations, through real supervisors."""

import json

import pytest

from tests.rig.scripts import FAILS, PASSES, answer, finding, says

OFF_SCHEMA = says("FAIL", finding(), finding("A nicer name", "suggestion"))


def gate(project, **options):
    return project.start("g", "--mode", "gate", **options)


def story(view):
    return [(attempt["sequel"], attempt["outcome"]) for attempt in view["attempts"]]


def unconfirmed(view):
    return [reported["title"] for reported in view["unconfirmed_findings"]]


@pytest.fixture
def large(project):
    project.configure("limits.inline_diff_chars = 500")
    project.write("big.py", "".join(f"value_{n} = {n}\n" for n in range(99)))
    return project


def test_an_invalid_answer_is_repaired_in_its_conversation_and_nothing_is_lost(project):
    project.codex.plays(OFF_SCHEMA, [["answer", answer("FAIL", finding())]])
    view = gate(project, code=1)
    assert story(view) == [(None, "invalid_output"), ("repair", "completed")]
    assert project.codex.calls[1]["resumed"] and "'suggestion'" in project.codex.prompt
    assert (len(view["findings"]), unconfirmed(view)) == (1, ["A nicer name"])


def test_a_repair_cannot_turn_a_fail_into_a_pass(project):
    project.codex.plays(OFF_SCHEMA, PASSES)
    view = gate(project, code=3)
    assert view["verdict"] is None and "FAIL into a PASS" in view["failure"]["message"]
    assert (len(project.codex.calls), len(unconfirmed(view))) == (2, 2)


@pytest.mark.slow
def test_nobody_takes_over_from_a_fail_whose_repair_broke_down(project):
    limited = {"type": "turn.failed", "error": {"message": "rate limit"}}
    project.codex.plays(OFF_SCHEMA, [["stdout", json.dumps(limited) + "\n"]])
    assert gate(project, code=3, author="human")["verdict"] is None and not project.claude.calls


def test_a_pass_that_left_source_unseen_is_sent_back_once(large):
    first = says("PASS", finding("Dropped later", "WARN"))
    large.codex.plays(first, [["read", "big.py"], ["answer", answer("PASS")]], PASSES)
    view = gate(large)
    assert story(view) == [(None, "unread"), ("follow_up", "completed")]
    assert "big.py: source" in large.codex.prompt and "calc.py" not in large.codex.prompt
    assert (view["coverage"], unconfirmed(view)) == ({"files": 2, "unseen": {}}, ["Dropped later"])
    large.json("close", "g")
    large.json("complete")
    assert "Unconfirmed WARN: Dropped later" in large.json("task", "report")["report"]


@pytest.mark.slow
@pytest.mark.parametrize("removed", [1, 80], ids=["the removal fits the prompt", "it does not"])
def test_reading_a_file_is_enough_once_its_removed_lines_are_in_the_prompt(project, removed):
    kept, gone = "".join(f"kept_{n} = {n}\n" for n in range(9)), "check_access()\n" * removed
    project.write("big.py", gone + kept)
    project.commit()
    project.write("big.py", kept + "".join(f"new_{n} = {n}\n" for n in range(99)))
    project.configure("limits.inline_diff_chars = 600")
    project.codex.plays([["read", "big.py"], ["answer", answer("PASS")]])
    view = project.run("start", "--base", "HEAD", "--author", "claude", "--json").json
    first = project.codex.calls[0]["prompt"]
    assert (view["verdict"] == "PASS") == ("-check_access()" in first) == (removed == 1)
    assert ("read it in the diff" in first) == (removed > 1)


@pytest.mark.slow
def test_what_a_conversation_has_seen_counts_until_it_changes(large):
    large.codex.plays([["read", "big.py"], ["answer", answer("PASS")]], PASSES)
    gate(large)
    assert story(large.json("recheck", "g", "--question", "Sure?"))[1:] == [(None, "completed")]
    large.write("big.py", "".join(f"other_{n} = {n}\n" for n in range(99)))
    view = large.json("recheck", "g", code=3)
    assert story(view)[2:] == [(None, "unread"), ("follow_up", "unread")]
    assert view["verdict"] is None and "big.py" in view["failure"]["message"]


@pytest.mark.slow
def test_advice_lists_what_it_left_unseen_and_a_fail_needs_no_reading(large):
    assert "saw 1 of 2 changed files; not big.py" in large.run("start", "--author", "claude").out
    large.codex.plays(FAILS)
    view = gate(large, code=1)
    assert len(view["attempts"]) == 1 and "big.py" in view["not_assessed"][0]


@pytest.mark.slow
def test_a_full_conversation_goes_on_in_a_new_one(project):
    full = {"type": "turn.failed", "error": {"message": "ran out of room in the context window"}}
    overflows = [["stdout", json.dumps(full) + "\n"]]
    project.codex.plays(says("FAIL", finding(), message="Round one."), overflows, overflows, FAILS)
    gate(project, code=1)
    project.json("recheck", "g", code=3)
    assert "is full" in str(project.json("recheck", "g", code=1)["notices"])
    assert [bool(call["resumed"]) for call in project.codex.calls] == [False, True, False, False]
    assert "Round one." in project.codex.prompt and "divides by zero" in project.codex.prompt
