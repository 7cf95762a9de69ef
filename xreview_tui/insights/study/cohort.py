"""Joining labels to sealed scores, and the rule that stops collection."""

from collections import defaultdict

from msgspec import Struct

from xreview_tui.insights import queries
from xreview_tui.insights.fences import fences_text
from xreview_tui.insights.labels import Value, current_labels
from xreview_tui.insights.runs import LoggedReview
from xreview_tui.insights.study.store import Labeller, Study, StudyPlan, StudyScore
from xreview_tui.workflow.context import Context

_GRAVEST_FIRST: tuple[Value | None, ...] = ("MATERIAL", "UNCERTAIN", "NON_MATERIAL", None)


class ScoredReview(Struct, frozen=True):
    score: StudyScore
    label: Value
    fence: str

    def skipped_at(self, threshold: float) -> bool:
        return self.score.model is not None and self.score.model >= threshold


class Cohort(Struct, frozen=True):
    cases: list[ScoredReview]
    unlabelled: int  # scored reviews that need a label
    held_back: int  # labelled, and waiting behind an earlier review that is not
    excluded: int  # their receipts no longer add up
    stopped: str | None


def review_label(findings: list[Value | None]) -> Value | None:
    """Return a review's label from its findings'. One MATERIAL decides; None is unlabelled."""
    order: tuple[Value | None, ...] = ("MATERIAL", None, "UNCERTAIN", "NON_MATERIAL")
    return min(findings, key=order.index, default="NON_MATERIAL")


def _stop(plan: StudyPlan, reviews: int, skips: int) -> str | None:
    """Return why collection stops, if it does. Scripts read the words as `stopped` in the JSON."""
    if skips >= plan.stop_at_skips:
        return f"{plan.stop_at_skips} labelled would-skips"
    return f"{plan.stop_at_reviews} labelled reviews" if reviews >= plan.stop_at_reviews else None


def cohort_of(
    ctx: Context, study: Study, eligible: list[LoggedReview], labeller: Labeller
) -> Cohort:
    """Return the study's labelled reviews, up to the first that lacks its label.

    A review with no findings needs no labelling. Counting those ahead of the others would make
    skipping look safe for as long as nobody labels anything.
    """
    given: dict[int, Value | None] = defaultdict(lambda: None)
    for label in current_labels(ctx):
        if label.source == labeller:  # Where two models differ, the graver label wins.
            serial = label.finding_serial
            given[serial] = min(given[serial], label.label, key=_GRAVEST_FIRST.index)
    findings: dict[int, list[Value | None]] = defaultdict(list)
    for serial, uid in queries.raised_findings(ctx.ledger):
        findings[uid].append(given[serial])
    reviews = {review.uid: review for review in eligible}
    cases: list[ScoredReview] = []
    unlabelled = held_back = excluded = skips = 0
    for score in study.scores:
        if (review := reviews.get(score.review_uid)) is None:
            excluded += 1
        elif (value := review_label(findings[review.uid])) is None:
            unlabelled += 1
        elif unlabelled:
            held_back += 1
        else:
            cases.append(ScoredReview(score, value, fences_text(review.fences)))
            skips += cases[-1].skipped_at(study.plan.reference)
            if stopped := _stop(study.plan, len(cases), skips):
                return Cohort(cases, 0, 0, excluded, stopped)
    return Cohort(cases, unlabelled, held_back, excluded, None)
