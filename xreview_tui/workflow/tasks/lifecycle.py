"""Finding the task that a piece of work belongs to, and keeping what was found."""

from typing import TypeVar

from msgspec.structs import asdict, replace

from xreview_tui import clock
from xreview_tui.core.edits import Edits, edits_in_diff
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task, accepted_digests, is_failing
from xreview_tui.core.reviews import Base, Review
from xreview_tui.core.settings import Check
from xreview_tui.snapshot.history import Trunk
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import bases, matching, outside_blocks
from xreview_tui.workflow.tasks.base_settings import project_table_at, task_settings
from xreview_tui.workflow.tasks.work import Work

T = TypeVar("T", bound=Task)

# What is found anew each time.
_PLACE = ("branch", "tip", "base", "pinned", "pinned_at", "base_unknown", "named_base", "left_out")
_FOUND = (*_PLACE, "head_log_mark", "outside_blocks", "outside_events")


class FoundTask(Task, frozen=True, kw_only=True):
    """A task as it stands for some work. Looking changes nothing; `ensure_saved` keeps it."""

    trunk: Trunk | None = None
    problem: XreviewError | None = None  # why the base is unknown
    moved: tuple[tuple[int, str], ...] = ()  # the tasks that have moved, and to which branch
    has_new_settings: bool = False
    seen: tuple[str, Edits] | None = None  # a content's digest, and the task's edits in it


def open_tasks(ctx: Context) -> list[Task]:
    """Return the open tasks of every worktree of the repository."""
    return ctx.ledger.tasks_among(ctx.worktree_ids(), "open")


def open_task(ctx: Context, branch: str | None = None) -> Task | None:
    """Return the open task last seen on this branch. It reads no file of the project."""
    return matching.on_branch(Work(ctx, branch=branch), open_tasks(ctx))


def present_task(ctx: Context) -> FoundTask | None:
    """Return the working tree's open task, if it is stored or another task's record blocks it."""
    task = current_task(ctx) if open_tasks(ctx) else None
    return task if task and (task.id or task.outside_blocks or task.failing) else None


def latest_task(ctx: Context) -> Task | None:
    """Return the present task, or else the last that ended on this branch."""
    last = ctx.ledger.tasks_among([ctx.project_id], None, 1, ctx.branch())
    return present_task(ctx) or next(iter(last), None)


def findings_of(ctx: Context, task: Task) -> list[Finding]:
    """Return the findings of the task's reviews, and its outside BLOCKs."""
    outside = (ctx.ledger.finding(one.review_uid, one.finding_id) for one in task.outside_blocks)
    found = (*ctx.ledger.task_findings(task.id), *filter(None, outside))
    return list({finding.key: finding for finding in found}.values())


def reviews_with_findings_of(ctx: Context, task: Task) -> list[Review]:
    """Return the task's reviews, and those that raised its outside BLOCKs."""
    uids = dict.fromkeys(block.review_uid for block in task.outside_blocks)
    return [*map(ctx.ledger.review, uids), *ctx.ledger.task_reviews(task.id)]


def known_to(ctx: Context, review: Review) -> tuple[list[Review], list[Finding]]:
    """Return the findings that a review's turn may speak of, after the reviews that have them."""
    if not review.task_id:
        return [review], ctx.ledger.findings(review.uid)
    task = ctx.ledger.task(review.task_id)
    return reviews_with_findings_of(ctx, task), findings_of(ctx, task)


def current_task(ctx: Context, work: Work | None = None) -> FoundTask:
    """Return the work's open task, or the unsaved one (id 0) that a review would open."""
    work, tasks = work or Work(ctx), open_tasks(ctx)
    # It goes with the branch and the tip. A switch before the task is saved must come after it.
    mark = work.branches.head_log_mark() if work.tip else ""
    trunk, problem = None, None
    try:
        trunk = bases.find_trunk(work) if work.tip else None
    except XreviewError as refusal:
        problem = _about_the_base(refusal)
    moved = matching.moves(work, tasks, trunk)
    tasks = [replace(task, branch=moved.get(task.id, task.branch)) for task in tasks]
    task = matching.on_branch(work, tasks)
    base = work.tip
    try:
        if trunk:
            base = bases.past_completed(work, bases.trunk_base(work, trunk, task))
    except XreviewError as refusal:
        problem = _about_the_base(refusal)
    chosen = task and task.named_base
    if fork := chosen and work.git.commit(chosen) and work.fork_from(chosen):
        base, problem = fork if problem else bases.later_of(work.git, base, fork), None
    # While the base is unknown, the task keeps what it knew.
    start = task.start if problem and task else bases.with_own_edits(work, base, task)
    found = _settled(ctx, work, task, start, problem is not None)
    found = replace(
        found,
        branch=work.branch,
        tip=work.tip,
        head_log_mark=mark,
        named_base=chosen if fork else None,
        left_out=found.left_out if fork and fork == base else None,
        trunk=trunk,
        problem=problem,
        moved=tuple(moved.items()),
    )
    if not ctx.is_git:
        return found
    return outside_blocks.find(work, _with_inherited(work, found, tasks), tasks)


