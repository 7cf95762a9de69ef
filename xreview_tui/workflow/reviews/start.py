"""Starting a review.

`start` plans the first turn (`prepare/`), runs a gate's checks, opens the review under its lock,
freezes the copy and hands over to a supervisor (`turns/`). With the `approve` setting, an agent's
start ends after the plan, as a proposal.
"""

import os
import time

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import FamilyRule
from xreview_tui.core.redaction import redact_with
from xreview_tui.core.results import Preview
from xreview_tui.core.reviews import Request, Review, Scope, check_review_id
from xreview_tui.core.text import well_formed
from xreview_tui.core.titles import new_handle, review_title
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.locks import OwnedLock
from xreview_tui.runtime.sandbox import prepare_sandboxes, sandboxes_folder
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.prepare import scopes
from xreview_tui.workflow.prepare.assignments import assign
from xreview_tui.workflow.prepare.attachments import keep_attachments
from xreview_tui.workflow.prepare.authors import authors_of
from xreview_tui.workflow.prepare.other_branch import with_settings_for
from xreview_tui.workflow.prepare.plan import TurnPlan, plan_turn, run_checks
from xreview_tui.workflow.prepare.reviewer_choice import (
    ReviewerChoice,
    choose,
    family_rule,
    require_full_strength,
)
from xreview_tui.workflow.prepare.turn_input import TurnRequest
from xreview_tui.workflow.queries.lookup import get_review, review_running_error
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.reviews.carry import carry
from xreview_tui.workflow.tasks import lifecycle, trust
from xreview_tui.workflow.tasks.budget import require_budget
from xreview_tui.workflow.tasks.gate_scope import is_about, task_and_scope, work_for
from xreview_tui.workflow.tasks.remembered import with_remembered
from xreview_tui.workflow.tasks.report_file import reserve_report
from xreview_tui.workflow.turns.launch import begin_turn, hand_to_supervisor, require_gate_free


def start(ctx: Context, request: Request, observer: Observer = SILENT) -> ReviewView:
    """Start a review, and return once its supervisor has it. `waiting.wait` gets the answer."""
    ctx.require_unconfined()
    request = _normalise(ctx, request)
    # A proposal runs no command that the agent chose.
    if request.reuse and not (ctx.needs_approval and (request.checks or request.trust_checks)):
        if carried := carry(ctx, _proposed(ctx, request, Scope("task"), ()), _save_new, observer):
            observer.created(carried.review_id)
            return view(ctx, carried)
        observer.notice("No PASS covers this change, so a reviewer is asked.")
    plan, authors = _plan(ctx, request, observer, reserves=True)
    request = plan.input.request
    review = replace(
        _proposed(ctx, request, plan.input.scope, authors),
        title=review_title(request.brief, plan.input.scope, ctx.branch(), plan.input.diff),
        reviewer=plan.choice.names,
        same_family=plan.choice.same_family,
    )
    if ctx.needs_approval:
        with ctx.ledger.writing():
            review = _save_new(ctx, review)
            keep_attachments(ctx, review, plan.attachments)
        observer.created(review.review_id)
        return view(ctx, review)
    return _launch(ctx, review, plan, observer)


def _proposed(ctx: Context, request: Request, scope: Scope, authors: tuple[str, ...]) -> Review:
    """Return a new review that is neither saved nor open."""
    now, stamp = clock.now(), time.strftime("%Y%m%d-%H%M%S", time.gmtime())
    return Review(
        project_id=ctx.register(),
        review_id=request.review_id or f"{stamp}-{os.urandom(4).hex()}",
        status="proposed",
        request=replace(request, paths=tuple(map(well_formed, request.paths))),
        scope=scope,
        authors=authors,
        reviewer="",
        owner=ctx.caller.owner(),
        created_at=now,
        touched_at=now,
    )


def approve(ctx: Context, name: str, observer: Observer = SILENT) -> ReviewView:
    """Launch what an agent proposed, on the content as it is now."""
    require_person(ctx.actor, "approve a review")
    ctx.require_unconfined()
    review = _proposal(ctx, name)
    trust.load_for(ctx, review.request)
    plan, _ = _plan(ctx, review.request, observer, review)
    return _launch(ctx, review, plan, observer)


def preview(ctx: Context, request: Request, observer: Observer = SILENT) -> Preview:
    """Return what `start` would send, and to whom. Nothing is made or spent."""
    return _preview(ctx, *_plan(ctx, _normalise(ctx, request), observer))


