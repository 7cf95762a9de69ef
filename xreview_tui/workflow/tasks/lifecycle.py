"""Finding the task that a piece of work belongs to, and keeping what was found."""

from msgspec.structs import asdict, replace

from xreview_tui import clock
from xreview_tui.core.edits import Edits, edits_in_diff
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task, accepted_digests, joined, worst_state_first
from xreview_tui.core.reviews import Base, Review
from xreview_tui.snapshot.history import Trunk
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import bases, matching
from xreview_tui.workflow.tasks.base_settings import project_table_at, task_settings
from xreview_tui.workflow.tasks.work import Work

_PLACE = ("branch", "tip", "base", "pinned", "pinned_at", "base_unknown", "named_base", "left_out")


class FoundTask(Task, frozen=True, kw_only=True):
    """A task as it stands for some work. Looking changes nothing; `ensure_saved` keeps it."""

    trunk: Trunk | None = None
    problem: XreviewError | None = None  # why the base is unknown
    absorbs: tuple[int, ...] = ()  # other tasks whose work is in it too
    moved: tuple[tuple[int, str], ...] = ()  # tasks whose work has left its branch, and for where
    has_new_settings: bool = False
    seen: tuple[str, Edits] | None = None  # a content's digest, and the task's edits in it


def open_tasks(ctx: Context) -> list[Task]:
    """Return the open tasks of every worktree of the repository."""
    return ctx.ledger.tasks_among(ctx.worktree_ids(), "open")


def open_task(ctx: Context, branch: str | None = None) -> Task | None:
    """Return the open task last seen on this branch. It reads no file of the project."""
    name, tasks = branch or ctx.branch(), open_tasks(ctx)
    tasks = [task for task in tasks if task.branch == name] or tasks  # That needs no git.
    return next(iter(matching.on_branch(Work(ctx, branch=name), tasks)), None)


def present_task(ctx: Context) -> FoundTask | None:
    """Return the open task that the working tree belongs to, if one is stored."""
    task = current_task(ctx) if open_tasks(ctx) else None
    return task if task and task.id else None


def latest_task(ctx: Context) -> Task | None:
    """Return the present task, or else the last that ended on this branch."""
    return present_task(ctx) or ctx.ledger.latest_task(ctx.project_id, ctx.branch())


def findings_of(ctx: Context, task: Task) -> list[Finding]:
    return [finding for number in ids_of(task) for finding in ctx.ledger.task_findings(number)]


def reviews_of(ctx: Context, task: Task) -> list[Review]:
    return [review for number in ids_of(task) for review in ctx.ledger.task_reviews(number)]


def ids_of(task: Task) -> tuple[int, ...]:
    """Return the task's id, and those of the tasks that it will absorb when it is saved."""
    return (task.id, *task.absorbs) if isinstance(task, FoundTask) else (task.id,)


def current_task(ctx: Context, work: Work | None = None) -> FoundTask:
    """Return the work's open task, or the unsaved one (id 0) that a review would open."""
    work, tasks = work or Work(ctx), open_tasks(ctx)
    trunk, problem = None, None
    try:
        trunk = bases.find_trunk(work) if work.tip else None
    except XreviewError as refusal:
        problem = _about_the_base(refusal)
    named = matching.on_branch(work, tasks)
    moved = {task.id: to for task in named if (to := matching.gone_to(work, task, trunk))}
    own = [task for task in named if task.id not in moved]
    base = work.tip
    try:
        if trunk:
            base = bases.past_completed(work, bases.trunk_base(work, trunk, own))
    except XreviewError as refusal:
        problem = _about_the_base(refusal)
    own += [t for t in tasks if t not in named and matching.contains(work, t, Base(base), trunk)]
    own = worst_state_first(own)
    task = joined(own) if own else None
    chosen = task and task.named_base
    if fork := chosen and work.git.commit(chosen) and work.fork_from(chosen):
        base, problem = fork if problem else bases.later_of(work.git, base, fork), None
    # While the base is unknown, the task keeps what it knew.
    start = task.start if problem and task else bases.with_own_edits(work, base, own)
    found = _settled(ctx, work, task, start, problem is not None)
    return replace(
        found,
        branch=work.branch,
        tip=work.tip,
        named_base=chosen if fork else None,
        left_out=found.left_out if fork and fork == base else None,
        trunk=trunk,
        problem=problem,
        absorbs=tuple(other.id for other in own[1:]),
        moved=tuple(moved.items()),
    )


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
    """Record the work's changed lines on the task, so that it is known wherever this work goes.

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
    others = [other for number in task.absorbs if (other := ledger.task(number)).status == "open"]
    kept = ledger.task_edits(fresh.id)
    known = {d: e for part in (*others, fresh) for d, e in ledger.task_edits(part.id).items()}
    if task.seen and not (task.seen[0] in known and task.seen[0] in accepted_digests(fresh)):
        known[task.seen[0]] = task.seen[1]
    for digest, edits in known.items():
        if kept.get(digest) != edits:
            ledger.save_task_edits(fresh.id, digest, edits)
    for other in others:
        for review in ledger.task_reviews(other.id):
            ledger.update_review(review.uid, task_id=fresh.id)
        reason = f"Its work is part of task {fresh.id}."
        ledger.save_task(replace(other, status="merged", ended_at=clock.now(), reason=reason))
    names = (*_PLACE, "settings", "checks") if task.has_new_settings else _PLACE
    changes = {name: getattr(task, name) for name in names}
    whole = joined([fresh, *others])
    branches = tuple(dict.fromkeys((*whole.branches, fresh.branch, task.branch)))
    return ledger.save_task(replace(whole, project_id=ctx.project_id, branches=branches, **changes))
