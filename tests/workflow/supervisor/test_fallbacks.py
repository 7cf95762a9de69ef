"""Choosing reviewers: the fallback order, panels and split reviews."""

import json
from itertools import pairwise

import pytest

from tests.rig.scripts import FAILS, PASSES, about, finding, says


def codex_fails(message):
    return [
        ["stdout", json.dumps({"type": "turn.failed", "error": {"message": message}}) + "\n"],
        ["exit", 1],
    ]


QUOTA = codex_fails("You’ve hit your usage limit. Or try again at Jan 1st, 2031 12:00 AM.")


def attempts(review):
    return [(attempt["reviewer"], attempt["outcome"]) for attempt in review["attempts"]]


def test_work_by_a_human_goes_to_the_first_reviewer_that_is_ready(project):
    assert project.start("r", "--dry-run", author="human")["reviewer"] == "codex"
    project.codex.log_out()
    preview = project.start("r", "--dry-run", author="human")
    assert preview["reviewer"] == "claude" and "not logged in" in preview["notices"][0]


@pytest.mark.slow
def test_a_spent_allowance_falls_through_and_is_remembered(project):
    project.codex.plays(QUOTA, PASSES)
    review = project.start("first", author="human")
    assert attempts(review) == [("codex", "quota"), ("claude", "completed")]
    assert (review["reviewer"], review["verdict"]) == ("claude", "PASS")
    assert len({attempt["content_digest"] for attempt in review["attempts"]}) == 1
    second = project.start("second", author="human")
    assert (
        attempts(second) == [("claude", "completed")]
        and "out of quota until" in second["notices"][0]
    )
    assert attempts(project.start("named", "--reviewer", "codex")) == [("codex", "completed")]
    assert project.start("r", "--dry-run", author="human")["reviewer"] == "codex"


@pytest.mark.parametrize(
    ("script", "flags", "author"),
    [
        (FAILS, [], "human"),
        ([["write", "x", "x"], *QUOTA], [], "human"),
        ([["answer", "prose"]], [], "human"),
        ([*FAILS, *codex_fails("stream disconnected")], [], "human"),
        ([*says("PASS", finding()), *codex_fails("stream disconnected")], [], "human"),
        (QUOTA, ["--reviewer", "codex"], "human"),
        (QUOTA, [], "claude"),
    ],
    ids=[
        "FAIL",
        "mutation",
        "invalid",
        "FAIL then error",
        "BLOCK then error",
        "named",
        "only the author is left",
    ],
)
@pytest.mark.slow
def test_nobody_shops_for_a_pass(project, script, flags, author):
    project.codex.plays(script)
    review = project.start("r", *flags, author=author, code=0 if script is FAILS else 3)
    assert review["verdict"] != "PASS" and project.claude.calls == []


def test_when_every_candidate_fails_each_is_listed_with_its_fix(project):
    project.configure(
        'reviewers = ["codex", "absent", "spare"]\nprofiles.spare = {cli = "codex", pool = "api"}\n'
        'profiles.absent.command = ["absent"]'
    )
    project.codex.plays(QUOTA, codex_fails("unexpected status 401 Unauthorized"))
    message = project.start("r", code=3)["failure"]["message"]
    for words in (
        "codex: quota",
        "allowance to reset",
        "spare: not_logged_in",
        "Log in",
        "absent is not installed",
    ):
        assert words in message


@pytest.mark.slow
def test_a_conversation_goes_on_from_the_transcript_when_it_cannot_be_resumed(project):
    lost = [["silent"], ["stderr", "Error: no rollout found for thread id x\n"], ["exit", 1]]
    project.codex.plays(says("FAIL", finding(), message="FIRST REPLY"), lost, PASSES, QUOTA)
    project.start("r", author="human")
    review = project.json("ask", "r", "--question", "WHY")
    assert attempts(review)[1:] == [("codex", "resume_failed"), ("codex", "completed")]
    assert "transcript" in str(review["notices"]) and project.codex.calls[-1]["resumed"] is None
    assert (
        "claude continued from the ledger's transcript"
        in project.run("debate", "r", "--issue", "F-01", "--position", "NO").err
    )
    for words in ("FIRST REPLY", "WHY", "NO", "+def mean", "F-01"):
        assert words in project.claude.prompt


def test_the_guard_is_held_against_the_model_that_answered(project):
    project.configure(
        'profiles.moon = {cli = "claude", model = "kimi-k2"}\n'
        'profiles.odd = {cli = "claude", model = "house-model", command = ["claude", "--own"]}'
    )
    assert project.start("moon", "--reviewer", "moon")["attempts"][0]["family"] == "moonshot"
    assert (
        project.start("g", "--mode", "gate", "--reviewer", "odd", author="codex", code=2)["error"][
            "code"
        ]
        == "unknown_family"
    )
    assert (
        project.start("two", "--author", "kimi", "--reviewer", "moon", code=2)["error"]["code"]
        == "same_family"
    )
    project.claude.plays([["model", "claude-opus-5-6"], *PASSES])
    review = project.start("fallen-back", "--reviewer", "moon", code=3)
    assert (attempts(review), review["verdict"]) == ([("moon", "same_family")], None)


