"""Going on with a review: a question, a debate, a fresh snapshot, another round."""

import os

from msgspec.structs import replace

from xreview_tui.core.completion import deciding_round, what_rounds_show
from xreview_tui.core.debate import require_debatable
from xreview_tui.core.errors import XreviewError, over_limit_error
from xreview_tui.core.gate import standing_blocks
from xreview_tui.core.redaction import redact_with
from xreview_tui.core.reviews import Brief, Request, Review
from xreview_tui.core.views import ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.prepare.assignments import assign
from xreview_tui.workflow.prepare.authors import authors_found, authors_named, require_known_caller
from xreview_tui.workflow.prepare.plan import TurnPlan, plan_turn, run_checks
from xreview_tui.workflow.prepare.reviewer_choice import (
    choose,
    family_rule,
)
from xreview_tui.workflow.prepare.turn_input import TurnRequest
from xreview_tui.workflow.queries.lookup import get_finding, review_of_sandbox
from xreview_tui.workflow.queries.records import Record
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import Digests
from xreview_tui.workflow.queries.verify import deciding_problems
from xreview_tui.workflow.reviews.closing import close_locked
from xreview_tui.workflow.tasks import trust
from xreview_tui.workflow.tasks.budget import require_budget
from xreview_tui.workflow.tasks.lifecycle import findings_of
from xreview_tui.workflow.tasks.remembered import with_remembered
from xreview_tui.workflow.turns.later_turns import (
    begin_on_last_snapshot,
    followed,
    locked,
    refresh,
    reopened,
    reviewers_of,
    task_has_ended,
)
from xreview_tui.workflow.turns.launch import (
    begin_turn,
    hand_to_supervisor,
    require_gate_free,
)


def sync(ctx: Context, name: str, observer: Observer = SILENT) -> ReviewView:
    """Refresh the review's copy from the project, and ask nobody."""
    with locked(ctx, name) as (record, _):
        digest = refresh(ctx, record, observer)
    return view(ctx, record.review, Digests(digest) if digest else None)


def recheck(
    ctx: Context, name: str, new: Request, observer: Observer = SILENT, always: bool = False
) -> ReviewView:
    """Take a new snapshot, and ask for a new verdict.

    The checks and authors of `new` add to the review's own. Its brief, claims and evidence replace
    them. Content that has passed goes to no model, unless there is a question or `always` is set.
    """
    trust.load_for(ctx, new)
    with locked(ctx, name) as (record, lock):
        review, old = record.review, record.review.request
        task, scope = followed(ctx, record)
        evidence = tuple(str(scopes.absolute(ctx, path)) for path in new.evidence)
        request = replace(
            old,
            checks=tuple(dict.fromkeys((*old.checks, *new.checks))),
            trust_checks=new.trust_checks,
            claims=redact_with(new.claims, os.environ) if new.claims else old.claims,
            evidence=evidence or old.evidence,
            prove=new.prove,
            no_run=old.no_run or new.no_run,
            whole=new.whole,
            refine=None,
            overlay=(),
        )
        if task:
            later = with_remembered(ctx, task, replace(request, brief=new.brief), scope)
            is_given = new.brief != Brief() or (review.gives_rounds and task.unreviewed)
            request = replace(
                request, checks=later.checks, brief=later.brief if is_given else old.brief
            )
        joins = task_has_ended(record)  # Then it becomes part of the present task.
        # Whoever made the fixes is an author too.
        if not review.owner.same_as(ctx.caller.owner()):
            require_known_caller(ctx, new.authors)
        fixers = (*authors_named(ctx, new.authors), *authors_found(ctx, scope, task))
        authors = tuple(dict.fromkeys((*review.authors, *fixers)))
        choice = choose(ctx, request, family_rule(ctx, request, authors, task), record.attempts)
        if task and review.gives_rounds:
            require_gate_free(ctx, task, review.uid)
        asked = TurnRequest(
            kind="recheck", question=new.question, timeout_sec=new.timeout_sec, close=new.close
        )
        plan = plan_turn(ctx, asked, request, scope, task, review, choice, observer)
        assert plan.snapshot
        # Within its task a change may shrink to nothing. That is no way to pass unseen work.
        if joins or any(item.changed for item in plan.input.withheld):
            scopes.require_content(scope, plan.snapshot, request)
        wants_answer = always or new.whole or new.question or new.prove or authors != review.authors
        if not wants_answer and (passed := _passing_review(ctx, record, plan)):
            run_checks(ctx, plan, authors, observer)
            ctx.ledger.update_review(review.uid, request=replace(old, checks=request.checks))
            observer.notice(
                f"This content has passed in {passed.handle}, so no model is asked. "
                "--question asks one all the same."
            )
            if new.close:
                close_locked(ctx, review)
            return view(ctx, passed)
        assign(ctx, plan.input, plan.roster)  # Refuses a prompt that is too long.
        if request.prove:
            from xreview_tui.workflow.proofs.planning import require_can_prove

            require_can_prove(ctx, request, scope, authors, choice)
        require_budget(ctx, observer)
        plan = replace(plan, notices=[*trust.notices(ctx), *plan.notices])
        plan = run_checks(ctx, plan, authors, observer)
        review = replace(review, request=request, scope=scope, authors=authors)
        with reopened(ctx, review, task) as review:
            hand_to_supervisor(ctx, review, lock, begin_turn(ctx, review, plan, observer))
    return view(ctx, review)


def _passing_review(ctx: Context, record: Record, plan: TurnPlan) -> Review | None:
    """Return the review whose PASS stands for just what this recheck would send, if any."""
    assert plan.snapshot
    review, last, task, digest = record.review, record.judged, plan.input.task, plan.snapshot.digest
    if not (last and last.verdict) or plan.input.scope.external:
        return None
    if not (task and review.gives_rounds):
        is_same = (last.snapshot.content_digest, review.scope) == (digest, plan.input.scope)
        return review if is_same and record.verdict_of(last) == "PASS" else None
    if not task.id and record.task and record.task.status == "completed":
        task = record.task  # No other has begun since.
    task = replace(task, failing=(), failed_checks=None)  # The checks run again in any case.
    blocks = standing_blocks(findings_of(ctx, task))
    problems = deciding_problems(ctx, task, digest)
    latest = deciding_round(task, digest)
    if not latest or what_rounds_show(task, blocks, digest, problems, str)[0] != "pass":
        return None
    return review_of_sandbox(ctx, latest.review_id or "")


def ask(
    ctx: Context,
    name: str,
    text: str,
    finding_id: str | None = None,
    observer: Observer = SILENT,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    """Ask a question on the snapshot that the reviewer has. With a finding, begin a debate."""
    if not text.strip():
        flag = "--question" if finding_id is None else "--position"
        raise XreviewError(
            "bad_arguments", f"{flag} is empty.", "Say what the reviewer should answer."
        )
    with locked(ctx, name) as (record, lock):
        asked = TurnRequest(kind="ask", question=text, timeout_sec=timeout_sec, close=close)
        if finding_id is not None:
            debated = get_finding(ctx, record.review, finding_id)
            require_debatable(debated, record.review.handle)
            asked = replace(asked, kind="debate", question=None, debated=debated, position=text)
        choice = reviewers_of(ctx, record)
        if len(text) > (limit := ctx.settings.limits.prompt_chars):
            raise over_limit_error("The prompt's length", len(text), "limits.prompt_chars", limit)
        job = begin_on_last_snapshot(ctx, record, asked, choice, observer)
        hand_to_supervisor(ctx, record.review, lock, job)
    return view(ctx, record.review)
