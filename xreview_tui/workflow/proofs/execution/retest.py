"""Running the stored tests again, on the content that a reviewer is about to judge."""

from functools import partial

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import Run
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.ledger.errors import Pruned
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution.keeping import change_findings
from xreview_tui.workflow.proofs.execution.reviewer_copy import scratch_for
from xreview_tui.workflow.proofs.execution.scratch import confinement_for
from xreview_tui.workflow.proofs.execution.trials import run_test_again
from xreview_tui.workflow.proofs.rules import evidence

_NAME = "before the latest round"


def retest(
    ctx: Context, review: Review, frozen: SnapshotRecord, findings: list[Finding]
) -> list[str]:
    """Run each finding's stored test on the new snapshot, record the result, and return notices."""
    families = {attempt.started.family for attempt in ctx.ledger.attempts(review.uid)}
    try:
        confinement = confinement_for(ctx, families)
    except XreviewError as refusal:
        return [f"The proofs' tests were not run again. {refusal.message}"]
    notices = []
    cancelled = ctx.run_files(review).cancel_requested
    copy = scratch_for(findings)(ctx, review, frozen, confinement, cancelled)
    for finding in findings:
        assert finding.proof and finding.proof.command
        try:
            trial, doubt = run_test_again(copy, finding.proof, _NAME, {}, copy.run)
            run = replace(trial.runs[0], exit_code=None, problem=doubt) if doubt else trial.runs[0]
        except Pruned:
            run = Run(_NAME, "", None, problem="the ledger no longer has it")
        change = partial(
            evidence.retested, run=run, content_digest=frozen.content_digest, at=clock.now()
        )
        change_findings(ctx, review, {finding.key}, change)
        raised_in = ctx.ledger.review_named(review.project_id, finding.review_id)
        name = f"{raised_in.handle}/{finding.id}" if raised_in else finding.key
        name = finding.id if finding.review_id == review.review_id else name
        notices.append(f"The test of {name} {_result(run)}.")
    return notices


def _result(run: Run) -> str:
    if run.gap:
        return f"gave no result: {run.gap}"
    return "passes" if run.passed else "fails"
