import pytest

from tests.insights.seeding import seed, tamper
from tests.rig.project import Reviewer
from tests.rig.scripts import FAILS, finding, says
from xreview_tui.core.receipts import Usage
from xreview_tui.insights.turns import note_start_failure
from xreview_tui.workflow.context import open_context


def groups(project, *args):
    return {group["title"]: group for group in project.json("insights", *args)["groups"]}


def counts(rate):
    return rate["k"], rate["n"]


def test_an_empty_ledger_says_how_to_fill_it_and_stays_absent(project):
    assert "xreview start" in project.run("insights").out
    assert project.json("insights")["empty"]
    assert project.json("insights", "export") == project.json("escaped") == []
    assert project.json("insights", "turns") == []
    assert "nothing to label" in project.run("adjudicate").out
    assert project.refused("study", "status") == "no_study"
    assert not (project.state / "ledger.sqlite3").exists()


def test_a_real_review_reaches_the_log_with_its_marks(project):
    project.codex.plays(says("FAIL", finding(), finding("Invented", "WARN", quote="no such line")))
    project.start("r", "--close")
    project.json("mark", "r", "F-01", "resolved")
    project.json("add", "r", "--title", "Mine", "--severity", "BLOCK")

    group = groups(project)["anthropic → codex"]
    totals, (quality,) = group["totals"], group["quality"]
    assert totals["by_severity"] == {"BLOCK": 1, "WARN": 1, "INFO": 0}
    assert (totals["added_findings"], totals["rounds"]) == (1, 1)
    assert totals["input_tokens"] == {"total": 1200, "known": 1, "n": 1}
    assert totals["cost_usd"] == {"total": None, "known": 0, "n": 1}
    assert counts(quality["incorporated"]) == counts(quality["ungrounded"]) == (1, 2)


def test_a_failed_attempt_counts_against_its_own_reviewer(project):
    Reviewer(project.rig, "gemini").plays(FAILS)
    project.configure('reviewers = ["codex", "gemini"]')
    project.codex.plays([["stdout", '{"type":"turn.failed","error":{"message":"HTTP 500"}}\n']])
    project.start("r", "--close")

    found = groups(project)
    failed, answered = (found[f"anthropic → {name}"]["totals"] for name in ("codex", "gemini"))
    assert (failed["reviews"], failed["exclusions"]) == (0, {"provider_error": 1})
    assert (answered["answered"], answered["exclusions"]) == (1, {})


def test_the_shares_divide_the_findings(project):
    marks = ["resolved"] * 8 + ["refuted", "withdrawn", "debt", "accepted_risk", "escalated"]
    seed(project.context(), [*marks, "out_of_scope", "agree", *[None] * 5])

    (quality,) = groups(project)["anthropic → codex"]["quality"]
    shares = ("incorporated", "refuted", "transferred", "out_of_scope", "undecided")
    assert [quality[name]["k"] for name in shares] == [8, 2, 3, 1, 6]
    assert "40.0% (8 of 20; 19.1 to 63.9%)" in project.run("insights").out


def test_failed_unfinished_and_tampered_reviews_are_exclusions_and_never_clean(project):
    ctx = project.context()
    seed(ctx, ["resolved"])
    seed(ctx, outcome="timeout")
    seed(ctx, outcome=None)
    seed(ctx, cli_version=None)
    tamper(ctx, seed(ctx, ["refuted"]))

    group = groups(project)["anthropic → codex"]
    totals, (quality,) = group["totals"], group["quality"]
    assert (totals["reviews"], totals["excluded"], totals["findings"]) == (5, 4, 1)
    assert totals["exclusions"] == {"timeout": 1, "unfinished": 1, "bad_receipt": 2}
    assert counts(totals["failed_attempts"]) == (3, 4)
    assert counts(quality["with_findings"]) == counts(quality["incorporated"]) == (1, 1)


@pytest.mark.parametrize(
    "moved", [{"cli_version": "2.0"}, {"model": "gpt-6"}, {"prompt_version": "2"}]
)
def test_quality_is_not_summed_across_a_fence_but_is_across_days(project, moved):
    ctx = project.context()
    seed(ctx, ["resolved"], day="2026-03-01")
    seed(ctx, ["refuted"], day="2026-03-02", **moved)
    seed(ctx, ["resolved"], day="2026-04-09")

    group = groups(project)["anthropic → codex"]
    assert [counts(quality["incorporated"]) for quality in group["quality"]] == [(2, 2), (0, 1)]
    assert group["totals"]["findings"] == 3


