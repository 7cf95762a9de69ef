"""Going on with a review: a question, a debate, a fresh snapshot, another round."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.debate import require_debatable
from xreview_tui.core.errors import GateDenied, XreviewError, over_limit_error
from xreview_tui.core.family_rule import FamilyRule
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.reviews import CheckResult, Request, Review, Scope, SnapshotRecord, TurnKind
from xreview_tui.prompts.compose import Document
from xreview_tui.runtime.locks import HeldLock
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import SILENT, Context, Observer
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.prepare.assignments import Roster, TurnInput, assign, make_roster
from xreview_tui.workflow.prepare.evidence import redact_given, stored_diff
from xreview_tui.workflow.prepare.reviewer_choice import (
    ReviewerChoice,
    authors_named,
    choose,
    family_rule,
)
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.queries.lookup import get_finding, get_review
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.queries.status import view
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.turns import launch
from xreview_tui.workflow.turns.recovery import take_lock
from xreview_tui.workflow.views import ReviewView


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
        yield replace(review, status="open", closure=None, task_id=task_id)
    except BaseException:
        if is_new and len(ctx.ledger.turns(review.uid)) == count:
            remove(sandbox.path)
        raise


def _present_scope(review: Review) -> Scope:
    """A commit cannot change, so its fixes are looked for in the working tree."""
    scope = review.scope
    return Scope("base", scope.base, paths=scope.paths) if scope.commit else scope


def _choice(ctx: Context, record: Record, request: Request, rule: FamilyRule) -> ReviewerChoice:
    answered = [attempt.started.reviewer for attempt in record.attempts if is_eligible(attempt)]
    return choose(ctx, request, rule, answered[-1] if answered else None)


def _refresh(ctx: Context, record: Record, review: Review, observer: Observer) -> SnapshotRecord:
    _require_its_branch(ctx, record.task, review)
    drafted = launch.draft(
        ctx, "sync", review.request, review.scope, record.task, record, None, observer
    )
    with _reopened(ctx, review) as review:
        drafted, snapshot = launch.frozen(ctx, review, drafted, None, observer)
        launch.record_sync(ctx, review, snapshot, drafted.notices)
    return snapshot


def sync(ctx: Context, name: str, observer: Observer = SILENT) -> ReviewView:
    with _held(ctx, name) as (record, _):
        _refresh(ctx, record, replace(record.review, scope=_present_scope(record.review)), observer)
    return view(ctx, record.review)


class Amendments(Struct, frozen=True, kw_only=True):
    """What a recheck brings. Checks and authors add to the review's; the evidence replaces it."""

    question: str | None = None
    checks: tuple[str, ...] = ()
    trust_checks: bool = False
    claims: str | None = None
    evidence: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()


