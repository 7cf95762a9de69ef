"""Where a task's work begins in the history. It is found anew each time, so it moves.

The base is the newest commit of the trunk that the work contains, or a later one that contains a
completed task. A file in which the task's own edits reached it without a PASS is pinned at an
earlier commit. In doubt the earlier commit wins: reviewing too much costs tokens, and too little
lets unseen work pass.
"""

from contextlib import suppress

from xreview_tui.config.load import Table, user_table
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core import edits
from xreview_tui.core.edits import Edits
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task, accepted_digests, is_failing
from xreview_tui.core.reviews import Base
from xreview_tui.core.text import path_text
from xreview_tui.snapshot.changes import commit_pairs, differing
from xreview_tui.snapshot.git import Git, ObjectsMissing
from xreview_tui.snapshot.history import NAME_THE_TRUNK, Trunk
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks.base_settings import project_table_at
from xreview_tui.workflow.tasks.work import Work

_TASKS_SEARCHED = 10
_COMMITS_SEARCHED = 20


def _no_shared_history(ref: str) -> XreviewError:
    return XreviewError(
        "no_merge_base",
        f"{ref} and HEAD share no history here.",
        "In a shallow clone, fetch more of it (git fetch --unshallow), or name a --base in it.",
    )


def fork_point(git: Git, ref: str) -> str:
    """Return the merge base of `ref` and HEAD, or refuse if they have none."""
    commit, head = git.require_commit(ref), git.commit("HEAD")
    if shared := head and git.merge_base(commit, head):
        return shared
    raise _no_shared_history(ref)


def _table_on(work: Work, trunk: Trunk) -> Table:
    """Read the project's settings on the trunk, or in a partial clone where the work forks."""
    try:
        return project_table_at(work.ctx, Base(trunk.ref))
    except ObjectsMissing:
        if (fork := work.fork_from(trunk.ref)) is None:
            raise
        return project_table_at(work.ctx, Base(fork))


def find_trunk(work: Work) -> Trunk:
    """Return the branch that the work will land on, or refuse if the named one is unknown.

    The project's setting counts as it is on the trunk or as a person set it, and never as the work
    has changed it.
    """
    ctx, branches = work.ctx, work.branches
    facts = (ctx.ledger.fact(one, "setting", "trunk", str) for one in ctx.worktree_ids())
    found = None
    if not (name := next(filter(None, facts), None)):
        own = user_table().get("trunk")  # It is for every project, so it may not fit this one.
        found = (own and branches.named(own)) or branches.trunk()
        if not (name := _table_on(work, found).get("trunk")):
            return found
    trunk = branches.named(name)
    if found and trunk and trunk.is_local and trunk != found:
        # Whatever is committed on it would count as landed, which only a person may decide.
        raise XreviewError(
            "trunk_unknown",
            f"{PROJECT_CONFIG} names {name} as the trunk, and no remote has that branch.",
            f"{NAME_THE_TRUNK} Or pass --base REF.",
        )
    if trunk:
        return trunk
    raise XreviewError(
        "trunk_unknown",
        f"The trunk is set to {name}, and this clone has no such branch.",
        f"Fetch it, or pass --base REF. {NAME_THE_TRUNK}",
    )


def _last_ended(work: Work) -> Task | None:
    """Return the latest completed or abandoned task of the work's branch."""
    ended = work.ctx.ledger.tasks_among(work.ctx.worktree_ids(), "completed", 1, work.branch)
    ended += work.ctx.ledger.tasks_among(work.ctx.worktree_ids(), "abandoned", 1, work.branch)
    return max(ended, key=lambda task: task.id, default=None)


def _within(work: Work, commit: str | None) -> str | None:
    """Return the newest commit of that commit's history that the work still contains."""
    if commit == work.tip:
        return commit
    return commit and work.git.commit(commit) and work.fork_from(commit)


