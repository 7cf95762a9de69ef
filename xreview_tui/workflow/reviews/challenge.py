"""A second opinion on findings, from a conversation that has had no part in them."""

from collections.abc import Sequence

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import FamilyRule
from xreview_tui.core.findings import Finding
from xreview_tui.core.reviews import Request
from xreview_tui.core.standing import missing_verdict
from xreview_tui.core.views import ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.prepare.reviewer_choice import ReviewerChoice, choose, login_problem
from xreview_tui.workflow.prepare.turn_input import TurnRequest
from xreview_tui.workflow.queries.lookup import chosen_findings
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.turns.later_turns import (
    begin_on_last_snapshot,
    locked,
)
from xreview_tui.workflow.turns.launch import hand_to_supervisor


def challenge(
    ctx: Context,
    name: str,
    finding_ids: Sequence[str],
    reviewer: str | None,
    observer: Observer = SILENT,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    """Ask another family for its opinion on findings. Returns once the supervisor has the turn."""
    with locked(ctx, name) as (record, lock):
        findings = _chosen(ctx, record, finding_ids)
        choice = _challengers(ctx, record, findings, reviewer)
        asked = TurnRequest(
            kind="challenge", findings=tuple(findings), timeout_sec=timeout_sec, close=close
        )
        job = begin_on_last_snapshot(ctx, record, asked, choice, observer)
        hand_to_supervisor(ctx, record.review, lock, job)
    return view(ctx, record.review)


def _chosen(ctx: Context, record: Record, names: Sequence[str]) -> list[Finding]:
    """Return the named findings, or the open BLOCKs and WARNs. Refuses if there are none."""
    if findings := chosen_findings(ctx, record.review, names):
        return findings
    missing = missing_verdict(view(ctx, record.review, NOT_READ))
    cause = str(missing or f"{record.review.handle} has no open BLOCK or WARN.")
    raise XreviewError("nothing_to_challenge", cause, "To take another finding, name it.")


def _challengers(
    ctx: Context, record: Record, findings: list[Finding], named: str | None
) -> ReviewerChoice:
    """Choose who gives the opinion: a third family first, then the author's, then the raiser's."""
    raisers = {source.reviewer for finding in findings for source in finding.sources}
    families = {a.started.family for a in record.attempts if a.started.reviewer in raisers}
    rule = FamilyRule(tuple(sorted(filter(None, families))), gate=False, allow_same_family=True)
    choice = choose(ctx, Request(reviewers=(named,) if named else ()), rule)
    problems = {one.name: login_problem(one) for one in choice.fallback_orders[0]}
    if all(problems.values()):
        cause = " ".join(f"{name} {problem}" for name, problem in problems.items())
        raise XreviewError("not_logged_in", cause, "Log in, or name another with --reviewer.")
    order = sorted(
        (one for one in choice.fallback_orders[0] if not problems[one.name]),
        key=lambda one: (rule.is_same_family(one), one.family in record.review.authors),
    )
    return replace(choice, fallback_orders=[order])
