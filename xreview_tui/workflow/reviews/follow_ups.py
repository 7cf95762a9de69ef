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
from xreview_tui.core.reviews import Request, Review, Scope
from xreview_tui.core.turn_kinds import TurnKind
from xreview_tui.core.views import ReviewView
from xreview_tui.prompts.compose import Document
from xreview_tui.runtime.locks import HeldLock
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.prepare.assignments import Roster, TurnInput, assign, make_roster
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.authors import authors_found, authors_named, require_known_caller
from xreview_tui.workflow.prepare.base_rules import file_kinds
from xreview_tui.workflow.prepare.plan import TurnPlan, plan_turn, run_checks
from xreview_tui.workflow.prepare.reviewer_choice import (
    NOBODY,
    ReviewerChoice,
    choose,
    family_rule,
)
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.queries.lookup import get_finding, get_review
from xreview_tui.workflow.queries.records import Record, read_record, stored_diff
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.tasks import lifecycle, trust
from xreview_tui.workflow.tasks.bases import fork_point
from xreview_tui.workflow.tasks.budget import require_budget
from xreview_tui.workflow.tasks.gate_scope import branch_named, task_and_scope, work_for
from xreview_tui.workflow.tasks.work import Work
from xreview_tui.workflow.turns.launch import (
    freeze_workspace,
    launch,
    record_turn,
    require_gate_free,
)
from xreview_tui.workflow.turns.recovery import take_lock


@contextmanager
def held(ctx: Context, name: str) -> Iterator[tuple[Record, HeldLock]]:
    ctx.require_unconfined()
    review = get_review(ctx, name)
    if review.status == "proposed" or (
        review.status == "closed" and not review.task_id and not ctx.ledger.turns(review.uid)
    ):
        raise XreviewError(
            "not_approved",
            f"{review.handle} has not been approved.",
            f"A person can run `xreview approve {review.handle}`, or start a new review.",
        )
    with take_lock(ctx, review)[0] as lock:
        yield read_record(ctx, review.uid), lock


def followed(ctx: Context, record: Record) -> tuple[Task | None, Scope]:
    """The present task, and the review's scope as the work now stands."""
    review, its_task, scope = record.review, record.task, record.review.scope
    if scope.kind == "commit":  # It cannot change, so its fixes are looked for in the working tree.
        scope = Scope("base", scope.base, paths=scope.paths)
    if its_task is None:
        return None, scope
    work = work_for(ctx, review.request)
    request = review.request if review.gives_rounds else Request()
    task, whole = task_and_scope(work, request, scope)
    if its_task.status == "open" and its_task.id not in lifecycle.ids_of(task):
        raise XreviewError(
            "other_branch",
            f"{review.handle} belongs to the task on {its_task.branch}, whose work is not here.",
            f"Switch back to {its_task.branch}, or start a new review here.",
        )
    if whole:
        return task, replace(whole, external=scope.external)
    return task, _moved(work, task, scope, review.request.base) if task.id else scope


def _moved(work: Work, task: Task, scope: Scope, ref: str | None) -> Scope:
    """Advice that began in the work's history follows a rebase or a pull too."""
    if scope.kind == "base" and ref and branch_named(work.git, ref):
        return replace(scope, base=fork_point(work.git, ref))
    is_adrift = scope.base not in (task.base, *work.commits_since(task.base))
    if scope.kind == "uncommitted" and is_adrift and not task.base_unknown:
        return replace(scope, base=task.base, held=task.held, held_from=task.held_from)
    return scope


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
        # The conversation that goes on with a review is the one that has to close it.
        owner = ctx.caller.owner() if ctx.caller.agents else review.owner
        ctx.ledger.update_review(review.uid, owner=owner)
    try:
        yield replace(review, task_id=task_id, owner=owner)
    except BaseException:
        if is_new and len(ctx.ledger.turns(review.uid)) == count:
            for part in sandbox.parts:
                remove(part)
        raise


def _refresh(ctx: Context, record: Record, observer: Observer, keep_commit: bool = False) -> None:
    task, scope = followed(ctx, record)
    review = replace(record.review, request=replace(record.review.request, overlay=()))
    # A question is about what the review saw, and only a recheck takes it to a new task.
    stays = keep_commit if review.scope.kind == "commit" else _has_ended(record)
    review = review if stays else replace(review, scope=scope)
    plan, snapshot = plan_turn(
        ctx, "sync", review.request, review.scope, task, review, NOBODY, observer
    )
    with _reopened(ctx, review) as review:
        record_turn(ctx, review, *freeze_workspace(ctx, review, plan, snapshot, observer))


