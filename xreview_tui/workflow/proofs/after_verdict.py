"""What a supervisor goes on to after a verdict, still holding the lock: proofs, or `refine`.

`refine` never writes in the working tree. Each round reviews that tree with the patch so far laid
over it, so its PASS has the digest that the tree will have once a person applies the patch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core import marks
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import escalating_round
from xreview_tui.core.merge import Conflict, merge
from xreview_tui.core.proofs import SUPERVISOR_DIED, FileChange, Refinement, RefineOutcome
from xreview_tui.core.reviews import CheckResult, Refine, Review
from xreview_tui.core.wording import short_list
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.prepare.evidence import check_output
from xreview_tui.workflow.prepare.plan import plan_turn
from xreview_tui.workflow.prepare.reviewer_choice import choose, family_rule
from xreview_tui.workflow.proofs.execution import trials
from xreview_tui.workflow.proofs.execution.changes import diff_of, sides, stored_change
from xreview_tui.workflow.proofs.execution.keeping import change_findings
from xreview_tui.workflow.proofs.execution.scratch import Scratch, confinement_for
from xreview_tui.workflow.proofs.execution.working_tree import overlay_of
from xreview_tui.workflow.proofs.planning import (
    begin_proof_turn,
    checks_for,
    plan_fixes,
    plan_proofs,
)
from xreview_tui.workflow.proofs.rules import evidence, refining
from xreview_tui.workflow.queries.failures import failure_of, turn_failure
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.reviews.follow_ups import followed
from xreview_tui.workflow.turns.job import Job, ProofWork
from xreview_tui.workflow.turns.launch import begin_turn, freeze_workspace

_OVER_BUDGET = "the day's budget is spent"


class _Stop(Exception):
    def __init__(self, outcome: RefineOutcome, reason: str) -> None:
        self.outcome, self.reason = outcome, reason


@dataclass
class AfterVerdict:
    ctx: Context
    review: Review
    take_turn: Callable[[Job], object]
    cancelled: Callable[[], bool]
    may_spend: Callable[[], bool]

    def run(self) -> None:
        if self.review.request.refine:
            _Refiner(self, self.review.request.refine).run()
            return
        record = self.record
        if record.turns[-1].verdict is None:
            return
        try:
            self.prove([finding for finding in record.findings if marks.needs_disposition(finding)])
        except _Stop as stop:
            self._note(f"The proofs were cut short: {stop.reason.rstrip('.')}.")
        except XreviewError as refusal:
            self._note(f"Nothing was proved. {refusal}")

    @property
    def record(self) -> Record:
        return read_record(self.ctx, self.review.uid)

    def _note(self, text: str) -> None:
        last = self.record.turns[-1]
        self.ctx.ledger.save_turn(self.review.uid, replace(last, notices=(*last.notices, text)))
        publish(self.ctx, self.review)

    def raise_if_stopped(self) -> None:
        if self.cancelled():
            raise _Stop("cancelled", "cancelled on request")
        if not self.may_spend():
            raise _Stop("over_budget", _OVER_BUDGET)

    def prove(self, findings: list[Finding]) -> None:
        if unproved := [finding for finding in findings if finding.proof is None]:
            self.ask_for(plan_proofs(self.ctx, self.record, unproved))

    def ask_for(self, work: ProofWork) -> None:
        self.raise_if_stopped()
        self.take_turn(begin_proof_turn(self.ctx, self.review, work, [], follows=True))
        record = self.record
        if failure := turn_failure(record, record.turns[-1]):
            raise _Stop("cancelled" if self.cancelled() else "failed", failure.message)


class _Refiner:
    def __init__(self, steps: AfterVerdict, options: Refine) -> None:
        self.steps, self.ctx, self.options = steps, steps.ctx, options
        self.patch: tuple[FileChange, ...] = ()
        self.began = steps.record.turns[-1].ended_at or ""

    def run(self) -> None:
        ending = _Stop("failed", "its supervisor met an error")
        try:
            while True:
                self._round()
        except _Stop as stop:
            ending = stop
        except XreviewError as refusal:
            ending = _Stop("cancelled" if self.steps.cancelled() else "failed", str(refusal))
        finally:
            self._finish(ending)

    def _to_settle(self) -> list[Finding]:
        return refining.to_settle(self.steps.record.findings, self.options.min_severity)

    def _require_another_round(self) -> None:
        record = self.steps.record
        if failure := failure_of(self.ctx, record):
            raise _Stop("cancelled" if self.steps.cancelled() else "failed", failure.message)
        if record.turns[-1].verdict == "PASS":
            raise _Stop("passed", "the gate passes")
        if record.task and escalating_round(record.task):
            raise _Stop("escalated", "the gate has escalated, and waits for a person")

    def _round(self) -> None:
        steps = self.steps
        self._require_another_round()
        doubted_before = {
            finding.id for finding in self._to_settle() if refining.is_doubted(finding)
        }
        steps.prove(attempted := self._to_settle())
        if not attempted:
            floor = self.options.min_severity
            raise _Stop("no_progress", f"this review has no open finding of {floor} or worse")
        to_fix = [
            f for f in self._to_settle() if f.id in doubted_before or not refining.is_doubted(f)
        ]
        if to_fix:
            steps.ask_for(plan_fixes(self.ctx, steps.record, to_fix, self.options.agent))
        asked = {finding.id for finding in to_fix}
        patch = self._with_fixes([finding for finding in self._to_settle() if finding.id in asked])
        if patch == self.patch and len(to_fix) == len(attempted):
            raise _Stop("no_progress", "no fix passed its test and the checks")
        before = self._task_findings()
        self._recheck(patch)
        after = self._task_findings()
        if steps.record.turns[-1].verdict != "FAIL":
            return
        if back := refining.came_back(before, after):
            raise _Stop("regressed", f"{short_list([f.id for f in back])} was settled, and is back")
        self._require_another_round()
        if len(to_fix) == len(attempted) and not refining.made_progress(attempted, after):
            raise _Stop("no_progress", "the round settled none of its findings")

    def _task_findings(self) -> list[Finding]:
        return self.ctx.ledger.task_findings(self.steps.record.review.task_id)

    def _with_fixes(self, findings: list[Finding]) -> tuple[FileChange, ...]:
        """A fix that conflicts with an earlier one is asked for again in the next round."""
        patch = {change.path: change for change in self.patch}
        for finding in findings:
            if finding.fix is None or finding.fix.outcome == "failed":
                continue
            proof = trials.proved(finding)
            try:
                patch = self._joined(patch, (*finding.fix.changes, *(proof.test if proof else ())))
            except Conflict:
                continue
        return tuple(patch.values())

    def _joined(
        self, patch: dict[str, FileChange], changes: tuple[FileChange, ...]
    ) -> dict[str, FileChange]:
        joined = dict(patch)
        for change in changes:
            if change.path not in joined:
                joined[change.path] = change
                continue
            original, so_far = sides(self.ctx, joined[change.path])
            merged = merge(*sides(self.ctx, change), so_far)
            assert merged is not None
            joined[change.path] = stored_change(self.ctx, change.path, original, merged)
        return joined

    def _recheck(self, patch: tuple[FileChange, ...]) -> None:
        ctx, record = self.ctx, self.steps.record
        self.steps.raise_if_stopped()
        request = replace(record.review.request, overlay=overlay_of(ctx, patch))
        task, scope = followed(ctx, record)
        review = replace(record.review, request=request, scope=scope)
        rule = family_rule(ctx, request, review.authors, task)
        choice = choose(ctx, request, rule, record.attempts)
        plan, snapshot = plan_turn(ctx, "recheck", request, scope, task, review, choice, SILENT)
        plan, frozen = freeze_workspace(ctx, review, plan, snapshot, SILENT)
        if checks := checks_for(ctx, record):
            confinement = confinement_for(ctx, {a.started.family for a in record.attempts})
            scratch = Scratch(ctx, review, frozen, confinement, self.steps.cancelled)
            runs = trials.run_checks(checks, {}, scratch.run)
            if not runs[-1].passed:
                self.steps.raise_if_stopped()
                raise _Stop("no_progress", f"with this round's fixes, {runs[-1].name} fails")
            results = tuple(CheckResult(r.name, r.command, "passed", 0, r.output) for r in runs)
            documents = [*plan.input.documents, *check_output(results)]
            plan = replace(plan, input=replace(plan.input, documents=documents), checks=results)
            plan, frozen = freeze_workspace(ctx, review, plan, snapshot, SILENT)
        job = begin_turn(ctx, review, plan, frozen, None, close=False)
        self.patch = patch
        self._save(_Stop("failed", SUPERVISOR_DIED))
        self.steps.take_turn(job)

    def _save(self, ending: _Stop) -> Refinement:
        record = self.steps.record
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

    def _finish(self, ending: _Stop) -> None:
        with self.ctx.ledger.writing():
            reopen = partial(evidence.without_patch, at=clock.now())
            change_findings(self.ctx, self.steps.record.review, self._save(ending).fixed, reopen)
        publish(self.ctx, self.steps.review)
