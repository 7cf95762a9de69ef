"""Running a calibration's reviews through the normal engine, each in a scratch project.

An interruption keeps the answers so far. A reviewer is stopped after three failures in a row, or
one that would recur, such as `quota`. Resuming repeats the runs that were no fault of the model.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import HUMAN
from xreview_tui.core.outcomes import fix_for
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.reviews import Brief, Request, Review
from xreview_tui.insights.calibration import corpus, records
from xreview_tui.insights.calibration.oracle import Flag, Label, Oracle
from xreview_tui.insights.calibration.planning import CalibrationPlan, require_may_spend
from xreview_tui.insights.calibration.records import HALTING, Calibration, Slot, Trial
from xreview_tui.insights.calibration.staging import stage
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.quota import remember_exhausted
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.reviews import closing, start
from xreview_tui.workflow.scratch_projects import scratch_project

_TICK_SEC = 0.05
_MOST_FAILURES_IN_A_ROW = 3


class Watcher:
    """Hears how a calibration goes, for a front. It is never told which variant is running."""

    def began(self, calibration: Calibration) -> None:
        """Called once the calibration has its number."""

    def progress(self, done: int, total: int, running: int) -> None:
        """Called many times a second, with the counts of reviews."""

    def notice(self, text: str) -> None:
        """Called when a run fails, or a reviewer is stopped."""


class _Live(Struct, frozen=True):
    slot: Slot
    ctx: Context
    review: Review


class _Bench:
    """One calibration's scratch projects, and the temporary ledger that they share."""

    def __init__(self, ctx: Context, calibration: Calibration, oracle: Oracle | None) -> None:
        self._ctx, self._calibration, self._oracle = ctx, calibration, oracle
        self._folder = records.scratch(ctx, calibration)

    def _context(self, slot: Slot) -> Context:
        return scratch_project(self._ctx, self._folder / slot.token, self._folder / "state")

    def _live(self, slot: Slot, ctx: Context) -> _Live | None:
        review = ctx.ledger.review_named(ctx.project_id, slot.token)
        return _Live(slot, ctx, review) if review else None

    def launch(self, slot: Slot, case: corpus.Case) -> _Live:
        setup, ctx = self._calibration.setup, self._context(slot)
        stage(self._ctx, case, slot.variant, ctx.root)
        request = Request(
            commit="HEAD",
            review_id=slot.token,
            brief=Brief(task=case.task),
            authors=(corpus.AUTHOR if setup.corpus == "shipped" else HUMAN,),
            allow_same_family=True,
            reviewers=(slot.reviewer,),
            model=setup.model,
            effort=setup.effort,
            timeout_sec=setup.timeout_sec,
            copy_mode="copy",
            close=True,
            prove=setup.prove,
        )
        start.start(ctx, request)
        live = self._live(slot, ctx)
        assert live
        return live

    def left_over(self) -> list[_Live]:
        """Return the reviews that are still on disk, which may have outlived their starter."""
        found = []
        for slot in self._calibration.slots:
            if (self._folder / slot.token).exists():
                ctx = self._context(slot)
                if ctx.is_git and (live := self._live(slot, ctx)):
                    found.append(live)
                else:
                    remove(ctx.root)
        return found

    def collect(self, live: _Live) -> Trial | None:
        """Stop the review if it runs, keep what came of it, and delete its project."""
        closing.close(live.ctx, [live.slot.token], force=True)
        record = read_record(live.ctx, live.review.uid)
        live.ctx.ledger.close()
        trial = None
        if record.attempts:
            *earlier, attempt = [a for a in record.attempts if not a.started.for_proof]
            slot, proving = live.slot, tuple(a for a in record.attempts if a.started.for_proof)
            trial = Trial(
                token=slot.token,
                attempt=attempt,
                findings=tuple(record.findings),
                earlier_attempts=tuple(earlier),
                proof_attempts=proving,
            )
            if is_eligible(attempt) and record.turns[0].verdict and self._oracle:
                flags = [Flag(finding.severity, finding.citation) for finding in record.findings]
                trial = replace(trial, label=self._oracle.label(slot.case, slot.variant, flags))
                trial = replace(trial, proof_label=self._proof_label(slot, trial, self._oracle))
            elif attempt.ended and attempt.ended.outcome != "completed":
                trial = replace(trial, exclusion=attempt.ended.outcome)
            else:
                trial = replace(trial, exclusion="ineligible" if self._oracle else "abandoned")
            records.add_trial(self._ctx, self._calibration, trial)
            for fault in attempt.ended.faults if attempt.ended else ():
                if fault.outcome == "quota":
                    remember_exhausted(self._ctx, attempt.started.pool, fault)
        remove(live.ctx.root)
        return trial

    def _proof_label(self, slot: Slot, trial: Trial, oracle: Oracle) -> Label | None:
        asked = [finding for finding in trial.findings if marks.needs_disposition(finding)]
        if not self._calibration.setup.prove or any(finding.proof is None for finding in asked):
            return None
        proved = [Flag(f.severity, f.citation) for f in asked if f.test_fails]
        return oracle.label(slot.case, slot.variant, proved)

    def clear(self) -> None:
        left = self.left_over()
        for live in left:  # All at once, so that none goes on spending while another stops.
            live.ctx.run_files(live.review).request_cancel()
        for live in left:
            self.collect(live)
        remove(self._folder)


