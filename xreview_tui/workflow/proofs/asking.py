"""Asking for proofs or fixes, and running them without confinement on a person's word."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from msgspec.structs import replace

from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import NOT_RUN, Fix, Proof
from xreview_tui.core.reviews import Review
from xreview_tui.core.standing import missing_verdict
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.runtime.confinement import UNCONFINED
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.proofs import planning
from xreview_tui.workflow.proofs.execution import trials
from xreview_tui.workflow.proofs.execution.keeping import keep
from xreview_tui.workflow.proofs.execution.scratch import Scratch
from xreview_tui.workflow.queries.lookup import chosen_findings, get_review, review_running_error
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.turns.later_turns import (
    begin_on_last_snapshot,
    locked,
)
from xreview_tui.workflow.turns.launch import hand_to_supervisor

Kind = Literal["prove", "fix"]
F = TypeVar("F", Finding, FindingView)

_NARROW = (
    "This review's copy has only the paths that it named, so a test may lack the rest. "
    "A review with --full-context has it all."
)


def chosen(ctx: Context, name: str, names: Sequence[str]) -> list[Finding]:
    """Return the named findings, or the open BLOCKs and WARNs. Refuses a review with no verdict."""
    review = get_review(ctx, name)
    if review.scope.kind == "plan":
        raise planning.plan_error()
    findings = chosen_findings(ctx, review, names)
    if not findings and (caveat := missing_verdict(now := view(ctx, review, NOT_READ))):
        if now.running:
            raise review_running_error(now.name)
        again = "approve" if now.state == "proposed" else "recheck"
        raise XreviewError("no_verdict", str(caveat), f"Run `xreview {again} {now.name}`.")
    return findings


def to_ask_for(kind: Kind, findings: Sequence[F], by_name: bool) -> list[F]:
    """Return the findings that need the turn. A proved one is proved again only if it was named."""
    return [f for f in findings if kind == "fix" or by_name or not f.is_proved]


def ask_for(
    ctx: Context,
    kind: Kind,
    name: str,
    findings: list[Finding],
    observer: Observer,
    agent: str | None = None,
    unconfined: bool = False,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    """Begin a turn of proofs or fixes. With `unconfined`, its answers wait for `run_shown`."""
    if unconfined:
        require_person(ctx.actor, "run a model's command unconfined")
    with locked(ctx, name) as (record, lock):
        review = record.review
        _require_own_content(review)
        if kind == "prove":
            plan = planning.plan_proofs(ctx, record, findings, unconfined)
        else:
            plan = planning.plan_fixes(ctx, record, findings, agent, unconfined)
        asked, notices = replace(plan.asked, timeout_sec=timeout_sec, close=close), []
        if review.scope.kind == "paths" and review.scope.paths and not review.request.full_context:
            notices.append(_NARROW)
        job = begin_on_last_snapshot(ctx, record, asked, plan.choice, observer, notices)
        hand_to_supervisor(ctx, review, lock, replace(job, proofs=plan.work))
    return view(ctx, review)


def _require_own_content(review: Review) -> None:
    """Refuse a copy that contains `refine`'s unapplied patch, on which a fix could wrongly pass."""
    if review.request.overlay and not (review.refinement and review.refinement.applied):
        raise XreviewError(
            "patch_waits",
            f"The copy of {review.handle} has the patch from `refine`, which is not applied.",
            f"A person applies it with `xreview apply {review.handle}`. "
            f"To go on without it, run `xreview sync {review.handle}`.",
        )


def run_shown(
    ctx: Context, kind: Kind, name: str, finding_ids: Sequence[str], observer: Observer
) -> None:
    """Show a person each waiting answer, and run it with their own rights if they agree."""
    require_person(ctx.actor, "run a model's command unconfined")
    with locked(ctx, name) as (record, _):
        review, checks = record.review, planning.checks_for(ctx, record)
        scratch = Scratch(ctx, review, record.turns[-1].snapshot, UNCONFINED)
        for finding in read_record(ctx, review.uid).findings:
            draft = finding.proof if kind == "prove" else finding.fix
            if finding.id not in finding_ids or draft is None or draft.reason != NOT_RUN:
                continue
            question = f"Run this for {finding.id} unconfined, with all your rights?"
            commands = [check.command for check in checks]
            result: Proof | Fix
            if draft.content_digest != scratch.snapshot.content_digest:
                result = replace(draft, reason="it was written for other content, and never ran")
                observer.notice(f"The answer for {finding.id} is out of date. Ask again.")
            elif not observer.confirm(question, _to_read(finding, draft, commands)):
                result = replace(draft, reason="a person chose not to run it")
            elif isinstance(draft, Proof):
                result = trials.run_proof(scratch, draft, checks, scratch.run)
            else:
                result = trials.run_fix(scratch, finding, draft, checks, scratch.run)
            keep(ctx, review, finding.id, result)


def _to_read(finding: Finding, draft: Proof | Fix, checks: list[str]) -> str:
    """Return all the code that would run: the test, the fix and the commands."""
    proof = draft if isinstance(draft, Proof) else trials.proved(finding)
    fix = draft.fix_diff if isinstance(draft, Proof) else draft.diff
    commands = [*([proof.command] if proof else []), *checks]
    return "\n".join([(proof.diff if proof else "") + fix, *(f"$ {line}" for line in commands)])
