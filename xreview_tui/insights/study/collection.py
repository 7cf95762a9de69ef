"""Freezing a study, and scoring the reviews that come after it."""

import os
from collections.abc import Callable

from msgspec import Struct

from xreview_tui import clock
from xreview_tui.core.errors import XreviewError
from xreview_tui.insights import queries
from xreview_tui.insights.runs import LoggedReview, answered_reviews
from xreview_tui.insights.study import scorer as scoring
from xreview_tui.insights.study.cohort import Cohort, cohort_of
from xreview_tui.insights.study.features import activity_score, described, features_of, rule_score
from xreview_tui.insights.study.store import (
    Labeller,
    Study,
    StudyPlan,
    StudyScore,
    add_score,
    latest_id,
    open_study,
    save_plan,
)
from xreview_tui.runtime.locks import exclusively
from xreview_tui.workflow.context import Context


class StudyStatus(Struct, frozen=True, kw_only=True):
    """How far a study has come, in counts alone, so that a labeller may see it."""

    study: int
    plan: StudyPlan
    seal: str
    labeller: Labeller
    scored: int
    scoring_failures: int
    unscored: int
    labelled: int
    would_skip: int  # of the labelled, at the reference threshold
    unlabelled: int
    held_back: int  # labelled, and waiting behind an earlier review that is not
    excluded: int  # the pruned, and those whose receipts no longer add up
    pruned: int  # before they were scored, so that they never can be
    stopped: str | None
    problem: str | None = None  # why the unscored could not be scored


def freeze(
    ctx: Context,
    model: str | None = None,
    revision: str | None = None,
    labeller: Labeller = "person",
    baselines_only: bool = False,
    new: bool = False,
) -> StudyStatus:
    """Fix a new study's plan. Without the extra or a named model, it studies the baselines."""
    ctx.require_unconfined()
    if baselines_only and (model or revision):
        raise XreviewError(
            "bad_arguments", "--baselines-only uses no model.", "Leave out one of them."
        )
    _require_room(ctx, new)
    pin = None
    if model or revision or (scoring.is_installed() and not baselines_only):
        settings = ctx.settings.allocator
        name, revision = model or settings.model, revision or (None if model else settings.revision)
        folder = ctx.cwd / os.path.expanduser(name)
        # A folder in the project must not pass for the hub name in the user's settings.
        is_folder = (model and folder.is_dir()) or name.startswith(("/", "~", "."))
        scorer = scoring.Scorer(str(folder.resolve()) if is_folder else name, revision)
        pin = scorer.pin
    with ctx.ledger.writing():
        _require_room(ctx, new)
        last = queries.last_review_uid(ctx.ledger)
        save_plan(
            ctx, StudyPlan(frozen_at=clock.now(), first_uid=last + 1, scorer=pin, labeller=labeller)
        )
    return status(ctx)


def _require_room(ctx: Context, new: bool) -> None:
    if not new and (number := latest_id(ctx)):
        raise XreviewError(
            "study_frozen",
            f"Study {number} is frozen already, and its plan cannot change.",
            "See `xreview study status`, or end it and start another with --new.",
        )


def _eligible(ctx: Context, study: Study) -> list[LoggedReview]:
    return [
        review
        for review in answered_reviews(ctx)
        if review.uid >= study.plan.first_uid and not (review.scripted or review.same_family)
    ]


def _unscored(
    ctx: Context, study: Study, eligible: list[LoggedReview], cohort: Cohort
) -> tuple[list[LoggedReview], int]:
    """Return the reviews that wait for a score, and how many were pruned while they waited."""
    scored = {score.review_uid for score in study.scores}
    unscored = [review for review in eligible if review.uid not in scored]
    pruned = queries.pruned_reviews(ctx.ledger, study.plan.first_uid)
    if cohort.stopped or study.id != latest_id(ctx):
        last = max(scored, default=0)  # What came after was never the study's.
        return [], sum(review.uid in pruned and review.uid < last for review in unscored)
    waiting = [review for review in unscored if review.uid not in pruned]
    # However the labels fall, collection stops within this many more.
    room = max(0, study.plan.stop_at_reviews - len(scored) + cohort.excluded)
    return waiting[:room], len(unscored) - len(waiting)


def collect(ctx: Context, on_progress: Callable[[int, int], None] | None = None) -> str | None:
    """Score and seal what has finished since the last time. Returns why that could not be done.

    A score rests on what was known before its review ran, so scoring late changes nothing.
    """
    if latest_id(ctx) is None:
        return None
    with exclusively(ctx.home / "run" / "study.lock"):
        study = open_study(ctx)
        eligible = _eligible(ctx, study)
        cohort = cohort_of(ctx, study, eligible, study.plan.labeller)
        waiting, _ = _unscored(ctx, study, eligible, cohort)
        if not waiting:
            return None
        if on_progress:
            on_progress(0, len(waiting))
        try:
            scorer = scoring.pinned(study.plan.scorer) if study.plan.scorer else None
        except XreviewError as refusal:
            return str(refusal)  # They stay unscored, and are scored once it loads.
        for done, review in enumerate(waiting, 1):
            add_score(ctx, study.id, _score(ctx, review, scorer))
            if on_progress:
                on_progress(done, len(waiting))
    return None


def _score(ctx: Context, review: LoggedReview, scorer: scoring.Scorer | None) -> StudyScore:
    features, value, failure = features_of(ctx, review), None, None
    try:
        value = scorer.score(described(features)) if scorer else None
    except scoring.ScoringFailed as error:
        failure = str(error)
    return StudyScore(
        review_uid=review.uid,
        at=clock.now(),
        features=features,
        model=value,
        failure=failure,
        activity=activity_score(features),
        rule=rule_score(features),
    )


def status_and_cohort(
    ctx: Context, number: int | None = None, labeller: Labeller | None = None
) -> tuple[StudyStatus, Cohort]:
    study = open_study(ctx, number)
    eligible, labeller = _eligible(ctx, study), labeller or study.plan.labeller
    cohort = cohort_of(ctx, study, eligible, labeller)
    waiting, pruned = _unscored(ctx, study, eligible, cohort)
    return StudyStatus(
        study=study.id,
        plan=study.plan,
        seal=study.seal,
        labeller=labeller,
        scored=len(study.scores),
        scoring_failures=sum(score.failure is not None for score in study.scores),
        unscored=len(waiting),
        labelled=len(cohort.cases),
        would_skip=sum(case.skipped_at(study.plan.reference) for case in cohort.cases),
        unlabelled=cohort.unlabelled,
        held_back=cohort.held_back,
        excluded=cohort.excluded + pruned,
        pruned=pruned,
        stopped=cohort.stopped,
    ), cohort


def status(ctx: Context, number: int | None = None) -> StudyStatus:
    """Return a study's status, without loading its model.

    Refuses with `no_study` or `broken_seal`.
    """
    return status_and_cohort(ctx, number)[0]
