"""Ways in which a task could complete on less than it seems to have checked."""

import os
import shutil
import signal

import pytest

from tests.rig.project import until
from tests.rig.scripts import CALC, FAILS, PASSES, about, finding, says


def gate(project, name="g", *flags, **options):
    return project.start(name, "--mode", "gate", "--close", *flags, **options)


def blocked_by(project):
    conditions = project.json("complete", code=1)["conditions"]
    return [condition["name"] for condition in conditions if not condition["holds"]]


def report(project):
    project.json("complete")
    return (project.root / "final-report.md").read_text()


def test_an_old_review_cannot_pass_a_new_task_on_an_empty_diff(project):
    gate(project)
    project.json("complete")
    project.commit()
    assert project.refused("recheck", "g") == "nothing_to_review"


def test_a_recheck_joins_the_present_task_and_the_old_one_still_names_it(project):
    gate(project)
    project.json("complete")
    project.write("next.py", "x\n")
    project.json("recheck", "g", "--close")
    assert [task["reviews"] for task in project.json("task", "list", "--all")] == [["g"], ["g"]]


@pytest.mark.slow
def test_a_block_raised_in_a_completed_task_holds_up_the_present_one(project):
    gate(project)
    project.json("complete")
    project.write("next.py", "x\n")
    gate(project, "next")
    project.codex.plays(FAILS)
    project.json("ask", "g", "--question", "Anything else?", "--close")
    assert (blocked_by(project), len(project.json("findings"))) == (["findings"], 1)


def test_advice_that_a_gate_upholds_as_a_block_is_beyond_an_agents_word(project):
    upheld = says("FAIL", about("advice/F-01", "stands"))
    project.codex.plays(says("FAIL", finding(severity="WARN")), upheld, PASSES)
    project.start("advice", "--close")
    gate(project, code=1)
    assert project.json("mark", "advice", "F-01", "refuted", "--note", "No.")["stands"]


@pytest.mark.parametrize("flags", [["README.md"], ["--commit", "HEAD"]])
@pytest.mark.slow
def test_a_look_at_other_content_confirms_no_fix(project, flags):
    project.codex.plays(FAILS, says("PASS", about("g/F-01", "fixed")))
    gate(project, code=1)
    gate(project, "part", *flags)
    assert project.json("findings", "g")[0]["stands"]


@pytest.mark.slow
def test_a_confirmed_fix_lapses_when_it_is_reverted(project):
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")), PASSES)
    gate(project, code=1)
    project.start("older")
    project.write("calc.py", "fixed\n")
    project.codex.plays(says("PASS", about("F-01", "fixed")), PASSES)
    project.json("recheck", "g")
    project.json("ask", "older", "--question", "Of the old snapshot.")
    assert project.json("findings", "g")[0]["mark"] == "resolved"
    project.write("calc.py", CALC)
    assert project.json("recheck", "g", code=1)["findings"][0]["stands"]


def test_a_check_that_failed_in_a_recheck_cannot_be_left_out(project):
    gate(project)
    project.json("recheck", "g", "--check", "a-typo", code=1)
    project.json("recheck", "g", "--check", "false", code=1)
    assert [check["command"] for check in project.json("recheck", "g", code=1)["checks"]] == [
        "false"
    ]


def test_the_base_does_not_move_onto_a_commit_that_nobody_saw(project):
    project.git("switch", "-qc", "feature")
    hidden = project.write("hidden.py", "x\n")
    project.commit()
    hidden.unlink()
    gate(project)
    project.json("complete")
    project.git("checkout", "hidden.py")
    assert "hidden.py" in gate(project, "next", "--dry-run")["prompt"]


def test_advice_with_a_late_base_neither_narrows_the_gate_nor_sets_its_rules(project):
    project.git("switch", "-qc", "feature")
    project.write(".xreview.toml", "gate.required = false")
    project.commit()
    project.write("late.py", "x\n")
    project.start("advice", "--base", "HEAD", "--close")
    assert blocked_by(project) == ["gate"]
    assert gate(project)["changed_files"] == 3