def _with_inherited(work: Work, task: FoundTask, tasks: list[Task]) -> FoundTask:
    """Add the authors and failed checks of the other tasks whose commits the work contains.

    A check is inherited once, so that it stays cleared after it has passed here.
    """
    known = {*task.authors, *task.inherited}
    others = [t for t in tasks if t.id != task.id and {*t.authors, *t.failing} - known]
    for other in matching.built_on(work, task.start, others, task.trunk):
        task = _inheriting(task, other.authors, other.failing)
    return task


def _inheriting(task: T, authors: tuple[str, ...], failing: tuple[Check, ...]) -> T:
    new = [check for check in failing if check not in task.inherited]
    return replace(
        task,
        authors=tuple(dict.fromkeys((*task.authors, *authors))),
        failing=tuple(dict.fromkeys((*task.failing, *new))),
        inherited=(*task.inherited, *new),
    )


def passed_elsewhere(work: Work, task: FoundTask) -> FoundTask | None:
    """Return the open task that last accepted this very content, if the work has no task.

    A PASS or an override belongs to its content, so a fast-forward needs no second gate.
    """
    for other in () if task.id else open_tasks(work.ctx):
        last = other.events[-1] if other.events else None
        if not last or last.content_digest not in accepted_digests(other):
            continue
        is_clear = last.kind == "override" or not (task.outside_blocks or is_failing(task))
        if is_clear and last.content_digest == work.digest:
            return FoundTask(**asdict(other))
    return None


def as_moved(tasks: list[Task], found: Task) -> list[Task]:
    """Return the tasks, each on the branch to which `current_task` found that it has moved."""
    moved = dict(found.moved) if isinstance(found, FoundTask) else {}
    return [replace(task, branch=moved.get(task.id, task.branch)) for task in tasks]


def _about_the_base(refusal: XreviewError) -> XreviewError:
    """Return a refusal that only says the base is unknown, and raise any other.

    Advice needs no base, so only a gate is refused for the lack of one.
    """
    if refusal.code not in ("trunk_unknown", "no_merge_base"):
        raise refusal
    return refusal


def _settled(ctx: Context, work: Work, task: Task | None, start: Base, unknown: bool) -> FoundTask:
    """Return the task at this base. It keeps its settings until the base brings other ones."""
    pinned = task and not task.base_unknown
    if task and (unknown or (pinned and start == task.start)):
        return FoundTask(**asdict(task))
    at_base = {} if unknown else project_table_at(ctx, start)
    settings = task_settings(ctx, at_base)
    task = task or Task(
        project_id=ctx.project_id,
        branch=work.branch,
        base=None,
        opened_at=clock.now(),
        settings=settings.gate,
    )
    found = replace(
        FoundTask(**asdict(task)), base=start.commit, pinned=start.pinned, pinned_at=start.pinned_at
    )
    can_compare = pinned and task.base and work.git.commit(task.base)
    if can_compare and at_base == project_table_at(ctx, task.start):
        return found
    found = replace(found, settings=settings.gate, checks=settings.check)
    return replace(found, base_unknown=unknown, has_new_settings=True)


def seen_with(task: FoundTask, work: Work, diff: dict[str, str] | None = None) -> FoundTask:
    """Record the work's changed lines on the task, so that they are known if they reach the trunk.

    Without git they come from a review's `diff`, so that the task survives a `git init`.
    """
    if work.ctx.is_git:
        return replace(task, seen=(work.digest, work.edits(task.start)))
    if diff is not None:
        return replace(task, seen=(work.digest, edits_in_diff(diff)))
    return task


def ensure_saved(ctx: Context, task: Task) -> Task:
    """Store what was found about a task, opening it if need be, and return the stored task.

    Call it inside `writing()`.
    """
    ledger = ctx.ledger
    for number, branch in task.moved if isinstance(task, FoundTask) else ():
        ledger.save_task(replace(ledger.task(number), branch=branch))
    if task.id:
        fresh = ledger.task(task.id)
    else:
        stored = Task(**{name: getattr(task, name) for name in Task.__struct_fields__})
        fresh = open_task(ctx, task.branch) or ledger.save_task(
            replace(stored, project_id=ctx.project_id)
        )
    if fresh.status != "open":
        raise XreviewError(
            "task_ended", f"The task has just been {fresh.status}.", "Run the command again."
        )
    if not isinstance(task, FoundTask):
        return fresh
    if task.seen:
        (digest, seen), kept = task.seen, ledger.task_edits(fresh.id)
        if digest not in kept.keys() & accepted_digests(fresh):
            ledger.save_task_edits(fresh.id, digest, seen)
    names = (*_FOUND, "settings", "checks") if task.has_new_settings else _FOUND
    return ledger.save_task(
        replace(
            _inheriting(fresh, task.authors, task.inherited),
            project_id=ctx.project_id,
            branches=tuple(dict.fromkeys((*fresh.branches, fresh.branch, task.branch))),
            **{name: getattr(task, name) for name in names},
        )
    )
