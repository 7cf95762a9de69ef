"""Starting a review: seeing what it would send, proposing it, and launching it."""

import os
import time

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Mode, Request, Review, Withheld, check_review_id
from xreview_tui.core.text import well_formed
from xreview_tui.runtime import clock
from xreview_tui.runtime.locks import HeldLock
from xreview_tui.runtime.sandbox import prepare_sandboxes, sandboxes_folder
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import SILENT, Context, Observer
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.prepare.assignments import assign
from xreview_tui.workflow.prepare.evidence import redact_given
from xreview_tui.workflow.prepare.reviewer_choice import (
    ReviewerChoice,
    authors_of,
    choose,
    family_rule,
)
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.status import view
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.turns import launch
from xreview_tui.workflow.turns.recovery import review_running_error
from xreview_tui.workflow.views import ReviewView


class Preview(Struct, frozen=True, kw_only=True):
    """What `start` would send. Making one spends nothing and leaves nothing."""

    dry_run: bool = True
    subject: str
    base: str | None
    mode: Mode
    counts_for_completion: bool
    author: str
    reviewer: str
    why: str
    same_family: bool
    fallbacks: list[str]
    members: list[str]
    files: int
    bytes: int
    changes: list[dict[str, str]]
    withheld: tuple[Withheld, ...]
    diff_chars: int
    prompt_chars: int
    prompt: str  # the first member's
    notices: list[str]


class _Plan(Struct, frozen=True):
    request: Request
    authors: tuple[str, ...]
    choice: ReviewerChoice
    drafted: launch.TurnPlan
    prompts: list[str]

    @property
    def reviewer(self) -> str:
        return "+".join(candidates[0].name for candidates in self.choice.fallback_orders)

    @property
    def same_family(self) -> bool:
        return any(
            self.choice.rule.is_same_family(candidates[0])
            for candidates in self.choice.fallback_orders
        )

    @property
    def notices(self) -> list[str]:
        same_family = (
            ["The reviewer is of the author's own family: advisory only."]
            if self.same_family
            else []
        )
        return [*self.choice.skipped, *same_family, *self.drafted.notices]


def _require_free_id(ctx: Context, review_id: str) -> None:
    on_disk = review_id.lower() in map(str.lower, sandbox_names(str(ctx.root)))
    if on_disk or (ctx.project_id and ctx.ledger.review_named(ctx.project_id, review_id)):
        raise XreviewError(
            "review_id_taken",
            f"The review id {review_id} is taken.",
            f"Choose another, or continue that review with `xreview recheck {review_id}`.",
        )


def _plan(
    ctx: Context, request: Request, observer: Observer, authors: tuple[str, ...] = ()
) -> _Plan:
    sandboxes_folder(ctx.root)
    request = replace(
        request,
        paths=tuple(str(scopes.absolute(ctx, path)) for path in request.paths),
        plan=request.plan and str(scopes.absolute(ctx, request.plan)),
        evidence=tuple(str(scopes.absolute(ctx, path)) for path in request.evidence),
        claims=redact_given(request.claims),
        copy_mode=request.copy_mode or ctx.settings.copy_mode,
    )
    base = request.base if ctx.is_git else None
    task = lifecycle.current_task(ctx, base) if request.purpose == "task" else None
    authors = authors or authors_of(ctx, request.authors, task)
    rule = family_rule(ctx, request, authors, task)
    scope = scopes.resolve(ctx, request, task)
    choice = choose(ctx, request, rule)
    if task and scope.kind == "task":
        launch.require_gate_free(ctx, task)
    drafted = launch.draft(ctx, "start", request, scope, task, None, choice, observer)
    scopes.require_content(scope, drafted.seen, request)
    prompts = [assignment.prompt for assignment in assign(ctx, drafted.turn_input, drafted.roster)]
    return _Plan(request, authors, choice, drafted, prompts)


def _checked_id(ctx: Context, request: Request) -> None:
    if request.review_id is not None:
        check_review_id(request.review_id)
        _require_free_id(ctx, request.review_id)


def preview(ctx: Context, request: Request, observer: Observer = SILENT) -> Preview:
    _checked_id(ctx, request)
    plan = _plan(ctx, request, observer)
    selection, scope = plan.drafted.seen.selection, plan.drafted.turn_input.scope
    return Preview(
        subject=str(scope),
        base=scope.base,
        mode=request.mode,
        counts_for_completion=scope.kind == "task",
        author=",".join(plan.authors),
        reviewer=plan.reviewer,
        why=plan.choice.why,
        same_family=plan.same_family,
        fallbacks=[
            candidate.name
            for candidates in plan.choice.fallback_orders
            for candidate in candidates[1:]
        ],
        members=[member.name for member, _ in plan.drafted.roster],
        files=len(selection.files),
        bytes=selection.size,
        changes=[{"path": change.path, "status": change.status} for change in selection.changes],
        withheld=tuple(selection.withheld),
        diff_chars=sum(map(len, selection.diff.values())),
        prompt_chars=sum(map(len, plan.prompts)),
        prompt=plan.prompts[0],
        notices=plan.notices,
    )


