"""Which branch each open task is on, and whose commits a piece of work contains.

A task is a branch. It moves only to a branch that has none, and only by what git has recorded: a
rename, a detached HEAD that gets a name, or a switch that takes uncommitted work along.
"""

from xreview_tui.core import edits
from xreview_tui.core.gate import Task, is_failing
from xreview_tui.core.reviews import Base
from xreview_tui.snapshot.head import DETACHED
from xreview_tui.snapshot.history import Trunk
from xreview_tui.workflow.tasks.work import Work


def on_branch(work: Work, tasks: list[Task]) -> Task | None:
    """Return the task of the work's branch, under a former name too.

    Branches are the repository's, but each worktree has its own detached HEAD.
    """
    if work.branch == DETACHED:
        tasks = [task for task in tasks if task.project_id == work.ctx.project_id]
    own = [task for task in tasks if task.branch == work.branch]
    if tasks and not own and work.ctx.is_git:
        names = work.branches.former_names(work.branch)
        own = [task for task in tasks if task.branch in names]
    return max(own, key=is_failing, default=None)  # Schema 1 had one for each worktree.


def moves(work: Work, tasks: list[Task], trunk: Trunk | None) -> dict[int, str]:
    """Return the new branch of each task of this worktree that has moved since it was saved."""
    ctx, moved = work.ctx, {}
    here = [task for task in tasks if task.project_id == ctx.project_id]
    taken = {task.branch for task in tasks if task.branch != DETACHED or task in here}
    for task in here if ctx.is_git else ():
        if (branch := _branch_now(work, task, trunk)) not in taken:
            moved[task.id] = branch
            taken.add(branch)
    return moved


def _branch_now(work: Work, task: Task, trunk: Trunk | None) -> str:
    """Return where the task's work is, by replaying what HEAD has done since the task was saved."""
    branches = work.branches
    if task.tip is None and task.branch not in branches.local:
        return work.ctx.branch()  # Git records nothing before the first commit.
    if not (steps := branches.head_steps(task.head_log_mark, task.branch)):
        return task.branch
    names = {*branches.local, *(step.source for step in steps if step.kind == "rename")}
    branch, tip, taken_to = task.branch, task.tip, None
    is_loose, is_checked_out = True, True  # Loose work goes along with a switch.
    for step in steps:
        if step.kind == "rename":
            branch = step.target if step.source == branch else branch
        elif step.kind == "switch":
            target = step.target if step.target in names else DETACHED
            is_loose = is_loose and bool(taken_to or not _has_commits(work, task, branch, trunk))
            if is_loose and is_checked_out and branch in (step.source, DETACHED):
                branch, taken_to = target, step.commit
            elif branch == DETACHED and step.commit == tip != task.base:
                branch = target
            else:
                is_checked_out = False
        elif is_checked_out:
            tip, is_loose = step.commit, is_loose and step.kind == "other"
    if branch != task.branch and taken_to and not _was_taken(work, task, branch, taken_to):
        return task.branch
    return branch


def _has_commits(work: Work, task: Task, branch: str, trunk: Trunk | None) -> bool:
    """Whether the task has commits that a switch leaves behind. The trunk's are nobody's."""
    if task.tip == task.base or (trunk and trunk.name == branch):
        return False
    return branch not in work.branches.local or bool(work.branches.commits_made_on(branch))


def _was_taken(work: Work, task: Task, branch: str, commit: str) -> bool:
    """Whether the branch, switched to at `commit`, has changed the task's uncommitted files.

    Git does not record that work was thrown away before a switch.
    """
    ctx = work.ctx
    if not (seen := ctx.ledger.task_edits(task.id)):  # It has only a plan, or some paths.
        return commit == task.tip == task.base
    tip = work.branches.local.get(branch)
    if not (tip or branch == ctx.branch()):
        return False
    loose = [*seen.values()][-1]
    if task.tip and task.tip != task.base and work.git.commit(task.tip):
        loose = edits.without(loose, Work(ctx, commit=task.tip).edits(task.start))
    there = Work(ctx, commit=None if branch == ctx.branch() else tip).edits(Base(commit))
    return any(path in there or lines in there.values() for path, lines in loose.items())


def built_on(work: Work, start: Base, tasks: list[Task], trunk: Trunk | None) -> list[Task]:
    """Return the tasks of which the work has a commit, or a copy of the whole change.

    The trunk's commits, pushed or not, tie no branches together.
    """
    if not (tasks and work.tip):
        return []
    own_start, commits = start, set(work.commits_since(start.earliest))
    head = trunk and trunk.name != work.branch and work.branches.local.get(trunk.name)
    if head and commits and (fork := work.fork_from(head)) in commits:
        own_start, commits = Base(fork), commits & set(work.commits_since(fork))

    def has_copy(task: Task) -> bool:
        known = [{}, *work.ctx.ledger.task_edits(task.id).values()][-1]
        if not known or edits.without(known, work.edits(start)):
            return False
        return bool(edits.shared(known, work.edits(own_start)))

    return [task for task in tasks if _was_made_for(work, task, commits) or has_copy(task)]


def _was_made_for(work: Work, task: Task, commits: set[str]) -> bool:
    """Whether one of these commits was made for the task, and not on a branch below it."""
    branches = work.branches
    if task.branch in branches.local:
        made = branches.commits_made_on(task.branch) if commits else []
        return bool(made) and not commits.isdisjoint((*made, branches.local[task.branch]))
    # Its reflog has gone with its branch.
    elsewhere = (commit for name in branches.local for commit in branches.commits_made_on(name))
    return task.tip in commits and task.tip not in elsewhere
