"""What skipping would have missed, beside what chance and two simple rules would have."""

from collections.abc import Callable
from hashlib import sha256
from typing import Literal

from msgspec import Struct

from xreview_tui.insights.fences import Evidence
from xreview_tui.insights.rates import Rate, rate
from xreview_tui.insights.study.cohort import ScoredReview
from xreview_tui.insights.study.collection import StudyStatus, status_and_cohort
from xreview_tui.insights.study.features import RULE_SKIPS_AT, STRATA
from xreview_tui.insights.study.store import Labeller, StudyPlan, StudyScore
from xreview_tui.workflow.context import Context

Result = Literal["empty", "baselines_only", "insufficient", "negative", "candidate"]


class SkipRow(Struct, frozen=True, kw_only=True):
    """How many MATERIAL reviews each way of choosing `skips` reviews would have missed."""

    threshold: float | None = None
    coverage: int | None = None  # percent; the row has this or a threshold
    skips: int
    allocator: Rate | None  # None where it has not scored that many
    uncertain: int | None  # among the allocator's
    random_misses: float  # K·M/N
    activity: Rate
    rule: Rate


class Stratum(Struct, frozen=True, kw_only=True):
    name: str
    material: Rate  # M of N
    uncertain: int
    thresholds: list[SkipRow]
    coverages: list[SkipRow]
    rule_alone: Rate  # among all that the rule would skip by itself


class StudyReport(Struct, frozen=True, kw_only=True):
    status: StudyStatus
    evidence: Evidence = "exploratory"
    result: Result
    suggested_threshold: float | None
    conclusion: str
    strata: list[Stratum]  # all reviews, then each kind of work, then each fence
    notes: list[str]


def _material(cases: list[ScoredReview]) -> Rate:
    return rate(sum(case.label == "MATERIAL" for case in cases), len(cases))


def _uncertain(cases: list[ScoredReview]) -> int:
    return sum(case.label == "UNCERTAIN" for case in cases)


def _ranked(
    cases: list[ScoredReview], plan: StudyPlan, by: Callable[[StudyScore], float | None]
) -> list[ScoredReview]:
    """Sort the scored cases, safest first. Ties fall by a lot drawn at the freeze."""

    def lot(case: ScoredReview) -> bytes:
        return sha256(f"{plan.frozen_at} {case.score.review_uid}".encode()).digest()

    scored = [(-value, lot(c), c) for c in cases if (value := by(c.score)) is not None]
    return [case for *_, case in sorted(scored, key=lambda entry: entry[:2])]


def stratum(name: str, cases: list[ScoredReview], plan: StudyPlan) -> Stratum:
    """Count what each way of skipping reviews would miss in this group of them."""
    material = _material(cases)
    by_model = _ranked(cases, plan, lambda score: score.model)
    by_activity = _ranked(cases, plan, lambda score: score.activity)
    by_rule = _ranked(cases, plan, lambda score: score.rule)

    def row(skips: int, threshold: float | None = None, coverage: int | None = None) -> SkipRow:
        has_scores = plan.scorer is not None and skips <= len(by_model)
        return SkipRow(
            threshold=threshold,
            coverage=coverage,
            skips=skips,
            allocator=_material(by_model[:skips]) if has_scores else None,
            uncertain=_uncertain(by_model[:skips]) if has_scores else None,
            random_misses=skips * material.k / material.n,
            activity=_material(by_activity[:skips]),
            rule=_material(by_rule[:skips]),
        )

    return Stratum(
        name=name,
        material=material,
        uncertain=_uncertain(cases),
        thresholds=[
            row(sum(case.skipped_at(threshold) for case in cases), threshold=threshold)
            for threshold in (plan.thresholds if plan.scorer else ())
        ],
        coverages=[row(len(cases) * share // 100, coverage=share) for share in plan.coverages],
        rule_alone=_material([case for case in cases if case.score.rule >= RULE_SKIPS_AT]),
    )


def _qualifies(row: SkipRow, overall: Rate, plan: StudyPlan) -> bool:
    """Whether a threshold may be suggested. UNCERTAIN counts against the allocator alone."""
    if row.allocator is None or row.uncertain is None or row.skips < plan.least_skips:
        return False
    misses = rate(row.allocator.k + row.uncertain, row.skips)
    assert misses.high is not None
    beats_chance = misses.high < overall.k / overall.n
    beats_baselines = misses.k < min(row.activity.k, row.rule.k)
    return misses.high <= plan.tolerated_misses and beats_chance and beats_baselines


def conclude(strata: list[Stratum], plan: StudyPlan) -> tuple[Result, float | None, str]:
    if not strata:
        return "empty", None, "The result is empty: no review in the study is labelled yet."
    overall = strata[0]
    if plan.scorer is None:
        return "baselines_only", None, "This study has no model, so it suggests no threshold."
    skips = next(row.skips for row in overall.thresholds if row.threshold == plan.reference)
    if skips < plan.least_skips:
        return (
            "insufficient" if skips else "empty",
            None,
            f"The allocator would have skipped {skips or 'none'} of {overall.material.n} labelled "
            f"reviews at {plan.reference:.2f}. Below {plan.least_skips} it suggests no threshold.",
        )
    for row in overall.thresholds:
        if _qualifies(row, overall.material, plan):
            return (
                "candidate",
                row.threshold,
                f"{row.threshold:.2f} is a candidate: of the reviews that it would have skipped, "
                f"{row.allocator} were MATERIAL. It was picked from {len(plan.thresholds)} "
                "thresholds on this data, so confirm it in a new study. Nothing is skipped.",
            )
    return (
        "negative",
        None,
        "The result is negative: no threshold beats random skipping and both baselines while "
        f"keeping its misses below {plan.tolerated_misses:.0%}.",
    )


def strata_of(cases: list[ScoredReview], plan: StudyPlan) -> list[Stratum]:
    parts = {"all reviews": cases}
    parts |= {name: [c for c in cases if c.score.features.stratum == name] for name in STRATA}
    if len(fences := dict.fromkeys(case.fence for case in cases)) > 1:
        parts |= {fence: [case for case in cases if case.fence == fence] for fence in fences}
    return [stratum(name, part, plan) for name, part in parts.items() if part]


def report(
    ctx: Context, number: int | None = None, labeller: Labeller | None = None
) -> StudyReport:
    """Analyse a study, and change nothing. Refuses with `no_study` or `broken_seal`."""
    status, cohort = status_and_cohort(ctx, number, labeller)
    strata = strata_of(cohort.cases, status.plan)
    result, threshold, conclusion = conclude(strata, status.plan)
    fences = len({case.fence for case in cohort.cases})
    notes = {
        "Collection has not stopped, so these figures are interim.": not status.stopped,
        "The labels are model-labelled.": status.labeller == "model",
        "These are not the labels that the plan named.": status.labeller != status.plan.labeller,
        f"The reviews span {fences} fences, each shown apart. The pooled figures describe the "
        "allocator on this mix, and no reviewer.": fences > 1,
    }
    return StudyReport(
        status=status,
        result=result,
        suggested_threshold=threshold,
        conclusion=conclusion,
        strata=strata,
        notes=[note for note, applies in notes.items() if applies],
    )
