"""The figures, from trials that are written straight into the ledger."""

import os

from msgspec.structs import replace

from xreview_tui.core.answers import Answer
from xreview_tui.core.receipts import Attempt, Ended, Started, Usage
from xreview_tui.insights.calibration import planning, records, results, wording
from xreview_tui.insights.calibration.records import Setup, Trial


def trial(slot, label, version="1.0", model=None, cost=None):
    name = os.urandom(6).hex()
    started = Started(
        attempt_id=name,
        review_id=slot.token,
        turn=1,
        member="main",
        reviewer=slot.reviewer,
        cli=slot.reviewer,
        family=None,
        pool=slot.reviewer,
        started_at="2025-01-01T00:00:00+00:00",
        timeout_sec=60,
        content_digest="d",
        prompt_bytes=1,
        prompt_sha256="p",
        prompt_version="v1",
        cli_version=version,
        model_requested=model,
        xreview_version="0",
        runtime_sha256="r",
    )
    failed = label in ("timeout", "quota")
    ended = Ended(
        attempt_id=name,
        started_sha256="s",
        outcome=label if failed else "completed",
        ended_at=started.started_at,
        elapsed_sec=60 if failed else 10,
        termination="exit",
        models_reported=(model,) if model else (),
        usage=Usage(cost_usd=cost),
        answer=Answer("FAIL" if label in ("detected", "false_alarm_at_site") else "PASS"),
    )
    made = Trial(token=slot.token, attempt=Attempt(started, ended))
    return replace(made, exclusion=label) if failed else replace(made, label=label)


def calibrated(ctx, play, cases=8, repeat=1, reviewers=("codex", "claude")):
    """`play` takes a slot and its case's number, and returns a trial or None."""
    plan = planning.plan(ctx, Setup(reviewers=reviewers, cases=cases, repeat=repeat))
    with ctx.ledger.writing():
        calibration = records.save(ctx, plan.calibration)
        for slot in plan.pending:
            if made := play(slot, list(plan.cases).index(slot.case)):
                records.add_trial(ctx, calibration, made)
    return results.report(ctx, calibration)


def label_for(slot, detects):
    return "quiet" if slot.variant == "control" else "detected" if detects else "missed"


def codex_alone(slot, _, **options):
    return trial(slot, label_for(slot, slot.reviewer == "codex"), **options)


def test_eight_of_twenty_has_the_exact_interval(project):
    report = calibrated(project.context(), lambda s, n: trial(s, label_for(s, n < 8)), cases=20)
    assert str(report.columns[0].scores[0].detection) == "40.0% (8 of 20; 19.1 to 63.9%)"


def test_a_reviewer_is_ahead_only_on_matched_repeated_runs_of_real_models(project):
    def verdict(play, **options):
        (duel,) = calibrated(project.context(), play, **options).duels
        return duel.evidence, duel.ahead

    def with_a_gap(slot, number):
        gap = (number, slot.repetition, slot.reviewer) == (0, 1, "claude")
        return trial(slot, "timeout") if gap else codex_alone(slot, number)

    assert verdict(codex_alone, repeat=3, cases=6) == ("comparison_eligible", "codex")
    assert verdict(codex_alone, repeat=3, cases=5) == ("comparison_eligible", None)  # p = 0.0625
    assert verdict(codex_alone, repeat=2) == ("exploratory", None)
    assert verdict(with_a_gap, repeat=3) == ("exploratory", None)
    scripted = verdict(lambda s, n: codex_alone(s, n, model="scripted"), repeat=3)
    assert scripted == ("exploratory", None)


def test_repetitions_do_not_narrow_an_interval_and_a_tie_goes_against_the_reviewer(project):
    def wavering(slot, _):
        said = ("detected", "missed") if slot.variant == "defect" else ("quiet", "false_alarm")
        return trial(slot, said[slot.repetition % 2])

    (score,) = calibrated(project.context(), wavering, repeat=4).columns[0].scores
    assert (score.reviews, score.detection.k, score.detection.n) == (64, 0, 8)
    assert (score.false_alarms.k, score.blocked_controls.k, score.false_alarms.n) == (8, 0, 8)


def test_the_two_sides_of_a_fence_are_not_summed(project):
    def upgraded(slot, number):
        is_new = slot.reviewer == "codex" and number >= 3
        return trial(slot, label_for(slot, is_new), version="2.0" if is_new else "1.0")

    report = calibrated(project.context(), upgraded, repeat=3)
    sides = {s.fence.cli_version: (s.detection.k, s.detection.n) for s in report.columns[0].scores}
    assert sides == {"1.0": (0, 3), "2.0": (5, 5)}
    assert report.duels == []
    assert {s.evidence for column in report.columns for s in column.scores} == {"exploratory"}
    assert wording.comparison(report)[0] == ["", "codex #1", "codex #2", "claude"]


def test_an_exclusion_is_in_no_rate_but_what_it_cost_is_counted(project):
    def failing(slot, number):
        return trial(slot, "timeout", cost=0.5) if number < 2 else codex_alone(slot, number)

    report = calibrated(project.context(), failing)
    column = report.columns[0]
    (score,) = column.scores
    assert (score.detection.n, score.false_alarms.n, column.exclusions) == (6, 6, {"timeout": 4})
    assert (score.median_sec, column.seconds.total) == (10, 360)
    assert ["cost", *["$2.00 (unknown for 12 of 16 attempts)"] * 2] in wording.comparison(report)


def test_too_few_cases_are_inconclusive_and_show_no_equality(project):
    report = calibrated(project.context(), codex_alone, repeat=3, cases=5)
    (said,) = wording.conclusions(report)
    assert "inconclusive" in said and "no difference" not in said