def start(ctx: Context, request: Request, observer: Observer = SILENT) -> ReviewView:
    """Returns as soon as the supervisor has the review; `following.wait` gets the answer."""
    ctx.require_unconfined()
    _checked_id(ctx, request)
    plan = _plan(ctx, request, observer)
    now = clock.now()
    review = Review(
        project_id=ctx.register(),
        review_id=request.review_id
        or f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}",
        status="proposed",
        request=_storable(plan.request),
        scope=plan.drafted.turn_input.scope,
        authors=plan.authors,
        reviewer=plan.reviewer,
        same_family=plan.same_family,
        owner=ctx.caller.owner(),
        created_at=now,
        touched_at=now,
    )
    if ctx.settings.approve and ctx.actor.kind != "person" and request.purpose == "task":
        with ctx.ledger.writing():
            _require_free_id(ctx, review.review_id)
            review = ctx.ledger.save_review(review)
        observer.created(review.review_id)
        return view(ctx, review)
    return _launch(ctx, review, plan, observer)


def _storable(request: Request) -> Request:
    return replace(request, paths=tuple(map(well_formed, request.paths)))


def approve(ctx: Context, name: str, observer: Observer = SILENT) -> ReviewView:
    """Launch what an agent proposed, on the content as it is now."""
    require_person(ctx.actor, "approve a review")
    ctx.require_unconfined()
    review = get_review(ctx, name)
    if review.status != "proposed":
        raise XreviewError(
            "not_proposed",
            f"{review.review_id} is not waiting for approval.",
            "See `xreview list`.",
        )
    plan = _plan(ctx, review.request, observer, review.authors)
    scope = plan.drafted.turn_input.scope
    review = replace(review, scope=scope, reviewer=plan.reviewer, same_family=plan.same_family)
    return _launch(ctx, review, plan, observer)


def _launch(ctx: Context, proposal: Review, plan: _Plan, observer: Observer) -> ReviewView:
    for notice in plan.notices:
        observer.notice(notice)
    drafted = launch.checked(ctx, plan.drafted, observer)
    review, lock = _open(ctx, proposal, drafted)
    with lock:
        try:
            ctx.sandbox(review.review_id).path.mkdir(mode=0o700)
            observer.created(review.review_id)
            drafted, snapshot = launch.frozen(ctx, review, drafted, plan.choice, observer)
            launch.begin(
                ctx,
                review,
                lock,
                drafted.turn_input,
                drafted.roster,
                snapshot,
                plan.choice,
                results=drafted.checks,
                notices=replace(plan, drafted=drafted).notices,
                timeout_sec=None,
                close=plan.request.close,
            )
        except BaseException:
            _take_back(ctx, review, proposal)
            raise
    return view(ctx, review)


def _open(ctx: Context, review: Review, drafted: launch.TurnPlan) -> tuple[Review, HeldLock]:
    """The lock is taken before the record shows, so that the review never looks dead."""
    with ctx.project_lock(), ctx.ledger.writing():
        if not review.uid:
            _require_free_id(ctx, review.review_id)
        elif (
            ctx.ledger.review(review.uid).status != "proposed"
            or ctx.sandbox(review.review_id).exists()
        ):
            raise review_running_error(review.review_id)
        prepare_sandboxes(ctx.root)
        task = drafted.turn_input.task and lifecycle.ensure_saved(ctx, drafted.turn_input.task)
        review = ctx.ledger.save_review(
            replace(review, status="open", task_id=task.id if task else None)
        )
        if (lock := ctx.run_files(review).acquire()) is None:
            raise review_running_error(review.review_id)
    return review, lock


def _take_back(ctx: Context, review: Review, proposal: Review) -> None:
    """A start that never reached a reviewer leaves nothing behind."""
    if ctx.ledger.turns(review.uid):
        return
    remove(ctx.sandbox(review.review_id).path)
    with ctx.ledger.writing():
        if proposal.uid:
            ctx.ledger.save_review(proposal)
        else:
            ctx.ledger.delete_unstarted_review(review.uid)
        if review.task_id:
            ctx.ledger.delete_unused_task(review.task_id)
