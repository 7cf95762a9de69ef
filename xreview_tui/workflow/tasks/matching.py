"""Which open tasks a piece of work belongs to.

Work belongs to the task of its branch, and to every task whose edits it contains. So a record goes
with its work through a new branch, a stash, a cherry-pick, another worktree or a merge.
"""

from xreview_tui.core import edits
from xreview_tui.core.edits import Edits
from xreview_tui.core.gate import Task, accepted_digests, gate_state, is_failing
from xreview_tui.core.reviews import Base
from xreview_tui.snapshot.changes import differing
from xreview_tui.snapshot.history import Trunk
from xreview_tui.snapshot.repository import DETACHED
from xreview_tui.workflow.tasks.work import Work

_BRANCHES_SEARCHED = 10


def passed_edits(task: Task, seen: dict[str, Edits]) -> Edits:
    """Return the edits of each content of the task that passed. `seen` has them by digest."""
    return edits.union(seen[digest] for digest in accepted_digests(task) & seen.keys())


def on_branch(work: Work, tasks: list[Task]) -> list[Task]:
    """Return the tasks of the work's branch, under its former names too.

    Branches are the repository's, but each worktree has its own detached HEAD.
    """
    if work.branch == DETACHED:
        tasks = [task for task in tasks if task.project_id == work.ctx.project_id]
    names = [work.branch]
    if work.ctx.is_git and any(task.branch != work.branch for task in tasks):
        names += work.branches.former_names(work.branch)
    return [task for task in tasks if task.branch in names]


def _judged_last(work: Work, task: Task) -> bool:
    """Whether the task's latest round judged exactly this content."""
    latest = gate_state(task).latest_round
    return latest is not None and latest.content_digest == work.digest


def gone_to(work: Work, task: Task, trunk: Trunk | None) -> str | None:
    """Return the branch that the task's work has moved to, if it has left this one."""
    if not work.ctx.is_git or not task.tip or not work.tip:
        return None
    others = [
        (name, commit)
        for name, commit in work.branches.local.items()
        if name not in (work.branch, trunk and trunk.name) and commit != work.tip
    ][:_BRANCHES_SEARCHED]
    known = others and edits.union(work.ctx.ledger.task_edits(task.id).values())
    if not known or (task.tip != task.base and task.tip == work.tip) or _judged_last(work, task):
        return None
    before = work.tree(task.start)
    if work.edits_in(differing(before, work.content.tree()), known, own=True):
        return None
    for name, commit in others:
        there = work.edits_in(differing(before, work.tree(Base(commit))), known)
        if edits.is_same_work(known, there):
            return name
    return None


def contains(work: Work, task: Task, base: Base, trunk: Trunk | None) -> bool:
    """Whether the work, which begins at `base`, contains some of another branch's task."""
    if task.tip and task.tip != task.base and task.tip in work.commits_since(base.commit):
        return True
    seen, failing = work.ctx.ledger.task_edits(task.id), is_failing(task)
    if not seen:
        return _was_taken_along(work, task)
    present = work.edits(base)
    # An earlier state of the task that has landed is history. The task goes on elsewhere.
    if seen.get(work.digest) and (present or _judged_last(work, task) or len(seen) == 1):
        return True
    if any(edits.is_same_work(known, present, failing) for known in seen.values()):
        return True
    # Work that has reached the trunk unpassed is history to unrelated branches, unless it failed.
    is_unpublished = trunk and trunk.is_local and trunk.name in (work.branch, task.branch)
    if failing or is_unpublished or work.branch in task.branches:
        unpassed = edits.without(edits.union(seen.values()), passed_edits(task, seen))
        if unpassed and (not task.start.commit or work.git.commit(task.start.commit)):
            pairs = differing(work.tree(task.start), work.content.tree())
            if edits.is_same_work(unpassed, work.edits_in(pairs, unpassed, own=True), failing):
                return True
    return any(known.keys() & present.keys() for known in seen.values()) and _was_taken_along(
        work, task
    )


def _was_taken_along(work: Work, task: Task) -> bool:
    """Whether `git switch -c` took the task's plan or uncommitted work along to this branch."""
    branches = work.branches
    return (
        task.project_id == work.ctx.project_id
        and work.tip is not None
        and task.tip in (None, task.base)
        and branches.local.get(task.branch, task.base) == task.base
        and branches.made_from(work.branch) == task.branch
        and not branches.has_stash(task.branch)
    )
