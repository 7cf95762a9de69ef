"""What every turn after a review's first needs: the lock, the present task and a sound copy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Review, Scope
from xreview_tui.runtime.locks import OwnedLock
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.other_branch import followed_branch
from xreview_tui.workflow.prepare.plan import plan_on_last_snapshot, plan_turn
from xreview_tui.workflow.prepare.reviewer_choice import (
    NOBODY,
    ReviewerChoice,
    choose,
    family_rule,
)
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.prepare.turn_input import TurnRequest
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.tasks import lifecycle
from xreview_tui.workflow.tasks.bases import fork_point
from xreview_tui.workflow.tasks.budget import require_budget
from xreview_tui.workflow.tasks.gate_scope import branch_named, task_and_scope, work_for
from xreview_tui.workflow.tasks.work import Work
from xreview_tui.workflow.turns.job import Job
from xreview_tui.workflow.turns.launch import (
    begin_turn,
)
from xreview_tui.workflow.turns.recovery import take_lock


@contextmanager
def locked(ctx: Context, name: str) -> Iterator[tuple[Record, OwnedLock]]:
    """Take the named review's lock, and yield its record with it. Refuses an unapproved review."""
    ctx.require_unconfined()
    ctx.reload_settings()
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
    """Return the present task, and the review's scope as the work now stands."""
    review, its_task, scope = record.review, record.task, record.review.scope
    if scope.kind == "commit":  # It cannot change, so its fixes are looked for in the working tree.
        scope = Scope("base", scope.base, paths=scope.paths)
    if scope.branch:
        return None, followed_branch(ctx, scope)
    if its_task is None:
        return None, scope
    work = work_for(ctx, review.request)
    request = review.request if review.gives_rounds else Request()
    task, whole = task_and_scope(work, request, scope)
    if its_task.status == "open" and its_task.id != task.id:
        raise XreviewError(
            "other_branch",
            f"{review.handle} belongs to the task on {its_task.branch}, which is not this one.",
            f"Switch back to {its_task.branch}, or start a new review here.",
        )
    if whole:
        return task, replace(whole, external=scope.external)
    return task, _moved(work, task, scope, review.request.base) if task.id else scope


def _moved(work: Work, task: Task, scope: Scope, ref: str | None) -> Scope:
    """Return an advisory review's scope, with its base moved after a rebase or a pull."""
    if scope.kind == "base" and ref and branch_named(work.git, ref):
        return replace(scope, base=fork_point(work.git, ref))
    is_adrift = scope.base not in (task.base, *work.commits_since(task.base))
    if scope.kind == "uncommitted" and is_adrift and not task.base_unknown:
        return replace(scope, base=task.base, pinned=task.pinned, pinned_at=task.pinned_at)
    return scope


@contextmanager
def reopened(ctx: Context, review: Review, task: Task | None = None) -> Iterator[Review]:
    """Yield the review with a sandbox to fill. One made here is removed if no turn comes of it."""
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
        # Whoever reopens a review, or the conversation that goes on with it, has to close it.
        owner = ctx.caller.owner() if ctx.caller.agents or is_new else review.owner
        ctx.ledger.update_review(review.uid, owner=owner)
    try:
        yield replace(review, task_id=task_id, owner=owner)
    except BaseException:
        if is_new and len(ctx.ledger.turns(review.uid)) == count:
            for part in sandbox.parts:
                remove(part)
        raise


def refresh(
    ctx: Context, record: Record, observer: Observer, keep_commit: bool = False
) -> str | None:
    """Take a `sync` turn. Return the working tree's digest, if the turn has read all of that.

    With `keep_commit`, a review of a commit stays on that commit.
    """
    is_kept = keep_commit and record.review.scope.branch and record.review.scope.commit
    task, scope = (None, record.review.scope) if is_kept else followed(ctx, record)
    review = replace(record.review, request=replace(record.review.request, overlay=()))
    # A question is about what the review saw, and only a recheck takes it to a new task.
    stays = keep_commit if review.scope.kind == "commit" else task_has_ended(record)
    review = review if stays else replace(review, scope=scope)
    asked = TurnRequest(kind="sync")
    plan = plan_turn(ctx, asked, review.request, review.scope, task, review, NOBODY, observer)
    with reopened(ctx, review) as review:
        begin_turn(ctx, review, plan, observer)
    if not review.scope.whole or review.scope.commit:
        return None
    return ctx.ledger.turns(review.uid)[-1].snapshot.content_digest


def task_has_ended(record: Record) -> bool:
    return record.task is not None and record.task.status != "open"


def begin_on_last_snapshot(
    ctx: Context,
    record: Record,
    asked: TurnRequest,
    choice: ReviewerChoice,
    observer: Observer,
    notices: Sequence[str] = (),
) -> Job:
    """Begin a turn on the review's copy, which is made anew first if it is gone or altered."""
    require_budget(ctx, observer)
    if not _has_its_workspace(ctx, record):
        refresh(ctx, record, observer, keep_commit=True)
        record = read_record(ctx, record.review.uid)
        notices = ["The review was reopened on a new snapshot.", *notices]
    plan = plan_on_last_snapshot(ctx, asked, record, choice, [*notices])
    return begin_turn(ctx, record.review, plan, observer)


def reviewers_of(ctx: Context, record: Record) -> ReviewerChoice:
    """Choose the reviewers that go on with a review."""
    review = record.review
    rule = family_rule(ctx, review.request, review.authors, record.task)
    return choose(ctx, review.request, rule, record.attempts)


def _has_its_workspace(ctx: Context, record: Record) -> bool:
    """Whether the review is open, and its copy is as its last turn left it."""
    if not record.turns or record.review.status != "open":
        return False
    manifest = record.turns[-1].snapshot.manifest_sha256
    return not workspace_of(ctx, record.review).differences(manifest)
