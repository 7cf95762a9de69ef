"""Storing a proof or a fix with its finding, which may have been marked meanwhile."""

from collections.abc import Callable, Container

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import Fix, Proof
from xreview_tui.core.reviews import Review
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.rules import evidence
from xreview_tui.workflow.proofs.rules.outcomes import replaces
from xreview_tui.workflow.queries.lookup import get_finding
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.tasks.lifecycle import known_to


def keep(ctx: Context, review: Review, finding_id: str, result: Proof | Fix) -> str | None:
    """Store a proof or a fix with its finding. Return why not, if the old proof stays."""
    with ctx.ledger.writing():
        finding = get_finding(ctx, review, finding_id)
        if isinstance(result, Fix):
            finding = replace(finding, fix=result)
        elif replaces(result, finding.proof, ctx.actor):
            finding = evidence.with_proof(finding, result, clock.now())
        else:
            return f"{finding.id} keeps its proof. The new try was not one: {result.reason}."
        ctx.ledger.save_finding(review.project_id, finding)
    publish(ctx, review)
    return None


def change_findings(
    ctx: Context, review: Review, keys: Container[str], change: Callable[[Finding], Finding]
) -> None:
    """Apply `change` to the task's findings with these keys, in whichever worktree they lie."""
    with ctx.ledger.writing():
        for owner in known_to(ctx, review)[0]:
            for finding in ctx.ledger.findings(owner.uid):
                if finding.key in keys:
                    ctx.ledger.save_finding(owner.project_id, change(finding))
