"""What a gate covers, and what `--base` and `--committed` do to that."""

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Base, Request, Scope
from xreview_tui.core.wording import counted
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.history import NAME_THE_TRUNK
from xreview_tui.snapshot.last_digest import Look
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import outside_blocks
from xreview_tui.workflow.tasks.base_settings import project_table_at, task_settings
from xreview_tui.workflow.tasks.bases import fork_point
from xreview_tui.workflow.tasks.lifecycle import FoundTask, current_task, open_tasks
from xreview_tui.workflow.tasks.work import Work


def work_for(ctx: Context, request: Request, look: Look | None = None) -> Work:
    """Return the work that a request is about: the working tree, or HEAD with --committed."""
    if not request.committed:
        return Work(ctx, look=look)
    if not request.covers_task:
        raise XreviewError(
            "bad_arguments",
            "--committed goes with a gate of the whole task.",
            "Run `xreview gate --committed`, without paths, --staged, --commit or --plan.",
        )
    if not (head := ctx.is_git and Git(ctx.root).commit("HEAD")):
        raise XreviewError("nothing_to_review", "Nothing is committed.", "Leave out --committed.")
    return Work(ctx, commit=head)


def branch_named(git: Git, ref: str) -> str | None:
    """Return a ref's full name if it moves as a branch does. None for one such as `HEAD~2`."""
    name = git.line("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", ref)
    is_branch = name and name.startswith("refs/") and ref not in ("HEAD", "@")
    return name if is_branch else None


def task_and_scope(
    work: Work, request: Request, earlier: Scope | None = None
) -> tuple[FoundTask, Scope | None]:
    """Return the work's task, and what a gate of it covers, with --base applied to both.

    The scope is None for a review of less than the task. `earlier` is a recheck's last one.
    """
    ctx, git = work.ctx, work.git
    task, ref = current_task(ctx, work), request.base if ctx.is_git else None
    if ref and earlier and not branch_named(git, ref):
        ref = earlier.base if earlier.partial or task.problem else None
    asked = fork_point(git, ref) if ref else None
    if not request.covers_task:
        # Advice never narrows the gate. With no remote, it may be all that tells where work began.
        tells = asked and not task.id and task.trunk and task.trunk.is_local
        return _widened(work, task, asked) if asked and tells else task, None
    if ref and asked:
        skipped = f"the commits up to {asked[:10]}, which --base left out"
        if not task.problem:
            number = len(set(work.commits_since(task.base)) - set(work.commits_since(asked)))
            skipped = (
                f"{counted(number, 'commit')} before the base, up to {asked[:10]}" if number else ""
            )
        if not skipped:
            task = _widened(work, task, asked)
        elif task.problem or ctx.actor.kind == "person":
            task = _named(ctx, task, branch_named(git, ref) or asked, asked, skipped)
        elif task.id and not earlier:
            raise XreviewError(
                "base_pinned",
                f"A gate covers the whole task, and --base leaves out {skipped}.",
                f"Leave out --base. If this work is for another trunk: {NAME_THE_TRUNK}",
            )
        else:  # CI compares such a verdict with a base of its own.
            return task, Scope("task", asked, work.commit, left_out=skipped, partial=True)
    if task.problem:
        raise task.problem
    if ref:  # From another base, the work adds other code.
        task = outside_blocks.find(work, task, open_tasks(ctx))
    start = task.start
    return task, Scope(
        "task",
        start.commit,
        work.commit,
        pinned=start.pinned,
        pinned_at=start.pinned_at,
        left_out=task.left_out,
    )


def is_about(work: Work, task: FoundTask, scope: Scope) -> bool:
    """Whether a review is of the task's work, and not of a commit or files outside it."""
    if scope.kind == "commit":
        return scope.commit in work.commits_since(task.start.earliest)
    return not (scope.kind == "paths" and scope.external and not scope.paths)


def _widened(work: Work, task: FoundTask, asked: str) -> FoundTask:
    """Move the task's base back to `asked`, if that is an ancestor of it."""
    if not task.base or not work.git.is_ancestor(asked, task.base):
        return task
    if task.pinned and not (task.pinned_at and work.git.is_ancestor(asked, task.pinned_at)):
        return replace(task, base=asked)
    return replace(task, base=asked, pinned=(), pinned_at=None)


def _named(ctx: Context, task: FoundTask, name: str, commit: str, skipped: str) -> FoundTask:
    """Return the task with the base that --base named, and a note of the commits that this skips.

    Of that base's settings only the checks count, since they can only add.
    """
    if task.problem:
        checks = task_settings(ctx, project_table_at(ctx, Base(commit))).check
        task = replace(task, checks=checks, has_new_settings=True)
    task = replace(task, base=commit, pinned=(), pinned_at=None, base_unknown=False, problem=None)
    return replace(task, named_base=name, left_out=skipped)