@contextmanager
def _locked_bench(
    ctx: Context, calibration: Calibration, oracle: Oracle | None
) -> Iterator[_Bench]:
    if (lock := records.lock(ctx, calibration).acquire()) is None:
        raise XreviewError(
            "calibration_running",
            f"Calibration {calibration.id} is running elsewhere.",
            "Wait for it, or stop it there with Ctrl-C.",
        )
    with lock:
        bench = _Bench(ctx, calibration, oracle)
        try:
            yield bench
        finally:
            bench.clear()


def _stop_reason(trial: Trial | None, failures: int) -> str | None:
    ended = trial and trial.attempt.ended
    if ended and ended.outcome in HALTING:
        return f"{ended.outcome}. {fix_for(ended.outcome)}"
    return f"{failures} runs in a row failed." if failures >= _MOST_FAILURES_IN_A_ROW else None


def _failure_text(trial: Trial | None) -> str:
    if trial is None:
        return "its supervisor ended before the reviewer started"
    message = trial.attempt.ended and trial.attempt.ended.message
    return f"{trial.exclusion}: {message}" if message else str(trial.exclusion)


def run(ctx: Context, plan: CalibrationPlan, watcher: Watcher, parallel: int | None = None) -> None:
    """Run the planned reviews. However that ends, every answer is stored and no process is left."""
    require_may_spend(ctx)
    calibration = plan.calibration if plan.calibration.id else records.save(ctx, plan.calibration)
    with _locked_bench(ctx, calibration, plan.oracle) as bench:
        watcher.began(calibration)
        running = bench.left_over()
        waiting = records.pending(calibration, records.trials(ctx, calibration))
        done, total = len(calibration.slots) - len(waiting), len(calibration.slots)
        owed = {slot.token for slot in waiting}
        waiting = [slot for slot in waiting if slot not in [live.slot for live in running]]
        failures = Counter[str]()
        while waiting or running:
            watcher.progress(done, total, len(running))
            for live in [
                live for live in running if not live.ctx.run_files(live.review).is_locked()
            ]:
                running.remove(live)
                trial, name = bench.collect(live), live.slot.reviewer
                done += live.slot.token in owed
                failures[name] = 0 if trial and trial.label else failures[name] + 1
                if failures[name]:
                    watcher.notice(f"A run of {name} is excluded ({_failure_text(trial)}).")
                reason = _stop_reason(trial, failures[name])
                if reason and any(slot.reviewer == name for slot in waiting):
                    waiting = [slot for slot in waiting if slot.reviewer != name]
                    watcher.notice(f"Stopped running {name}: {reason}")
            if waiting and len(running) < (parallel or ctx.settings.max_parallel):
                slot = waiting.pop(0)
                running.append(bench.launch(slot, plan.cases[slot.case]))
            elif running:
                running[0].ctx.run_files(running[0].review).wait_until_free(_TICK_SEC)
        watcher.progress(done, total, 0)


def abandon(ctx: Context, calibration: Calibration) -> Calibration:
    """Give a calibration up: keep its results, and remove whatever a crash left of it."""
    ctx.require_unconfined()
    with _locked_bench(ctx, calibration, None):
        return records.save(ctx, replace(calibration, abandoned=True))