def test_commits_between_two_tasks_are_covered(project):
    gate(project)
    project.json("complete")
    project.commit()
    project.write("between.py", "x\n")
    project.commit()
    project.write("next.py", "x\n")
    changes = gate(project, "next", "--dry-run")["changes"]
    assert [change["path"] for change in changes] == ["between.py", "next.py"]


@pytest.mark.slow
def test_a_task_follows_a_rename_and_one_left_behind_is_in_the_report(project):
    project.git("switch", "-qc", "feature")
    project.codex.plays(FAILS, PASSES)
    gate(project, code=1)
    project.git("branch", "-m", "renamed")
    assert project.json("recheck", "g", "--close", code=1)["iteration"] == 2
    project.commit()
    project.git("switch", "-qc", "another", "main")
    project.write("other.py", "x\n")
    gate(project, "fresh")
    assert "renamed: gate failed, 1 findings waiting" in report(project)


def test_a_stale_pass_says_so(project):
    assert gate(project)["stale"] is False
    project.write("calc.py", "edited\n")
    assert "STALE" in project.run("show", "g").out and project.json("wait", "g")["stale"]
    assert project.json("task", "list")[0]["gate"] == "stale"


def test_grouping_hides_no_members_words(project):
    project.codex.plays(
        says("FAIL", finding("The amount is not validated", "WARN", explanation="Any will do."))
    )
    project.claude.plays(
        says("FAIL", finding("The owner is not validated", explanation="Anyone may."))
    )
    project.start("p", "--reviewer", "codex,claude", author="human")
    (grouped,) = project.json("findings")
    assert grouped["title"].startswith("The owner") and "Anyone may." in grouped["explanation"]


@pytest.mark.slow
def test_a_dead_panels_fail_outlives_its_sandbox(project):
    gate(project, author="human")
    latch = project.latch()
    project.codex.plays(FAILS)
    project.claude.plays([latch.step, *PASSES])
    project.start("p", "--mode", "gate", "--reviewer", "codex,claude", "--detach", author="human")
    latch.reached()
    until(lambda: any(attempt["eligible"] for attempt in project.json("status", "p")["attempts"]))
    os.kill(project.json("status", "p")["runtime"]["supervisor_pid"], signal.SIGKILL)
    until(lambda: project.json("status", "p")["state"] == "dead")
    shutil.rmtree(project.sandbox("p"))
    assert blocked_by(project) == ["checkpoint"]
    project.json("close", "--all")
    assert blocked_by(project) == ["findings", "gate"]


def test_neither_a_nul_nor_a_new_encoding_hides_a_change(project):
    project.commit()
    project.write("calc.py", CALC.encode("utf-16"))
    project.write("nul.py", b"# \0\nSEEN\n")
    prompt = gate(project, "g", "--dry-run")["prompt"]
    assert "+SEEN" in prompt and "b/calc.py\nOnly the encoding changed" in prompt


def test_an_export_that_someone_rewrites_is_content_again(project):
    gate(project)
    assert project.run("export", "g", "--format", "sarif", "--output", "data.json").code == 0
    assert project.json("check")["ok"]
    project.write("data.json", "{}")
    assert blocked_by(project) == ["gate"]


def test_without_git_a_file_named_build_is_content(project):
    shutil.rmtree(project.root / ".git")
    project.write("scripts/build", "echo\n")
    assert "scripts/build" in gate(project, "g", "--dry-run")["prompt"]


def test_settings_that_are_broken_at_the_base_are_no_dead_end(project):
    project.write(".xreview.toml", "timeout_sec = \n")
    project.commit()
    project.write(".xreview.toml", "timeout_sec = 100\n")
    assert gate(project)["verdict"] == "PASS"
    report(project)
    (project.root / "final-report.md").unlink()
    assert "cross_provider_review" in report(project)


@pytest.mark.slow
def test_a_gate_confirms_a_fix_for_a_review_of_paths_once_the_line_is_gone(project):
    project.codex.plays(FAILS, says("PASS", about("paths/F-01", "fixed")))
    project.start("paths", "calc.py")
    gate(project)
    assert project.json("findings", "paths")[0]["mark"] is None
    project.write("calc.py", "fixed\n")
    project.json("recheck", "g")
    assert project.json("findings", "paths")[0]["mark"] == "resolved"