def recheck(
    ctx: Context,
    name: str,
    new: Amendments,
    observer: Observer = SILENT,
    *,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    """A fresh snapshot and a new verdict."""
    with _held(ctx, name) as (record, lock):
        review, task, old = record.review, record.task, record.review.request
        _require_its_branch(ctx, task, review)
        request = replace(
            old,
            checks=tuple(dict.fromkeys((*old.checks, *new.checks))),
            trust_checks=new.trust_checks,
            claims=redact_given(new.claims) or old.claims,
            evidence=tuple(str(scopes.absolute(ctx, path)) for path in new.evidence)
            or old.evidence,
        )
        scope = _present_scope(review)
        joins = task is not None and task.status != "open"
        if joins:  # Its task has ended, so it becomes part of the present one.
            task = lifecycle.current_task(ctx)
            scope = replace(scope, base=task.base) if review.gives_rounds else scope
        # Whoever made the fixes is an author too.
        everyone = tuple(dict.fromkeys((*review.authors, *authors_named(ctx, new.authors))))
        rule = family_rule(ctx, request, everyone, task)
        choice = _choice(ctx, record, request, rule)
        if task and review.gives_rounds:
            launch.require_gate_free(ctx, task, review.uid)
        drafted = launch.draft(ctx, "recheck", request, scope, task, record, choice, observer)
        # Within its task a change may shrink to nothing. That is no way to pass unseen work.
        if joins or any(item.changed for item in drafted.turn_input.withheld):
            scopes.require_content(scope, drafted.seen, request)
        assign(ctx, replace(drafted.turn_input, text=new.question), drafted.roster)
        for notice in (*choice.skipped, *drafted.notices):
            observer.notice(notice)
        drafted = _checked(ctx, review, drafted, observer)
        review = replace(review, request=request, scope=scope, authors=everyone)
        with _reopened(ctx, review, task) as review:
            drafted, snapshot = launch.frozen(ctx, review, drafted, choice, observer)
            launch.begin(
                ctx,
                review,
                lock,
                replace(drafted.turn_input, text=new.question),
                drafted.roster,
                snapshot,
                choice,
                results=drafted.checks,
                notices=[*choice.skipped, *drafted.notices],
                timeout_sec=timeout_sec,
                close=close,
            )
    return view(ctx, review)


def _checked(
    ctx: Context, review: Review, drafted: launch.TurnPlan, observer: Observer
) -> launch.TurnPlan:
    """A check that has failed stays with the review, so that leaving it out does not pass."""
    try:
        return launch.checked(ctx, drafted, observer)
    except GateDenied as denial:
        results = cast("list[CheckResult]", denial.details["checks"])
        if results[-1].status == "failed":
            with ctx.ledger.writing():
                review = ctx.ledger.review(review.uid)
                request = replace(review.request, checks=drafted.turn_input.request.checks)
                ctx.ledger.save_review(replace(review, request=request))
        raise


def ask(
    ctx: Context,
    name: str,
    question: str,
    observer: Observer = SILENT,
    *,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    return _converse(ctx, name, "ask", question, None, observer, timeout_sec, close)


def debate(
    ctx: Context,
    name: str,
    finding_id: str,
    position: str,
    observer: Observer = SILENT,
    *,
    timeout_sec: float | None = None,
    close: bool = False,
) -> ReviewView:
    return _converse(ctx, name, "debate", position, finding_id, observer, timeout_sec, close)


def _converse(
    ctx: Context,
    name: str,
    kind: TurnKind,
    text: str,
    finding_id: str | None,
    observer: Observer,
    timeout_sec: float | None,
    close: bool,
) -> ReviewView:
    if not text.strip():
        flag = "--position" if kind == "debate" else "--question"
        raise XreviewError(
            "bad_arguments", f"{flag} is empty.", "Say what the reviewer should answer."
        )
    with _held(ctx, name) as (record, lock):
        review = record.review
        debated = None if finding_id is None else get_finding(ctx, review, finding_id)
        if debated:
            require_debatable(debated)
        rule = family_rule(ctx, review.request, review.authors, record.task)
        choice = _choice(ctx, record, review.request, rule)
        if len(text) > (limit := ctx.settings.limits.prompt_chars):
            raise over_limit_error("The prompt's length", len(text), "limits.prompt_chars", limit)
        snapshot = record.turns[-1].snapshot if record.turns and review.status == "open" else None
        notices = list(choice.skipped)
        if snapshot is None or workspace_of(ctx, review).differences(snapshot.manifest_sha256):
            snapshot = _refresh(ctx, record, review, observer)
            record = read_record(ctx, review.uid)
            notices.append("The review was reopened on a new snapshot.")
        diff = stored_diff(ctx, snapshot)
        plan = diff.pop(scopes.PLAN_FILE) if review.scope.kind == "plan" else None
        turn_input = TurnInput(
            kind=kind,
            request=replace(review.request, parts=()),
            scope=review.scope,
            task=record.task,
            record=record,
            diff=diff,
            withheld=snapshot.withheld,
            documents=[] if plan is None else [Document("the plan", scopes.PLAN_FILE, plan)],
            text=text,
            debated=debated,
        )
        roster = _addressed(ctx, turn_input, record, choice, debated)
        launch.begin(
            ctx,
            record.review,
            lock,
            turn_input,
            roster,
            snapshot,
            choice,
            notices=notices,
            timeout_sec=timeout_sec,
            close=close,
        )
    return view(ctx, review)


def _addressed(
    ctx: Context,
    turn_input: TurnInput,
    record: Record,
    choice: ReviewerChoice,
    debated: Finding | None,
) -> Roster:
    """A question goes to every member; a debate to whoever raised the finding."""
    if record.judged is None:
        return make_roster(ctx, turn_input, choice.fallback_orders)
    members = list(record.judged.members)
    if debated:
        raisers = {source.member for source in debated.sources if not source.withdrawn}
        members = [member for member in members if member.name in raisers] or members[:1]
    fallback_orders = {candidates[0].name: candidates for candidates in choice.fallback_orders}
    first = choice.fallback_orders[0]
    return [
        (replace(m, part=None, files=()), fallback_orders.get(m.reviewer, first)) for m in members
    ]