def preview_proposal(ctx: Context, name: str) -> tuple[Preview, Request]:
    """Return what approving a proposal would send, and what the agent asked for."""
    review = _proposal(ctx, name)
    trust.load_for(ctx, review.request)
    return _preview(ctx, *_plan(ctx, review.request, SILENT, review)), review.request


def _proposal(ctx: Context, name: str) -> Review:
    """Return the named review, which must be waiting for approval."""
    review = get_review(ctx, name)
    if review.status != "proposed":
        cause = f"{review.handle} is not waiting for approval."
        raise XreviewError("not_proposed", cause, "See `xreview list`.")
    return review


def _normalise(ctx: Context, request: Request) -> Request:
    """Make the request's paths absolute and fill in its defaults, so that it can be stored."""
    trust.load_for(ctx, request)
    if request.review_id is not None:
        check_review_id(request.review_id)
        _require_free_id(ctx, request.review_id)
    if request.reuse and not request.covers_task:
        hint = "Run `xreview gate --reuse`, without paths, --staged, --commit or --plan."
        raise XreviewError("bad_arguments", "--reuse goes with a gate of the whole task.", hint)
    return replace(
        request,
        paths=tuple(str(scopes.absolute(ctx, path)) for path in request.paths),
        plan=None if request.plan is None else str(scopes.absolute(ctx, request.plan)),
        evidence=tuple(str(scopes.absolute(ctx, path)) for path in request.evidence),
        claims=request.claims and redact_with(request.claims, os.environ),
        copy_mode=request.copy_mode or ctx.settings.copy_mode,
        workspace=request.workspace or ctx.settings.workspace,
    )


def _require_free_id(ctx: Context, review_id: str) -> None:
    on_disk = review_id.lower() in map(str.lower, sandbox_names(str(ctx.root)))
    # A finding can block work in another worktree, and it is named by its review.
    namesakes = filter(
        None, (ctx.ledger.review_named(one, review_id) for one in ctx.worktree_ids())
    )
    elsewhere = any(not r.task_id or ctx.ledger.task(r.task_id).status == "open" for r in namesakes)
    if on_disk or elsewhere or ctx.ledger.review_named(ctx.project_id, review_id):
        raise XreviewError(
            "review_id_taken",
            f"The review id {review_id} is taken.",
            f"Choose another, or continue that review with `xreview recheck {review_id}`.",
        )


def _save_new(ctx: Context, review: Review) -> Review:
    """Save a new review with a handle. Another review whose handle is this id gets a new one."""
    ledger, project_id = ctx.ledger, review.project_id

    def is_taken(handle: str) -> bool:
        begins_an_id = ledger.reviews_starting_with(project_id, handle)
        return bool(ledger.review_with_alias(project_id, handle) or begins_an_id)

    _require_free_id(ctx, review.review_id)
    alias = None if review.request.review_id else new_handle(review.title, is_taken)
    review = ledger.save_review(replace(review, alias=alias))
    if other := ledger.review_with_alias(project_id, review.review_id):
        ledger.update_review(other.uid, alias=new_handle(other.title, is_taken))
    return review


def _plan(
    ctx: Context,
    request: Request,
    observer: Observer,
    proposal: Review | None = None,
    reserves: bool = False,
) -> tuple[TurnPlan, tuple[str, ...]]:
    """Return the first turn's plan, and the families that wrote the work."""
    sandboxes_folder(ctx.root)
    work, has_task = work_for(ctx, request), ctx.has_tasks and request.branch is None
    task, whole = task_and_scope(work, request) if has_task else (None, None)
    if task and reserves:
        reserve_report(ctx, task)
    scope = scopes.resolve(ctx, request, whole)
    ctx = with_settings_for(ctx, scope)
    if task and not is_about(work, task, scope):
        task = None
    if proposal:
        authors = proposal.authors
    else:
        request = with_remembered(ctx, task, request, scope)
        authors = authors_of(ctx, request.authors, scope, task, request.names_commits)
    if request.goes_on_to_proofs:
        from xreview_tui.workflow.proofs.planning import with_fixer

        authors = with_fixer(ctx, request, authors)
    choice = _choose(ctx, request, family_rule(ctx, request, authors, task))
    require_full_strength(ctx, request, choice)
    if request.goes_on_to_proofs:
        from xreview_tui.workflow.proofs.planning import require_can_prove

        require_can_prove(ctx, request, scope, authors, choice)
    if task and scope.kind == "task":
        require_gate_free(ctx, task)
    asked = TurnRequest(kind="start", close=request.close)
    plan = plan_turn(ctx, asked, request, scope, task, proposal, choice, observer)
    assert plan.snapshot
    scopes.require_content(scope, plan.snapshot, request)
    assign(ctx, plan.input, plan.roster)  # Refuses a prompt that is too long.
    return replace(plan, notices=[*trust.notices(ctx), *plan.notices]), authors


