"""Every round's words, where a finding points, and what reviews are called."""

import re

import pytest

from tests.rig.scripts import BUG, CALC, PASSES, about, finding, says
from xreview_tui.api import Project
from xreview_tui.workflow.findings.fixes import editor_command, fix_prompt
from xreview_tui.workflow.watch.comparisons import LIVE, compare

TWINS = f"{CALC}\n\n" + "".join(f"N{n} = {n}\n" for n in range(20)) + CALC.replace("mean", "avg")


@pytest.mark.slow
def test_a_recheck_that_stands_keeps_every_rounds_words_the_latest_first(project):
    new = {"explanation": "The guard tests the wrong name.", "suggestion": "```py\nNEW\n```"}
    project.codex.plays(
        says("FAIL", finding(suggestion="OLD PATCH")),
        says("FAIL", about("F-01", "stands", **new)),
        says("FAIL", about("F-01", "stands", explanation="Still wrong.")),
    )
    project.start("r")
    project.write("calc.py", f"import os\n{CALC}")
    (found,) = project.json("recheck", "r")["findings"]
    assert {key: found[key] for key in new} == new
    assert [(said["line"], said["suggestion"]) for said in found["rounds"]] == [
        (4, new["suggestion"]),
        (3, "OLD PATCH"),
    ]
    prompt = fix_prompt(Project(project.root).findings("r"))
    assert "\n> ```py\n> NEW\n> ```" in prompt and "OLD PATCH" not in prompt
    for command in ("show", "export"):
        shown = project.run(command, "r").out
        assert shown.index("wrong name") < shown.index("An empty list") < shown.index("OLD PATCH")

    project.write("calc.py", f"import re\n{CALC}")
    (found,) = project.json("recheck", "r")["findings"]
    assert (found["suggestion"], len(found["rounds"])) == (None, 3)  # It was for other code.
    assert "An empty list" in project.codex.prompt and "wrong name" in project.codex.prompt


def test_fixing_one_of_two_like_lines_does_not_send_the_editor_to_the_other(project):
    project.write("calc.py", TWINS)
    project.codex.plays(says("FAIL", finding(line=28)))
    project.start("r")
    project.json("close", "r")
    project.write("calc.py", "import os\n\n" + TWINS.removesuffix(f"{BUG}\n") + "    return 0\n")
    xreview = Project(project.root)
    assert editor_command(xreview.context, xreview.findings("r")[0])[-2] == "+30"


def test_ranges_and_deleted_lines(project):
    project.commit()
    project.write("calc.py", "def mean(values):\n    return 0\n")
    project.codex.plays(
        says("FAIL", finding(), finding("Two", quote="(values):\nreturn 0", line=1))
    )
    removed, two = project.start("r")["findings"]
    assert f"\n-{BUG}\n+    return 0" in removed["deleted"] and two["end_line"] == 2
    assert f"-    3 | {BUG}" in project.run("show", "r").out
    add = ("add", "r", "--title", "Mine", "--severity", "INFO", "--file", "calc.py", "--line")
    assert "calc.py:1-2" in project.run(*add, 1, "--end-line", 2).out
    assert project.refused(*add, 2, "--end-line", 1) == "bad_arguments"
    results = project.json("export", "--format", "sarif")["runs"][0]["results"]
    region = results[-1]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 1, "endLine": 2}


def test_a_deleted_line_is_not_taken_for_its_twin_in_another_function(project):
    project.write("calc.py", TWINS)
    project.commit()
    project.write("calc.py", TWINS.removesuffix(f"{BUG}\n") + "    return 0\n")
    project.codex.plays(says("FAIL", finding(line=28), finding("The twin", line=10)))
    found = [(f["anchor"], f["line"]) for f in project.start("r")["findings"]]
    assert sorted(found) == [("moved", 3), ("removed", 28)]


@pytest.mark.slow
def test_what_a_person_reads_has_no_long_id(project):
    project.codex.plays(says("FAIL", finding()), PASSES, says("PASS", about("F-01", "fixed")))
    project.run("gate", "--author", "claude", "--task", "Add a mean")
    shown = project.run("check").out + project.run("mark", "last", "F-09", "agree").err
    project.run("recheck", "last")
    shown += project.json("status", "last")["verdict_reason"]
    project.write("calc.py", f"{CALC}# fixed\n")
    project.run("recheck", "last")
    for command in (("mark", "last", "F-01", "resolved"), ("close", "--all"), ("check",)):
        shown += project.run(*command).out
    assert "xreview mark mean-1 F-01" in shown and "The gate (mean-1) said PASS" in shown
    assert not re.search(r"\d{8}-", shown)


@pytest.mark.slow
def test_a_review_has_a_title_and_a_handle_that_commands_take(project):
    def start(*args):
        review = project.json("start", "--author", "claude", *args)
        return review["handle"], review["title"], review["review_id"]

    assert start()[:2] == ("calc-1", "calc.py")
    handle, title, review_id = start("--task", "Add the retries. They back off.")
    assert (handle, title) == ("retries-1", "Add the retries")
    assert project.json("show", "Retries-1")["review_id"] == review_id
    assert project.json("task", "list")[0]["title"] == "Add the retries"
    assert not re.search(r"\d{8}-", project.run("list").out)

    assert start("--review-id", "retries-1")[0] == "retries-1"  # The name asked for wins.
    assert project.json("status", review_id)["handle"] == "retries-2"
    project.json("close", "retries-2")
    assert review_id not in project.sandboxes()
    project.git("checkout", "-qb", "feature/order_paging")
    assert start()[:2] == ("order-1", "Order paging")


@pytest.mark.slow
def test_a_failed_attempt_is_in_the_status_and_offers_another(project):
    project.codex.plays([["exit", 1]], PASSES)
    shown = project.run("start", "--review-id", "r", "--author", "claude").out
    assert "Next:\n  xreview recheck r\n  xreview log r\n  xreview close r" in shown
    assert project.run("status").out == "checkpoint 1, 1 failed\n"
    assert project.json("recheck", "r")["verdict"] == "PASS"
    assert project.json("status")["failed"] == 0


def test_the_report_opens_with_what_matters_and_keeps_a_reviewers_table(project):
    table = "| need | line |\n|---|---|\n| mean | `calc.py:3` |"
    project.codex.plays(says("PASS", finding(severity="WARN"), message=table))
    project.json("gate", "--author", "claude", "--close", "--task", "Add a mean")
    project.json("mark", "mean-1", "F-01", "debt", "--ref", "SHOP-7", person=True)
    project.json("complete")
    report = project.json("task", "report")["report"]
    parts = [
        *("**Add a mean**", "1 file, +3 -0", "## Verdict: PASS", "## Transferred to you"),
        *("mean-1/F-01", "SHOP-7", "> | mean | `calc.py:3` |", "Content digest", "```yaml"),
    ]
    assert sorted(parts, key=report.index) == parts and report.endswith("```\n")


def test_a_masked_token_is_no_edit_and_stays_masked_beside_the_live_file(project):
    token = "ghp_" + "a1B2" * 9
    project.write("calc.py", f"TOKEN = '{token}'\n{CALC}")
    project.codex.plays(says("FAIL", finding(line=1, quote="TOKEN =")))
    project.start("r")
    project.write("calc.py", f"TOKEN = '{token}'\n{CALC}# more\n")
    xreview = Project(project.root)
    live = compare(xreview.context, "r", LIVE).open("calc.py", xreview.findings("r"))
    assert [line.text for line in live.lines if line.sign != " "] == ["# more"]
    assert token not in live.text and [pin.edited for pin in live.pins.values()] == [False]
