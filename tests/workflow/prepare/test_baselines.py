"""Nothing is reviewed twice, and nothing counts as seen that no reviewer saw."""

import pytest
from msgspec.structs import replace

from tests.rig.scripts import CALC, FAILS, PASSES, about, finding, says
from xreview_tui import clock

BULK = "".join(f"BULK_{number} = {number}\n" for number in range(100))
FIXED = says("PASS", about("F-01", "fixed"))
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
LOST = [["silent"], ["stderr", "Error: no rollout found for thread id x\n"], ["exit", 1]]
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def _a_branch_with_a_large_file(project):
    project.git("checkout", "-qb", "work")
    project.write("bulk.py", BULK)


def gate(project, name, *args, code=0):
    return project.json("gate", "--review-id", name, "--author", "claude", *args, code=code)


def edit(project, line="EDITED = 1"):
    project.write("calc.py", f"{CALC}{line}\n")


def was_sent_everything(project):
    return "+BULK_50 = 50" in project.codex.prompt


def report(project):
    project.json("complete")
    return (project.root / "final-report.md").read_text()


def test_a_fix_and_then_a_typo_are_all_that_is_sent_again(project):
    project.codex.plays(FAILS, FIXED, PASSES)
    project.write("extra.py", "GUARD = True\n")
    gate(project, "one", "--task", "Add a mean.", code=1)
    edit(project)
    (project.root / "extra.py").unlink()
    project.json("recheck", "one", "--close")
    prompt = project.codex.prompt
    assert "+EDITED = 1" in prompt and "-GUARD = True" in prompt and "id F-01" in prompt
    assert not any(old in prompt for old in ("BULK", "Add a mean.", "wrong values", "Severity is"))
    project.json("complete")
    edit(project, "EDITED = 2")
    view = gate(project, "two")
    prompt = project.codex.prompt
    assert "-EDITED = 1\n+EDITED = 2" in prompt and "wrong values" in prompt
    assert "BULK" not in prompt and view["coverage"] == {"files": 2, "unseen": {}}
    assert "+BULK_50" in (project.workspace("two") / ".xreview/review.diff").read_text()
    project.json("close", "two")
    assert "also rests on round 1 of one, round 2 of one" in report(project)


@slow
def test_a_rebase_sends_nobody_elses_code(project):
    project.commit()
    gate(project, "one", "--close")
    project.git("checkout", "-q", "main")
    project.write("theirs.py", "THEIRS = 1\n")
    project.commit()
    project.git("rebase", "-q", "main", "work")
    edit(project)
    gate(project, "two")
    assert "+EDITED" in project.codex.prompt and "THEIRS" not in project.codex.prompt
    assert not was_sent_everything(project)


@slow
def test_what_has_everything_sent(project):
    gate(project, "one", "--task", "A mean.")
    verdict = project.base / "verdict.json"
    for number, args in enumerate(
        [("--whole",), ("--verdict-file", verdict), ("--task", "A median."), ("--cold",)]
    ):
        edit(project, f"EDITED = {number}")
        gate(project, f"g{number}", *args)
        assert was_sent_everything(project), args
    project.json("recheck", "one", "--whole")
    assert was_sent_everything(project) and "wrong values" in project.codex.prompt
    edit(project, "EDITED = 9")
    project.json("recheck", "one")
    assert not was_sent_everything(project)


@slow
def test_changed_rules_have_everything_sent_even_in_the_same_conversation(project):
    project.commit()
    gate(project, "one")
    project.git("checkout", "-q", "main")
    project.write("AGENTS.md", "No constants.\n")
    project.commit()
    project.git("rebase", "-q", "main", "work")
    project.json("recheck", "one", "--question", "Well?")
    assert was_sent_everything(project) and "No constants." in project.codex.prompt


@slow
def test_advice_a_failed_attempt_an_override_and_a_fail_are_no_baseline(project):
    project.start("advice")
    project.codex.plays([["answer", "no JSON"]])
    gate(project, "broken", code=3)
    assert "+BULK_50" in project.codex.calls[1]["prompt"]
    project.json("override", "--reason", "In a hurry.", person=True)
    edit(project)
    project.codex.plays(PASSES, FAILS)
    gate(project, "passes")
    assert was_sent_everything(project)
    edit(project, "EDITED = 2")
    gate(project, "fails", code=1)
    assert not was_sent_everything(project)
    edit(project, "EDITED = 3")
    gate(project, "after", code=1)
    assert was_sent_everything(project)


@slow
def test_a_pass_counts_only_for_what_it_saw_and_assessed(project):
    project.configure("secrets.patterns = ['hidden.py']")
    project.write("hidden.py", "HIDDEN = 1\n")
    project.write("skipped.py", "SKIPPED = 1\n")
    project.write("uv.lock", "pinned = 1\n" * 300)
    project.write("run.sh", f"T={TOKEN} deploy\n")
    gaps = ["skipped.py, for lack of time", "thread safety"]
    project.codex.plays(says("PASS", not_assessed=gaps), PASSES)
    gate(project, "one")
    project.configure("secrets.allow = ['run.sh']")
    view = gate(project, "two")
    assert all(new in project.codex.prompt for new in ("+HIDDEN", "+SKIPPED", f"+T={TOKEN}"))
    assert not was_sent_everything(project) and view["coverage"]["unseen"] == {"uv.lock": "lock"}
    assert "thread safety (round 1 of one)" in view["not_assessed"]
    assert not any("skipped.py" in gap for gap in view["not_assessed"])
    project.configure("secrets.patterns = ['hidden.py']")
    for name in ("run.sh", "hidden.py"):
        (project.root / name).unlink()
    gate(project, "three")
    assert "-T=ghp_*masked" in project.codex.prompt
    assert TOKEN not in project.codex.prompt and "HIDDEN" not in project.codex.prompt


