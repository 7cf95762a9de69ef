"""`refine`: prove, fix and recheck, until the gate passes or a round gains nothing.

It never writes in the working tree. Each round reviews that tree with the patch so far laid over
it, so its PASS has the digest that the tree will have once a person applies the patch.
"""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import escalating_round
from xreview_tui.core.proofs import SUPERVISOR_DIED, FileChange, Refinement
from xreview_tui.core.reviews import CheckResult, Refine, Review
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.merge import Conflict
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.prepare.plan import TurnPlan, plan_turn
from xreview_tui.workflow.prepare.turn_input import TurnRequest
from xreview_tui.workflow.proofs.execution import trials
from xreview_tui.workflow.proofs.execution.changes import combined, diff_of
from xreview_tui.workflow.proofs.execution.keeping import change_findings
from xreview_tui.workflow.proofs.execution.scratch import Scratch, confinement_for
from xreview_tui.workflow.proofs.execution.working_tree import overlay_of
from xreview_tui.workflow.proofs.next_turns import NextTurns, Stop
from xreview_tui.workflow.proofs.planning import (
    checks_for,
)
from xreview_tui.workflow.proofs.rules import evidence, refining
from xreview_tui.workflow.queries.failures import failure_of
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.turns.later_turns import (
    followed,
    reviewers_of,
)
from xreview_tui.workflow.turns.launch import begin_turn, freeze_workspace

Patch = tuple[FileChange, ...]


class Refiner:
    """One run of `refine`, with the patch that it has made so far."""

    def __init__(self, turns: NextTurns, options: Refine) -> None:
        self.turns, self.ctx, self.options = turns, turns.ctx, options
        self.patch: Patch = ()
        self.began = turns.record.turns[-1].ended_at or ""

    def run(self) -> None:
        """Take rounds until one raises Stop, and record how that ended."""
        ending = Stop("failed", "its supervisor met an error")
        try:
            while True:
                self._round()
        except Stop as stop:
            ending = stop
        except XreviewError as refusal:
            ending = self.turns.failed(str(refusal))
        finally:
            self._finish(ending)

    def _round(self) -> None:
        """Prove, fix and recheck the open findings once. Raise Stop if refining must end."""
        self._require_another_round()
        if not (attempted := self._to_settle()):
            floor = self.options.min_severity
            raise Stop("no_progress", f"this review has no open finding of {floor} or worse")
        self.turns.prove(attempted)
        to_fix = refining.to_fix(attempted, self._to_settle())
        self.turns.fix(to_fix, self.options.agent)
        patch, has_tried_all = self._patch_with(to_fix), len(to_fix) == len(attempted)
        if patch == self.patch and has_tried_all:
            raise Stop("no_progress", "no fix passed its test and the checks")
        before = self._task_findings()
        self._recheck(patch)
        after = self._task_findings()
        if self.turns.record.turns[-1].verdict != "FAIL":
            return
        if back := refining.came_back(before, after):
            raise Stop("regressed", f"{short_list([f.id for f in back])} was settled, and is back")
        self._require_another_round()
        if has_tried_all and not refining.made_progress(attempted, after):
            raise Stop("no_progress", "the round settled none of its findings")

    def _require_another_round(self) -> None:
        record = self.turns.record
        if failure := failure_of(self.ctx, record):
            raise self.turns.failed(failure.message)
        if record.turns[-1].verdict == "PASS":
            raise Stop("passed", "the gate passes")
        if record.task and escalating_round(record.task):
            raise Stop("escalated", "the gate has escalated, and waits for a person")

    def _to_settle(self) -> list[Finding]:
        return refining.to_settle(self.turns.record.findings, self.options.min_severity)

    def _task_findings(self) -> list[Finding]:
        return self.ctx.ledger.task_findings(self.turns.record.review.task_id)

    def _patch_with(self, asked: list[Finding]) -> Patch:
        """Return the patch so far, with the new fixes of these findings and their tests."""
        patch, ids = self.patch, {finding.id for finding in asked}
        for finding in self._to_settle():
            if finding.id in ids and finding.fix and finding.fix.outcome != "failed":
                proof = trials.proved(finding)
                changes = (*finding.fix.changes, *(proof.test if proof else ()))
                with suppress(Conflict):  # That fix is asked for again in the next round.
                    patch = combined(self.ctx, patch, changes)
        return patch

    def _recheck(self, patch: Patch) -> None:
        """Take a round on the working tree with the patch laid over it."""
        ctx, record = self.ctx, self.turns.record
        self.turns.raise_if_stopped()
        request = replace(record.review.request, overlay=overlay_of(ctx, patch))
        task, scope = followed(ctx, record)
        review = replace(record.review, request=request, scope=scope)
        choice = reviewers_of(ctx, replace(record, review=review, task=task))
        asked = TurnRequest(kind="recheck")
        plan = plan_turn(ctx, asked, request, scope, task, review, choice, SILENT)
        job = begin_turn(ctx, review, self._checked(record, review, plan), SILENT)
        self.patch = patch
        self._save(Stop("failed", SUPERVISOR_DIED))
        self.turns.take_turn(job)

    def _checked(self, record: Record, review: Review, plan: TurnPlan) -> TurnPlan:
        """Run the checks on a confined copy, and return the plan with their output."""
        ctx = self.ctx
        if not (checks := checks_for(ctx, record)):
            return plan
        plan, frozen = freeze_workspace(ctx, review, plan, SILENT)
        confinement = confinement_for(ctx, {a.started.family for a in record.attempts})
        scratch = Scratch(ctx, review, frozen, confinement, self.turns.cancelled)
        runs = []
        for check in checks:
            runs.append(trials.run_check(check, {}, scratch.run))
            if not runs[-1].passed:
                self.turns.raise_if_stopped()
                raise Stop("no_progress", f"with this round's fixes, {runs[-1].name} fails")
        results = tuple(CheckResult(r.name, r.command, "passed", 0, r.output) for r in runs)
        return plan.with_checks(results)

    def _save(self, ending: Stop) -> Refinement:
        """Store the patch so far, as it would stand if `refine` ended this way now."""
        record = self.turns.record
        fixed = [
            finding.key
            for finding in self._task_findings()
            if self.patch and finding.mark == "resolved" and finding.marks[-1].at > self.began
        ]
        refinement = Refinement(
            outcome=ending.outcome,
            reason=ending.reason.rstrip("."),
            rounds=sum(turn.verdict is not None for turn in record.turns),
            turn=record.turns[-1].number,
            changes=self.patch,
            diff=diff_of(self.ctx, self.patch),
            content_digest=record.turns[-1].snapshot.content_digest,
            fixed=tuple(fixed),
        )
        self.ctx.ledger.update_review(record.review.uid, refinement=refinement)
        return refinement

    def _finish(self, ending: Stop) -> None:
        """Store the ending, and reopen the findings that only the unapplied patch fixes."""
        review = self.turns.record.review
        with self.ctx.ledger.writing():
            reopen = partial(evidence.without_patch, at=clock.now())
            change_findings(self.ctx, review, self._save(ending).fixed, reopen)
        publish(self.ctx, review)
