"""What reviews are called."""

import re

import pytest

from tests.rig.scripts import CALC, PASSES, about, finding, says


@pytest.mark.slow
def test_what_a_person_reads_has_no_long_id(project):
    project.codex.plays(says("FAIL", finding()), PASSES, says("PASS", about("F-01", "fixed")))
    project.run("gate", "--author", "claude", "--task", "Add a mean")
    shown = project.run("check").out + project.run("mark", "last", "F-09", "agree").err
    shown += project.run("hook", "stop", stdin="{}").out
    project.run("recheck", "last")
    shown += project.json("status", "last")["verdict_reason"]
    project.write("calc.py", f"{CALC}# fixed\n")
    project.run("recheck", "last")
    for command in (("mark", "last", "F-01", "resolved"), ("close", "--all"), ("check",)):
        shown += project.run(*command).out
    assert "xreview mark mean-1 F-01" in shown and "The gate (mean-1) said PASS" in shown
    assert "`xreview close mean-1`" in shown
    assert not re.search(r"\d{8}-", shown)


@pytest.mark.slow
def test_a_hint_names_its_review(project):
    project.codex.plays([["answer", {"verdict": "perhaps"}]])
    shown = project.run("start", "--author", "claude", "--task", "Add a mean").out
    assert "`xreview log mean-1`" in shown
    assert "`xreview close mean-1`" in project.run("checkpoint").err


@pytest.mark.slow
def test_a_review_has_a_title_and_a_handle_that_commands_take(project):
    def start(*args):
        review = project.json("start", "--author", "claude", *args)
        return review["handle"], review["title"], review["review_id"]

    assert start()[:2] == ("calc-1", "calc.py")
    project.git("checkout", "-qb", "feature/order_paging")
    assert start()[:2] == ("order-1", "Order paging")
    handle, title, review_id = start("--task", "Add the retries. They back off.")
    assert (handle, title) == ("retries-1", "Add the retries")
    assert project.json("show", "Retries-1")["review_id"] == review_id
    assert project.json("task", "list")[0]["title"] == "Add the retries"
    assert not re.search(r"\d{8}-", project.run("list").out)

    assert start("--review-id", "retries-1")[0] == "retries-1"  # The name asked for wins.
    assert project.json("status", review_id)["handle"] == "retries-2"
    project.json("close", "retries-2")
    assert review_id not in project.sandboxes()
