"""Going on with a review: a question, a debate, a fresh snapshot, another round."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from xreview_tui.core.debate import require_debatable
from xreview_tui.core.errors import XreviewError, over_limit_error
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.redaction import redact_with
from xreview_tui.core.results import GateDenied
from xreview_tui.core.reviews import Request, Review, Scope
from xreview_tui.core.views import ReviewView
from xreview_tui.prompts.compose import Document
from xreview_tui.runtime.locks import HeldLock
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import SILENT, Context, Observer
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.prepare.assignments import Roster, TurnInput, assign, make_roster
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.plan import TurnPlan, plan_turn, run_checks
from xreview_tui.workflow.prepare.reviewer_choice import (
    NOBODY,
    ReviewerChoice,
    authors_named,
    choose,
    family_rule,
)
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.queries.lookup import get_finding, get_review
from xreview_tui.workflow.queries.records import Record, read_record, stored_diff
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.turns.launch import (
    freeze_workspace,
    launch,
    record_turn,
    require_gate_free,
)
from xreview_tui.workflow.turns.recovery import take_lock


@contextmanager
def _held(ctx: Context, name: str) -> Iterator[tuple[Record, HeldLock]]:
    ctx.require_unconfined()
    review = get_review(ctx, name)
    if review.status == "proposed" or (
        review.status == "closed" and not review.task_id and not ctx.ledger.turns(review.uid)
    ):
        raise XreviewError(
            "not_approved",
            f"{review.review_id} has not been approved.",
            f"A person can run `xreview approve {review.review_id}`, or start a new review.",
        )
    with take_lock(ctx, review)[0] as lock:
        yield read_record(ctx, review.uid), lock


def _require_its_branch(ctx: Context, task: Task | None, review: Review) -> None:
    present = lifecycle.open_task(ctx)
    if task and task.status == "open" and not (present and present.id == task.id):
        raise XreviewError(
            "other_branch",
            f"{review.review_id} belongs to the task on {task.branch}, not on {ctx.branch()}.",
            f"Switch back to {task.branch}, or start a new review here.",
        )


@contextmanager
def _reopened(ctx: Context, review: Review, task: Task | None = None) -> Iterator[Review]:
    """The review with a sandbox to fill. One made here is taken back if no turn comes of it."""
    sandbox, count = ctx.sandbox(review.review_id), len(ctx.ledger.turns(review.uid))
    with ctx.project_lock(), ctx.ledger.writing():
        prepare_sandboxes(ctx.root)
        is_new = not sandbox.exists()
        if not is_new and not sandbox.is_own_folder():
            raise XreviewError(
                "bad_sandbox", f"{sandbox.path} is not a folder.", "Close the review first."
            )
        sandbox.path.mkdir(mode=0o700, exist_ok=True)
        task_id = lifecycle.ensure_saved(ctx, task).id if task else review.task_id
    try:
        yield replace(review, task_id=task_id)
    except BaseException:
        if is_new and len(ctx.ledger.turns(review.uid)) == count:
            for part in sandbox.parts:
                remove(part)
        raise


def _present_scope(review: Review) -> Scope:
    """A commit cannot change, so its fixes are looked for in the working tree."""
    scope = review.scope
    return Scope("base", scope.base, paths=scope.paths) if scope.commit else scope


def _refresh(ctx: Context, review: Review, task: Task | None, observer: Observer) -> None:
    _require_its_branch(ctx, task, review)
    plan, snapshot = plan_turn(
        ctx, "sync", review.request, review.scope, task, review, NOBODY, observer
    )
    with _reopened(ctx, review) as review:
        record_turn(ctx, review, *freeze_workspace(ctx, review, plan, snapshot, observer))


def sync(ctx: Context, name: str, observer: Observer = SILENT) -> ReviewView:
    with _held(ctx, name) as (record, _):
        review = replace(record.review, scope=_present_scope(record.review))
        _refresh(ctx, review, record.task, observer)
    return view(ctx, review)


def recheck(ctx: Context, name: str, new: Request, observer: Observer = SILENT) -> ReviewView:
    """A fresh snapshot and a new verdict.

    The checks and authors of `new` add to the review's own. Its claims and evidence replace them.
    """
    with _held(ctx, name) as (record, lock):
        review, task, old = record.review, record.task, record.review.request
        _require_its_branch(ctx, task, review)
        evidence = tuple(str(scopes.absolute(ctx, path)) for path in new.evidence)
        request = replace(
            old,
            checks=tuple(dict.fromkeys((*old.checks, *new.checks))),
            trust_checks=new.trust_checks,
            claims=redact_with(new.claims, os.environ) if new.claims else old.claims,
            evidence=evidence or old.evidence,
        )
        scope = _present_scope(review)
        joins = task is not None and task.status != "open"
        if joins:  # Its task has ended, so it becomes part of the present one.
            task = lifecycle.current_task(ctx)
            if review.gives_rounds:
                scope = replace(scope, base=task.base)
        # Whoever made the fixes is an author too.
        authors = tuple(dict.fromkeys((*review.authors, *authors_named(ctx, new.authors))))
        choice = choose(ctx, request, family_rule(ctx, request, authors, task), record.attempts)
        if task and review.gives_rounds:
            require_gate_free(ctx, task, review.uid)
        plan, snapshot = plan_turn(
            ctx, "recheck", request, scope, task, review, choice, observer, new.question
        )
        # Within its task a change may shrink to nothing. That is no way to pass unseen work.
        if joins or any(item.changed for item in plan.input.withheld):
            scopes.require_content(scope, snapshot, request)
        assign(ctx, plan.input, plan.roster)  # Refuses a prompt that is too long.
        try:
            plan = run_checks(ctx, plan, snapshot, observer)
        except GateDenied as denial:
            if denial.checks[-1].status == "failed":  # Leaving it out next time must not pass.
                ctx.ledger.update_review(review.uid, request=replace(old, checks=request.checks))
            raise
        review = replace(review, request=request, scope=scope, authors=authors)
        with _reopened(ctx, review, task) as review:
            plan, frozen = freeze_workspace(ctx, review, plan, snapshot, observer)
            launch(ctx, review, lock, plan, frozen, new.timeout_sec, new.close)
    return view(ctx, review)


def ask(
    ctx: Context,
    name: str,
    text: str,
    finding_id: str | None = None,
    observer: Observer = SILENT,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    """A question on the snapshot that the reviewer has. About a finding, it is a debate."""
    if not text.strip():
        flag = "--question" if finding_id is None else "--position"
        raise XreviewError(
            "bad_arguments", f"{flag} is empty.", "Say what the reviewer should answer."
        )
    with _held(ctx, name) as (record, lock):
        review = record.review
        debated = None if finding_id is None else get_finding(ctx, review, finding_id)
        if debated:
            require_debatable(debated)
        rule = family_rule(ctx, review.request, review.authors, record.task)
        choice = choose(ctx, review.request, rule, record.attempts)
        if len(text) > (limit := ctx.settings.limits.prompt_chars):
            raise over_limit_error("The prompt's length", len(text), "limits.prompt_chars", limit)
        notices = list(choice.skipped)
        if not _has_its_workspace(ctx, record):
            _refresh(ctx, review, record.task, observer)
            record = read_record(ctx, review.uid)
            notices.append("The review was reopened on a new snapshot.")
        frozen = record.turns[-1].snapshot
        diff = stored_diff(ctx, frozen)
        is_plan = review.scope.kind == "plan"
        turn = TurnInput(
            kind="debate" if debated else "ask",
            request=replace(review.request, parts=()),
            scope=review.scope,
            task=record.task,
            record=record,
            diff={} if is_plan else diff,
            withheld=frozen.withheld,
            documents=[Document("the plan", PLAN_FILE, diff[PLAN_FILE])] if is_plan else [],
            text=text,
            debated=debated,
        )
        roster = _addressees(ctx, turn, record, choice)
        plan = TurnPlan(input=turn, choice=choice, roster=roster, notices=notices)
        launch(ctx, review, lock, plan, frozen, timeout_sec, close)
    return view(ctx, review)


def _has_its_workspace(ctx: Context, record: Record) -> bool:
    if not record.turns or record.review.status != "open":
        return False
    manifest = record.turns[-1].snapshot.manifest_sha256
    return not workspace_of(ctx, record.review).differences(manifest)


def _addressees(ctx: Context, turn: TurnInput, record: Record, choice: ReviewerChoice) -> Roster:
    """A question goes to each member's latest reviewer; a debate to the one that raised it."""
    if record.judged is None:
        return make_roster(ctx, turn, choice.fallback_orders)
    members = list(record.judged.members)
    speakers = {a.started.member: a.started.reviewer for a in record.attempts if is_eligible(a)}
    if turn.debated:
        raisers = {s.member: s.reviewer for s in turn.debated.sources if not s.withdrawn}
        members = [member for member in members if member.name in raisers] or members[:1]
        speakers |= raisers
    panel = {order[0].name: order for order in choice.fallback_orders}
    roster = []
    for member in members:
        order = panel.get(member.reviewer, choice.fallback_orders[0])
        order = sorted(order, key=lambda candidate: candidate.name != speakers.get(member.name))
        roster.append((replace(member, reviewer=order[0].name, part=None, files=()), order))
    return roster
