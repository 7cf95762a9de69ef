"""The log, escapes, blind labels, calibration and the study, with their records and wording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xreview_tui.core.views import ReviewView
from xreview_tui.insights import escapes, export, log, log_text, model_labels, runs, turns
from xreview_tui.insights.calibration import oracle, planning, records, results, running
from xreview_tui.insights.calibration import wording as calibration_text
from xreview_tui.insights.calibration.corpus import VARIANTS
from xreview_tui.insights.calibration.oracle import Label
from xreview_tui.insights.calibration.planning import CalibrationPlan, CalibrationPreview
from xreview_tui.insights.calibration.records import Calibration, Setup
from xreview_tui.insights.calibration.results import CalibrationReport, CalibrationScore
from xreview_tui.insights.calibration.running import Watcher
from xreview_tui.insights.escapes import CLASSES, Escape
from xreview_tui.insights.export import Record
from xreview_tui.insights.figures import Group, InsightsReport, Quality, StartFailures, Totals
from xreview_tui.insights.labels import MEANINGS, VALUES, Value
from xreview_tui.insights.log import DIMENSIONS, PERIODS
from xreview_tui.insights.packets import LabelSession, LabelSummary, Packet
from xreview_tui.insights.rates import Rate, rate
from xreview_tui.insights.runs import ReviewFilter
from xreview_tui.insights.study import analysis, collection, scorer, store
from xreview_tui.insights.study import text as study_text
from xreview_tui.insights.study.analysis import Stratum, StudyReport
from xreview_tui.insights.study.collection import StudyStatus
from xreview_tui.workflow.context import Context

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Insights:
    _ctx: Context

    def report(self, by: Sequence[str], period: str, only: ReviewFilter) -> InsightsReport:
        return log.report(self._ctx, by, period, only)

    def records(self, only: ReviewFilter) -> list[Record]:
        return export.records(self._ctx, only)

    def export(self, found: list[Record], form: str, path: Path | None) -> bytes:
        """The records as "jsonl" or "csv", also written to `path` if there is one."""
        return export.write(self._ctx, found, form, path)

    def turns(self, limit: int) -> list[ReviewView]:
        return turns.recent_turn_reviews(self._ctx, limit)

    def turns_not_started(self) -> StartFailures | None:
        return turns.start_failures(self._ctx, here=True)

    def project_names(self) -> dict[str, str]:
        return runs.project_names(self._ctx)

    # escaped

    def escapes(self, only: ReviewFilter) -> list[Escape]:
        return escapes.escapes(self._ctx, only)

    def record_escape(
        self, defect_class: str, review_id: str | None, note: str | None, ref: str | None = None
    ) -> Escape:
        return escapes.record_escape(self._ctx, defect_class, review_id, note, ref)

    def withdraw_escape(self, number: int) -> Escape:
        return escapes.withdraw_escape(self._ctx, number)

    # adjudicate

    def label_session(self, only: ReviewFilter) -> LabelSession:
        return LabelSession(self._ctx, only)

    def plan_labels(
        self, reviewer: str, only: ReviewFilter, limit: int | None
    ) -> model_labels.LabelPlan:
        return model_labels.plan(self._ctx, reviewer, only, limit)

    def label(
        self, plan: model_labels.LabelPlan, on_progress: OnProgress
    ) -> model_labels.LabelOutcome:
        return model_labels.run(self._ctx, plan, on_progress)

    # calibrate

    def calibrations(self, limit: int | None = None) -> list[CalibrationReport]:
        return results.reports(self._ctx, limit)

    def calibration(self, name: str) -> CalibrationReport:
        return results.report(self._ctx, records.named(self._ctx, name))

    def test_oracle(self, setup: Setup) -> list[oracle.SelfTest]:
        return oracle.self_test(planning.cases_for(self._ctx, setup).cases)

    def plan_calibration(self, setup: Setup, resume: str | None) -> CalibrationPlan:
        if resume is None:
            return planning.plan(self._ctx, setup)
        return planning.resumption(self._ctx, planning.unfinished(self._ctx, resume))

    def require_may_calibrate(self) -> None:
        planning.require_may_spend(self._ctx)

    def calibrate(self, plan: CalibrationPlan, watcher: Watcher, parallel: int | None) -> None:
        running.run(self._ctx, plan, watcher, parallel)

    def abandon_calibration(self, name: str) -> CalibrationReport:
        abandoned = running.abandon(self._ctx, planning.unfinished(self._ctx, name))
        return results.report(self._ctx, abandoned)

    # study

    def freeze_study(
        self,
        model: str | None,
        revision: str | None,
        labeller: store.Labeller,
        baselines_only: bool,
        new: bool,
    ) -> StudyStatus:
        return collection.freeze(self._ctx, model, revision, labeller, baselines_only, new)

    def score_study(self, on_progress: OnProgress) -> str | None:
        """Returns why the new reviews could not be scored."""
        return collection.collect(self._ctx, on_progress)

    def study_status(self, number: int | None) -> StudyStatus:
        return collection.status(self._ctx, number)

    def study_report(
        self, number: int | None = None, labeller: store.Labeller | None = None
    ) -> StudyReport:
        return analysis.report(self._ctx, number, labeller)

    def has_study(self) -> bool:
        return store.latest_id(self._ctx) is not None