@slow
def test_what_is_new_and_too_long_to_show_must_be_read(project):
    project.configure("limits.inline_diff_chars = 3000")
    gate(project, "one")
    project.write("more.py", BULK.replace("BULK", "MORE") * 3)
    view = gate(project, "two", code=3)
    assert view["attempts"][-1]["outcome"] == "unread" and "more.py" in project.codex.prompt


@slow
def test_a_lost_conversation_gets_everything_and_rests_on_nothing(project):
    project.codex.plays(FAILS, LOST, FIXED)
    gate(project, "one", "--task", "A mean.", code=1)
    edit(project)
    project.json("recheck", "one", "--close")
    assert "BULK" not in project.codex.calls[1]["prompt"] and was_sent_everything(project)
    assert "A mean." in project.codex.prompt and "wrong values" in project.codex.prompt
    assert "rests on" not in report(project)


@slow
def test_a_conversation_that_met_a_version_without_judging_it_gets_everything(project):
    project.configure("repair = false")
    project.codex.plays(FAILS, [["answer", "no JSON"]], FIXED)
    gate(project, "one", code=1)
    edit(project)
    project.json("recheck", "one", code=3)
    edit(project, "OTHER = 1")
    project.json("recheck", "one")
    assert was_sent_everything(project)


@slow
def test_a_plan_and_each_part_get_only_their_own_changes(project):
    (plan := project.base / "plan.md").write_text(BULK)
    project.start("plan", "--plan", plan)
    plan.write_text(f"{BULK}Then migrate.\n")
    project.json("recheck", "plan", "--close")
    assert "+Then migrate." in project.codex.prompt and "BULK_50" not in project.codex.prompt
    project.write("README.md", BULK.lower())
    gate(project, "one", "--parts", "auto")
    edit(project)
    before = len(project.codex.calls)
    view = project.json("recheck", "one")
    prompts = [call["prompt"] for call in project.codex.calls[before:]]
    assert sorted("+EDITED" in prompt for prompt in prompts) == [False, True, True]
    assert "bulk_50" not in "".join(prompts).lower() and view["coverage"]["unseen"] == {}


@slow
def test_a_pass_by_a_family_that_is_now_an_author_is_no_baseline(project):
    project.json("gate", "--author", "human", "--reviewer", "codex", "--close")
    edit(project)
    project.json("gate", "--author", "codex")
    assert "+BULK_50" in project.claude.prompt


@slow
def test_a_pruned_baseline_is_none_and_a_damaged_one_voids_what_rests_on_it(project):
    gate(project, "one", "--close")
    edit(project)
    gate(project, "two", "--close")
    ledger = project.context().ledger
    assert project.run("verify", "two").code == 0
    first, second = sorted(review.uid for review in ledger.reviews(project.context().project_id))
    (turn,) = ledger.turns(second)
    ledger.rows("UPDATE blobs SET data = x'' WHERE sha256 = ?", (turn.snapshot.diff_sha256,))
    gate(project, "three", "--close")
    assert was_sent_everything(project)
    (turn,) = ledger.turns(first)
    ledger.save_turn(first, replace(turn, verdict="FAIL"))
    result = project.run("verify", "two")
    assert result.code and "rests on round 1 of one: that is no gate's PASS" in result.out
    assert project.run("verify", "three").code == 0


@slow
def test_requests_go_to_a_gate_once_and_nowhere_else(project, monkeypatch):
    first, later = "make the mean of nothing be zero, as Zebedee wants", "and keep it short"
    asked = [(clock.now(), first)]
    monkeypatch.setattr(
        "xreview_tui.workflow.prepare.assignments.requests_for",
        lambda ctx, task, since: [text for at, text in asked if at > (since or "")],
    )
    project.commit()
    for args in (("start", "--base", "main"), ("gate", "--commit", "HEAD"), ("gate", "--cold")):
        project.json(*args, "--author", "claude", "--close")
        assert "Zebedee" not in project.codex.prompt, args
    echo = finding(explanation=f'They said "{first.capitalize()}".')
    unreadable = [["answer", f"FAIL, since they said: {first}"]]
    project.codex.plays(unreadable, says("FAIL", echo, message=first), FIXED)
    view = gate(project, "one", code=1)
    prompt = project.codex.calls[-2]["prompt"]
    assert first in prompt and "do not quote them" in prompt
    assert "Zebedee" not in project.run("log", "one", "--json").out
    assert "Zebedee" not in str(view) and "the developer's request" in view["message"]
    files = [file for file in project.workspace("one").rglob("*") if file.is_file()]
    assert not any(b"Zebedee" in file.read_bytes() for file in files)
    asked.append((clock.now(), later))
    edit(project)
    project.json("recheck", "one", "--close")
    assert later in project.codex.prompt and first not in project.codex.prompt
    assert not was_sent_everything(project) and "Zebedee" not in report(project)

    asked.clear()  # Their task has ended, but the conversation still has them.
    project.codex.plays(says("PASS", message=first))
    edit(project, "EDITED = 2")
    project.json("recheck", "one", "--close")
    assert "Zebedee" not in report(project)
    assert "Zebedee" not in project.json("ask", "one", "--question", "Why?")["message"]