def note_first_seen(work: Work) -> None:
    """Record the branch's tip when an agent first works on it.

    Before a branch's first task, nothing else says which of its pushed commits are new.
    """
    ledger, project_id = work.ctx.ledger, work.ctx.project_id
    if work.tip and not ledger.fact(project_id, "first_sight", work.branch, str):
        ledger.save_fact(project_id, "first_sight", work.branch, work.tip)


def _first_seen(work: Work) -> str | None:
    """Return the commit at which an agent first worked on the branch, as far as the work has it."""
    return _within(work, work.ctx.ledger.fact(work.ctx.project_id, "first_sight", work.branch, str))


def note_init(ctx: Context) -> None:
    """Record where the trunk stood at the first `init`, which is "" before the first commit."""
    work, project_id = Work(ctx), ctx.register()
    commit = work.tip
    with suppress(XreviewError):  # `init` has said that the trunk is unknown. HEAD stands in.
        commit = work.git.commit(find_trunk(work).ref)
    with ctx.ledger.writing():
        if _noted_at_init(ctx) is None:
            ctx.ledger.save_fact(project_id, "init", "trunk", commit or "")


def _noted_at_init(ctx: Context) -> str | None:
    noted = (ctx.ledger.fact(one, "init", "trunk", str) for one in ctx.worktree_ids())
    return next((commit for commit in noted if commit is not None), None)


def predates_init(work: Work) -> bool:
    """Whether the trunk had the work's last commit at the first `init`."""
    noted = _noted_at_init(work.ctx)
    return bool(noted and work.tip and _within(work, noted) == work.tip)


def _first_task_base(work: Work) -> str | None:
    """Return the earlier of the commits at `init` and at an agent's first work, or else HEAD."""
    seen = _first_seen(work) or work.tip
    if (noted := _noted_at_init(work.ctx)) is None:
        return seen
    at_init = _within(work, noted)
    if not (at_init and seen):
        return None
    return work.git.merge_base(at_init, seen)


def trunk_base(work: Work, trunk: Trunk, own: Task | None) -> str | None:
    """Return the newest commit of the work that has landed on the trunk. None is the empty start.

    `own` is the open task of the work's branch.
    """
    if trunk.is_local and trunk.name == work.branch:
        # With no remote, nothing has landed but what a task completed.
        known = own or _last_ended(work)
        start = _within(work, known.base) if known else _first_task_base(work)
        return _past_gated(work, start, work.tip)
    base = work.fork_from(trunk.ref)
    if base is None and work.git.line("rev-parse", "--is-shallow-repository") == "true":
        raise _no_shared_history(trunk.name)
    if base and trunk.is_local and (noted := _noted_at_init(work.ctx)) is not None:
        # Nor has a commit on such a trunk landed because a branch was made from it.
        at_init = _within(work, noted)
        start = work.git.merge_base(at_init, base) if at_init else None
        return _past_passed(work, _past_gated(work, start, base), base)
    if base and trunk.is_local:
        # Without `init`, only a failed task tells which of that trunk's commits have not landed.
        tasks = work.ctx.ledger.tasks_among(work.ctx.worktree_ids(), "open", branch=trunk.name)
        for task in filter(is_failing, tasks):
            if not own or own.id != task.id:
                start = _within(work, task.base)
                return start and work.git.merge_base(start, base)
    return base


def _past_gated(work: Work, start: str | None, end: str | None) -> str | None:
    """Move `start` towards `end`, past the commits of tasks completed on any branch.

    Only after `init`: without that, a task on a branch leaves out what it was made from.
    """
    ctx, git = work.ctx, work.git
    if end is None or start == end or _noted_at_init(ctx) is None:
        return start
    for task in ctx.ledger.tasks_among(ctx.worktree_ids(), "completed", _TASKS_SEARCHED):
        gated = task.head if task.head_reviewed else task.base
        if gated and git.commit(gated):
            start = later_of(git, start, git.merge_base(gated, end))
    return start


