"""Further turns that a supervisor takes after a verdict, while it still owns the review's lock."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import RefineOutcome
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.prepare.plan import plan_on_last_snapshot
from xreview_tui.workflow.proofs.planning import (
    ProofPlan,
    plan_fixes,
    plan_proofs,
)
from xreview_tui.workflow.queries.failures import turn_failure
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.turns.job import Job
from xreview_tui.workflow.turns.launch import begin_turn


class Stop(Exception):
    """Ends the further turns, with the outcome and the reason to report."""

    def __init__(self, outcome: RefineOutcome, reason: str) -> None:
        self.outcome, self.reason = outcome, reason


@dataclass
class NextTurns:
    """Takes ordinary turns one after another, and raises Stop when the next must not begin."""

    ctx: Context
    review_uid: int
    take_turn: Callable[[Job], object]
    cancelled: Callable[[], bool]
    may_spend: Callable[[], bool]

    @property
    def record(self) -> Record:
        """The review's record, read anew."""
        return read_record(self.ctx, self.review_uid)

    def raise_if_stopped(self) -> None:
        if self.cancelled():
            raise Stop("cancelled", "cancelled on request")
        if not self.may_spend():
            raise Stop("over_budget", "the day's budget is spent")

    def failed(self, reason: str) -> Stop:
        """Return the Stop for a turn that gave no answer, perhaps because it was cancelled."""
        return Stop("cancelled" if self.cancelled() else "failed", reason)

    def prove(self, findings: list[Finding]) -> None:
        """Take a turn of proofs for those of the findings that have not been asked for one."""
        unproved = [f for f in findings if not f.proof or (f.proof.brought and not f.is_proved)]
        if unproved:
            self._take(plan_proofs(self.ctx, self.record, unproved))

    def fix(self, findings: list[Finding], agent: str | None) -> None:
        """Take a turn of fixes, if there are any findings."""
        if findings:
            self._take(plan_fixes(self.ctx, self.record, findings, agent))

    def _take(self, wanted: ProofPlan) -> None:
        """Run one more turn on the last snapshot, and raise if it fails."""
        self.raise_if_stopped()
        record, asked = self.record, replace(wanted.asked, follows=True)
        plan = plan_on_last_snapshot(self.ctx, asked, record, wanted.choice, [])
        job = begin_turn(self.ctx, record.review, plan, SILENT)
        self.take_turn(replace(job, proofs=wanted.work))
        record = self.record
        if failure := turn_failure(record, record.turns[-1]):
            raise self.failed(failure.message)