def _has_ended(record: Record) -> bool:
    return record.task is not None and record.task.status != "open"


def sync(ctx: Context, name: str, observer: Observer = SILENT) -> ReviewView:
    with held(ctx, name) as (record, _):
        _refresh(ctx, record, observer)
    return view(ctx, record.review)


def recheck(ctx: Context, name: str, new: Request, observer: Observer = SILENT) -> ReviewView:
    """A fresh snapshot and a new verdict.

    The checks and authors of `new` add to the review's own. Its claims and evidence replace them.
    """
    trust.load_for(ctx, new)
    with held(ctx, name) as (record, lock):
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
            refine=None,
            overlay=(),
        )
        joins = _has_ended(record)  # Then it becomes part of the present task.
        # Whoever made the fixes is an author too.
        if not review.owner.same_as(ctx.caller.owner()):
            require_known_caller(ctx, new.authors)
        fixers = (*authors_named(ctx, new.authors), *authors_found(ctx, scope, task))
        authors = tuple(dict.fromkeys((*review.authors, *fixers)))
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
        if request.prove:
            from xreview_tui.workflow.proofs.planning import require_can_prove

            require_can_prove(ctx, request, scope, authors, choice)
        require_budget(ctx, observer)
        plan = replace(plan, notices=[*trust.notices(ctx), *plan.notices])
        plan = run_checks(ctx, plan, snapshot, observer)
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
    with held(ctx, name) as (record, lock):
        review = record.review
        debated = None if finding_id is None else get_finding(ctx, review, finding_id)
        if debated:
            require_debatable(debated)
        rule = family_rule(ctx, review.request, review.authors, record.task)
        choice = choose(ctx, review.request, rule, record.attempts)
        if len(text) > (limit := ctx.settings.limits.prompt_chars):
            raise over_limit_error("The prompt's length", len(text), "limits.prompt_chars", limit)
        require_budget(ctx, observer)
        record, reopened = with_workspace(ctx, record, observer)
        review, notices = record.review, [*choice.skipped, *reopened]
        turn = on_last_snapshot(ctx, record, "debate" if debated else "ask")
        turn, frozen = (
            replace(turn, position=text, debated=debated)
            if debated
            else replace(turn, question=text),
            record.turns[-1].snapshot,
        )
        roster = _addressees(ctx, turn, record, choice)
        plan = TurnPlan(input=turn, choice=choice, roster=roster, notices=notices)
        launch(ctx, review, lock, plan, frozen, timeout_sec, close)
    return view(ctx, review)


def on_last_snapshot(ctx: Context, record: Record, kind: TurnKind) -> TurnInput:
    review, frozen = record.review, record.turns[-1].snapshot
    diff, is_plan = stored_diff(ctx, frozen), review.scope.kind == "plan"
    return TurnInput(
        kind=kind,
        request=replace(review.request, parts=()),
        scope=review.scope,
        task=record.task,
        record=record,
        diff={} if is_plan else diff,
        kinds={} if is_plan else file_kinds(ctx, review.scope, record.task, diff),
        withheld=frozen.withheld,
        documents=[Document("the plan", PLAN_FILE, diff[PLAN_FILE])] if is_plan else [],
    )


def with_workspace(ctx: Context, record: Record, observer: Observer) -> tuple[Record, list[str]]:
    """The review with a sound copy, made anew if need be; and a notice if it was."""
    if _has_its_workspace(ctx, record):
        return record, []
    _refresh(ctx, record, observer, keep_commit=True)
    return read_record(ctx, record.review.uid), ["The review was reopened on a new snapshot."]


def _has_its_workspace(ctx: Context, record: Record) -> bool:
    if not record.turns or record.review.status != "open":
        return False
    manifest = record.turns[-1].snapshot.manifest_sha256
    return not workspace_of(ctx, record.review).differences(manifest)


def _addressees(ctx: Context, turn: TurnInput, record: Record, choice: ReviewerChoice) -> Roster:
    """A question goes to each member's latest reviewer; a debate to the one that raised it."""
    if record.judged is None or not record.judged.members:  # A carried PASS had none.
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