def test_only_matched_and_repeated_runs_may_be_compared(project):
    ctx = project.context()

    def standing():
        return {q["evidence"] for group in groups(project).values() for q in group["quality"]}

    for reviewer in ("codex", "codex", "codex", "kimi", "kimi"):
        seed(ctx, [None], reviewer=reviewer, content="same")
    assert standing() == {"exploratory"}
    seed(ctx, [None], reviewer="kimi", content="same")
    assert standing() == {"comparison_eligible"}
    for _ in range(3):
        seed(ctx, [None], reviewer="kimi", content="other")
    assert standing() == {"exploratory"}


def test_scripts_and_labelling_runs_stay_out_of_the_totals(project):
    ctx = project.context()
    seed(ctx, ["resolved"], reviewer="script")
    seed(ctx, ["resolved"], model="scripted")
    seed(ctx, [None], purpose="adjudication")

    report = project.json("insights")
    assert (report["totals"]["reviews"], report["left_out"]) == (0, {"adjudication": 1})
    assert [group["scripted"] for group in report["groups"]] == [True, True]


def test_a_partly_known_cost_says_so(project):
    ctx = project.context()
    seed(ctx, usage=Usage(cost_usd=0.25))
    seed(ctx, usage=Usage())

    lines = [" ".join(line.split()) for line in project.run("insights").out.split("\n")]
    assert {"cost $0.25 (unknown for 1 of 2 attempts)", "tokens in unknown"} <= set(lines)


def test_grouping_and_scope(project, scratch):
    ctx = project.context()
    (scratch / "other").mkdir()
    seed(ctx, day="2026-01-01")
    seed(ctx, day="2026-02-10", kind="plan")
    seed(open_context(scratch / "other"), day="2026-02-11")

    assert set(groups(project, "--by", "Subject,project")) == {
        "change, project",
        "plan, project",
        "change, other",
    }
    assert list(groups(project, "--by", "period")) == ["2026-W01", "2026-W07"]
    assert list(groups(project, "--period", "month", "--until", "2026-01-01")) == ["2026-01"]
    assert list(groups(project, "--by", "subject", "--here", "--since", "2026-02-10")) == ["plan"]


@pytest.mark.parametrize(
    "args",
    [
        ("--by", "colour"),
        ("--since", "yesterday"),
        ("--since", "2026-02-30"),
        ("--since", "2026-03-02", "--until", "2026-03-01"),
        ("--format", "csv"),
        ("export", "--by", "project"),
    ],
)
def test_bad_options_are_refused(project, args):
    assert project.refused("insights", *args) == "bad_arguments"


def test_an_escape_counts_against_the_review_that_missed_it(project):
    name = seed(project.context()).review_id
    project.json("escaped", name, "--class", "Regression from a fix", "--note", "Off by one.")
    project.json("escaped", "--class", "logic", person=True)

    report = project.json("insights")
    assert report["totals"]["escapes"] == {"regression_from_fix": 1, "logic": 1}
    assert report["groups"][0]["totals"]["escapes"] == {"regression_from_fix": 1}
    assert project.refused("escaped", "--withdraw", 2) == "person_required"
    project.json("escaped", "--withdraw", 1)
    assert [escape["id"] for escape in project.json("escaped")] == [2]


def test_a_bad_escape_is_refused_and_not_recorded(project):
    failed = seed(project.context(), outcome="quota").review_id
    assert project.refused("escaped", "--class", "typo") == "unknown_class"
    assert project.refused("escaped", "--note", "No class.") == "bad_arguments"
    assert project.refused("escaped", "nobody", "--class", "logic") == "unknown_review"
    assert project.refused("escaped", failed, "--class", "logic") == "not_answered"
    assert project.json("escaped") == []


def test_a_carried_pass_is_no_round_no_exclusion_and_no_answer(project):
    project.json("gate", "--author", "claude", "--close")
    project.json("gate", "--reuse", "--review-id", "again")
    for asked in (False, True):
        if asked:
            project.json("ask", "again", "--question", "Why?")
        totals = project.json("insights")["totals"]
        counts = [totals[key] for key in ("reviews", "answered", "rounds", "excluded")]
        assert (counts, totals["carried"]) == ([2, 1, 1, 0], 1)


def test_turns_says_why_none_is_reviewed(project):
    assert "Turn that on" in project.run("insights", "turns").out
    project.configure("hook.turn_reviews = true")
    assert "Turn that on" not in project.run("insights", "turns").out

    note_start_failure(project.context(), "No reviewer is logged in.")
    assert "1 turn review could not start" in project.run("insights", "turns").out
    listed = project.run("insights", "turns", "--json")
    assert listed.json == [] and "No reviewer is logged in." in listed.err