def _past_passed(work: Work, start: str | None, end: str) -> str | None:
    """Move `start` towards `end`, past the commits that only repeat completed work: squashes."""
    if start == end or not (passed := _passed(work, None)):
        return start
    span = f"{start}..{end}" if start else end
    commits = (work.git.line("rev-list", "--first-parent", "--reverse", span) or "").split()
    for commit in commits[:_COMMITS_SEARCHED]:
        pairs = differing(work.tree(Base(start)), work.tree(Base(commit)))
        if edits.without(work.edits_in(pairs, {path_text(pair[0]) for pair in pairs}), passed):
            break
        start = commit
    return start


def later_of(git: Git, base: str | None, other: str | None) -> str | None:
    """Return `other` if it descends from `base`, and else `base`."""
    is_later = other and other != base and (base is None or git.is_ancestor(base, other))
    return other if is_later else base


def past_completed(work: Work, base: str | None) -> str | None:
    """Move the base past the commits of completed tasks, which have had their gate."""
    done = work.ctx.ledger.tasks_among(work.ctx.worktree_ids(), "completed", _TASKS_SEARCHED)
    ahead = work.commits_since(base) if done else []
    for task in sorted(done, key=lambda task: task.ended_at or "", reverse=True):
        is_in_history = task.head in (base, *ahead)
        if ahead and (is_in_history or task.base == base):
            end = later_of(work.git, base, _end_of(work, task, is_in_history))
            if end != base:
                base, ahead = end, work.commits_since(end)
    return base


def _end_of(work: Work, task: Task, is_in_history: bool) -> str | None:
    """Return the commit that contains a completed task's work.

    It is often made or amended later.
    """
    start = task.head if is_in_history else task.base
    span = f"{start}..{work.tip}" if start else str(work.tip)
    later = (work.git.line("rev-list", "--first-parent", "--reverse", span) or "").split()
    for commit in later[:_COMMITS_SEARCHED] if is_in_history or task.branch == work.branch else ():
        if content.committed(work.ctx, commit).digest() == task.content_digest:
            return commit
    return task.head if is_in_history and task.head_reviewed else None


def with_own_edits(work: Work, base: str | None, task: Task | None) -> Base:
    """Return the base, pinning each file in which the task's edits reached it without a PASS."""
    last = None if task or base is None else _last_ended(work)
    start = task.start.earliest if task else base
    if last and last.status == "completed":
        start = last.head if last.head_reviewed else last.base
    elif not (task or last):
        start = _first_seen(work) or base
    # A start that git has pruned has taken its work with it.
    if base is None or start == base or (start and not work.git.commit(start)):
        return Base(base)
    since = start and work.git.merge_base(base, start)
    if since == base:
        return Base(base)
    arrived = differing(work.tree(Base(since)), work.tree(Base(base)))
    paths = {path_text(pair[0]) for pair in arrived}
    own = edits.without(_own_edits(work, task, since, paths), _passed(work, task))
    pinned = edits.shared(own, work.edits_in(arrived, own))
    return Base(base, tuple(sorted(pinned)), since) if pinned else Base(base)


def _own_edits(work: Work, task: Task | None, since: str | None, paths: set[str]) -> Edits:
    """Return the edits that the task was seen with, and those committed on its branch."""
    made = set(work.branches.commits_made_on(work.branch))
    if not task and _first_seen(work):  # An agent may have merged a branch that had no task.
        made |= set(work.branches.commits_made_here())
    if made and since:
        made &= set(work.git.run("rev-list", *made, f"^{since}", "--").decode().split())
    seen = work.ctx.ledger.task_edits(task.id).values() if task else ()
    return edits.union([*seen, work.edits_in(commit_pairs(work.git, sorted(made)), paths)])


def _passed(work: Work, task: Task | None) -> Edits:
    """Return the edits that have passed, in this task and in recently completed ones."""
    ledger, passed = work.ctx.ledger, []
    done = ledger.tasks_among(work.ctx.worktree_ids(), "completed", _TASKS_SEARCHED)
    for one in filter(None, (task, *done)):
        seen = ledger.task_edits(one.id)
        passed += [seen[digest] for digest in accepted_digests(one) & seen.keys()]
    return edits.union(passed)