def test_a_model_goes_only_to_a_reviewer_that_can_run_it(project):
    assert (
        project.start("r", "--dry-run", "--model", "opus", author="human")["reviewer"] == "claude"
    )
    assert project.start("r", "--model", "opus", code=2)["error"]["code"] == "same_family"


PANEL = ("--reviewer", "codex", "--reviewer", "claude")


@pytest.mark.slow
def test_a_panel_runs_side_by_side_and_blind_and_a_debate_goes_to_the_raiser(project):
    latches = project.latch(), project.latch()
    own = finding("Only Claude saw this", "WARN", line=1, quote="def mean")
    project.codex.plays([latches[0].step, *FAILS], PASSES)
    project.claude.plays(
        [latches[1].step, *says("FAIL", finding("mean divides by zero if empty"), own)],
        says("FAIL", about("F-02", "stands")),
    )
    project.start("p", *PANEL, "--detach", author="human")
    assert all(latch.reached() for latch in latches)
    assert [member["name"] for member in project.json("status", "p")["members"]] == [
        "codex",
        "claude",
    ]
    for latch in latches:
        latch.release()
    review = project.json("wait", "p")
    assert [[s["member"] for s in f["sources"]] for f in review["findings"]] == [
        ["codex", "claude"],
        ["claude"],
    ]
    assert review["runtime"]["progress"]["tool_calls_total"] == 2 and project.sandboxes() == ["p"]
    project.json("debate", "p", "--issue", "F-02", "--position", "No.")
    assert (len(project.codex.calls), len(project.claude.calls)) == (1, 2)
    assert project.json("recheck", "p")["verdict"] == "FAIL"
    assert "Only Claude" in project.claude.prompt and "Only Claude" not in project.codex.prompt
    assert project.json("close", "p")["checkpoint"] == 0


@pytest.mark.parametrize(
    ("other", "verdict", "code", "rounds"), [(PASSES, None, 3, 0), (FAILS, "FAIL", 1, 1)]
)
@pytest.mark.slow
def test_a_member_that_failed_means_no_pass(project, other, verdict, code, rounds):
    project.codex.plays(QUOTA)
    project.claude.plays(other)
    review = project.start("p", *PANEL, "--mode", "gate", author="human", code=code)
    assert (review["verdict"], review["iteration"], review["state"]) == (verdict, rounds, "failed")


def test_a_split_review_covers_every_file_within_the_cap_on_parallel_runs(project):
    project.configure("max_parallel = 1\nlimits.inline_diff_chars = 900")
    for name in ("a.py", "b.py", "docs/guide.md", "docs/adr/1.md"):
        project.write(name, f"MARK {name}\n" + "filler\n" * 70)
    project.codex.plays(PASSES, says("FAIL"), PASSES)
    review = project.start("s", "--parts", "auto", "--task", "Add things")
    names = [member["name"] for member in review["members"]]
    assert names == ["code-1", "code-2", "docs", "decisions", "description", "docs-vs-code"]
    assert review["verdict"] == "FAIL"
    prompts = [call["prompt"] for call in project.codex.calls]
    marks = ("+MARK a.py", "+MARK b.py", "+def mean", "+MARK docs/guide.md", "+MARK docs/adr/1.md")
    assert [sum(mark in prompt for prompt in prompts[:4]) for mark in marks] == [1] * 5
    attempts = review["attempts"]
    assert all(a["ended_at"] <= b["started_at"] for a, b in pairwise(attempts))


@pytest.mark.parametrize("flags", [[], ["--model", "gpt-chosen"]], ids=["plain", "model"])
@pytest.mark.slow
def test_after_a_fallback_a_debate_goes_to_the_reviewer_that_raised_the_finding(project, flags):
    project.codex.plays(codex_fails("stream disconnected"), PASSES)
    project.claude.plays(FAILS, says("FAIL", about("F-01", "stands")))
    assert project.start("r", *flags, author="human")["reviewer"] == "claude"
    debated = project.json("debate", "r", "--issue", "F-01", "--position", "It is rare.")
    assert attempts(debated)[-1] == ("claude", "completed") and len(project.codex.calls) == 1
    assert "gpt-chosen" not in project.claude.calls[-1]["argv"]


@pytest.mark.slow
def test_the_model_stays_with_its_reviewer_through_a_fallback_and_back(project):
    project.codex.plays(FAILS, codex_fails("stream disconnected"), FAILS)
    project.start("r", "--model", "gpt-chosen", author="human")
    assert project.json("recheck", "r")["reviewer"] == "claude"
    debated = project.json("debate", "r", "--issue", "F-01", "--position", "It is rare.")
    assert attempts(debated)[-1] == ("codex", "completed")
    assert ["gpt-chosen" in call["argv"] for call in project.codex.calls] == [True] * 3
    assert ["gpt-chosen" in call["argv"] for call in project.claude.calls] == [False]
