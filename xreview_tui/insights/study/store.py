"""A study's frozen plan and its sealed scores."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.insights import queries
from xreview_tui.insights.study.features import Features
from xreview_tui.insights.study.scorer import Pin
from xreview_tui.ledger.store import decode, encode, seal
from xreview_tui.workflow.context import Context

Labeller = Literal["person", "model"]


class StudyPlan(Struct, frozen=True, kw_only=True):
    """Everything that could be tuned to fit the result, fixed before there is one."""

    frozen_at: str
    first_uid: int  # no earlier review is part of the study
    scorer: Pin | None  # None for a study of the baselines alone
    labeller: Labeller
    thresholds: tuple[float, ...] = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99)
    reference: float = 0.9
    coverages: tuple[int, ...] = (10, 20, 25)  # percent
    stop_at_skips: int = 80
    stop_at_reviews: int = 400
    least_skips: int = 50
    tolerated_misses: float = 0.1  # the most that a suggested threshold's upper bound may be


class StudyScore(Struct, frozen=True, kw_only=True):
    review_uid: int
    at: str
    features: Features
    model: float | None  # None is never a skip
    failure: str | None = None
    activity: float
    rule: float


class Study(Struct, frozen=True):
    id: int
    plan: StudyPlan
    scores: list[StudyScore]  # in the order in which they were sealed
    seal: str


def latest_id(ctx: Context) -> int | None:
    row = queries.study(ctx.ledger)
    return row[0] if row else None


def first_uid(ctx: Context) -> int:
    """Return the uid from which reviews belong to the latest study, or 0."""
    row = queries.study(ctx.ledger)
    return decode(row[1], StudyPlan).first_uid if row else 0


def save_plan(ctx: Context, plan: StudyPlan) -> None:
    body = encode(plan)
    queries.add_study(ctx.ledger, body, seal(body))


def add_score(ctx: Context, study_id: int, score: StudyScore) -> None:
    body = encode(score)
    with ctx.ledger.writing():
        row = queries.study(ctx.ledger, study_id)
        assert row
        queries.add_score(ctx.ledger, study_id, body, seal(row[2] + body))


def open_study(ctx: Context, number: int | None = None) -> Study:
    """Read the latest study, or the one with this number. Refuse if its seal is broken."""
    if queries.study(ctx.ledger, number) is None:
        what = "No study is frozen." if number is None else f"There is no study {number}."
        raise XreviewError("no_study", what, "Start one with `xreview study freeze`.")
    with ctx.ledger.reading():
        row = queries.study(ctx.ledger, number)
        assert row
        bodies = queries.scores(ctx.ledger, row[0])
    study_id, plan, sealed = row
    chain = seal(plan)
    for body in bodies:
        chain = seal(chain + body)
    if chain != sealed:
        raise XreviewError(
            "broken_seal",
            f"The seal of study {study_id} is broken: its plan or a score was changed afterwards.",
            "Restore the ledger from a backup, or start again with `xreview study freeze --new`.",
        )
    return Study(
        study_id, decode(plan, StudyPlan), [decode(body, StudyScore) for body in bodies], sealed
    )