def _choose(ctx: Context, request: Request, rule: FamilyRule) -> ReviewerChoice:
    """Choose the reviewers. If there is none, name any untrusted setting that may be why."""
    try:
        return choose(ctx, request, rule)
    except XreviewError as refusal:
        if not any(setting.key in ("author", "reviewers") for setting in ctx.untrusted):
            raise
        hint = " ".join([*trust.notices(ctx), refusal.hint])
        raise XreviewError(refusal.code, refusal.message, hint, **refusal.details) from refusal


def _preview(ctx: Context, plan: TurnPlan, authors: tuple[str, ...]) -> Preview:
    assert plan.snapshot
    selection, scope, choice = plan.snapshot.selection, plan.input.scope, plan.choice
    prompts = [assignment.prompt for assignment in assign(ctx, plan.input, plan.roster)]
    return Preview(
        subject=str(scope),
        base=scope.base,
        mode=plan.input.request.mode,
        counts_for_completion=scope.kind == "task" and not scope.partial,
        author=",".join(authors),
        reviewer=choice.names,
        why=choice.why,
        paid_by={r.name: r.paid_by for order in choice.fallback_orders for r in order},
        same_family=choice.same_family,
        fallbacks=[later.name for order in choice.fallback_orders for later in order[1:]],
        members=[member.name for member, _ in plan.roster],
        files=len(selection.files),
        bytes=selection.size,
        changes=[{"path": change.path, "status": change.status} for change in selection.changes],
        withheld=tuple(selection.withheld),
        diff_chars=sum(map(len, selection.diff.values())),
        prompt_chars=sum(map(len, prompts)),
        prompt=prompts[0],
        notices=plan.notices,
    )


def _launch(ctx: Context, proposal: Review, plan: TurnPlan, observer: Observer) -> ReviewView:
    """Run the checks, open the review, and hand its first turn to a supervisor."""
    require_budget(ctx, observer)
    plan = run_checks(ctx, plan, proposal.authors, observer)
    review, lock = _open(ctx, proposal, plan)
    with lock:
        try:
            ctx.sandbox(review.review_id).path.mkdir(mode=0o700)
            observer.created(review.review_id)
            hand_to_supervisor(ctx, review, lock, begin_turn(ctx, review, plan, observer))
        except BaseException:
            _take_back(ctx, review, was_proposed=bool(proposal.uid))
            raise
    return view(ctx, review)


def _open(ctx: Context, review: Review, plan: TurnPlan) -> tuple[Review, OwnedLock]:
    """Save the review as open, and lock it before that shows, so that it never looks dead."""
    with ctx.project_lock(), ctx.ledger.writing():
        if not review.uid:
            review = _save_new(ctx, review)
        if (
            ctx.ledger.review(review.uid).status != "proposed"
            or ctx.sandbox(review.review_id).exists()
        ):
            raise review_running_error(review.handle)
        prepare_sandboxes(ctx.root)
        task = plan.input.task and lifecycle.ensure_saved(ctx, plan.input.task)
        review = ctx.ledger.update_review(
            review.uid,
            status="open",
            task_id=task.id if task else None,
            scope=plan.input.scope,
            reviewer=plan.choice.names,
            same_family=plan.choice.same_family,
        )
        if (lock := ctx.run_files(review).acquire()) is None:
            raise review_running_error(review.handle)
    return review, lock


def _take_back(ctx: Context, review: Review, was_proposed: bool) -> None:
    """Undo a start that never reached a reviewer: remove its sandbox, record and new task."""
    if ctx.ledger.turns(review.uid):
        return
    for part in ctx.sandbox_of(review).parts:
        remove(part)
    with ctx.ledger.writing():
        if was_proposed:
            ctx.ledger.update_review(review.uid, status="proposed", task_id=None)
        else:
            ctx.ledger.delete_unstarted_review(review.uid)
        if review.task_id:
            ctx.ledger.delete_unused_task(review.task_id)
