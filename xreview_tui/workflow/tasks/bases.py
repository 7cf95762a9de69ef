"""Where a task's work begins in the history.

The base is where the branch left the default branch, moved forward past each completed task that is
in HEAD's history, since that work has had its gate. In doubt the earlier commit wins: reviewing too
much costs tokens, and reviewing too little lets unseen work pass.
"""

import re

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.text import counted
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content

_TASKS_SEARCHED = 10
_COMMITS_SEARCHED = 20


def fork_point(git: Git, ref: str) -> str:
    commit, head = git.require_commit(ref), git.commit("HEAD")
    if shared := head and git.merge_base(commit, head):
        return shared
    raise XreviewError(
        "no_merge_base",
        f"{ref} and HEAD share no history here.",
        "In a shallow clone, fetch more of it (git fetch --unshallow).",
    )


def task_base(ctx: Context, ref: str | None) -> str | None:
    """Never earlier than the last completed task. None before the first commit."""
    git = Git(ctx.root)
    head = git.commit("HEAD")
    if ref is None and head is None:
        return None
    base = fork_point(git, ref) if ref else _default_base(git, ctx.branch(), head or "")
    done = ctx.ledger.tasks(ctx.project_id, "completed", _TASKS_SEARCHED)
    for task in sorted(done, key=lambda task: task.ended_at or "", reverse=True):
        end = head and _end_of(ctx, git, task, head)
        if end and git.is_ancestor(base, end):
            base = end
        if base == head or (end and task.branch == ctx.branch()):
            break  # Nothing older can move it further.
    return base


def left_out(ctx: Context, usual: str | None, base: str | None) -> str | None:
    """The commits that a late --base skips, or that were made since this branch's last task."""
    if base is None or usual is None:
        return None
    git, last = Git(ctx.root), ctx.ledger.latest_task(ctx.project_id, ctx.branch())
    start = usual
    if last and last.status == "completed" and (end := _end_of(ctx, git, last, usual)):
        start = end
    if start == base or not (number := int(git.run("rev-list", "--count", f"{start}..{base}"))):
        return None
    return f"{counted(number, 'commit')} before the base, {start[:10]}..{base[:10]}"


def former_names(ctx: Context, branch: str) -> list[str]:
    """What a branch was called before, as far as no other branch has the name now."""
    git = Git(ctx.root)
    names = (git.line("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split()
    if branch not in names:
        return []
    log = git.line("log", "-g", "--format=%gs", f"refs/heads/{branch}", "--")
    renames = re.findall(r"(?m)^Branch: renamed refs/heads/(\S+) to ", log or "")
    return [name for name in renames if name not in names]


def _default_base(git: Git, branch: str, head: str) -> str:
    """The merge base with the default branch, else with the upstream, else HEAD."""
    columns = "--format=%(refname) %(symref) %(upstream) ."
    listing = git.line("for-each-ref", columns, "refs/heads", "refs/remotes") or ""
    refs = {row[0]: row[1:3] for row in (line.split(" ") for line in listing.split("\n"))}
    remote = "refs/remotes/origin/"
    named = refs.get(f"{remote}HEAD", [""])[0].removeprefix(remote)
    defaults = [named] if named else ["main", "master", "trunk"]
    upstream = refs.get(f"refs/heads/{branch}", ["", ""])[1]
    if branch in defaults:
        choices = [[upstream], [remote + branch]]
    else:
        choices = [*([f"refs/heads/{name}", remote + name] for name in defaults), [upstream]]
    for names in choices:
        bases = [
            base for name in names if name and name in refs and (base := git.merge_base(name, head))
        ]
        if bases:
            # A local default branch may lag behind the remote one, or run ahead of it.
            return bases[-1] if len(set(bases)) > 1 and git.is_ancestor(*bases) else bases[0]
    return head


def _end_of(ctx: Context, git: Git, task: Task, head: str) -> str | None:
    """The commit that holds a completed task's work, if it is in HEAD's history."""
    if task.head and not (git.commit(task.head) and git.is_ancestor(task.head, head)):
        return None
    span = f"{task.head}..{head}" if task.head else head
    later = (git.line("rev-list", "--first-parent", "--reverse", span) or "").split()
    # Work is often committed only after its task has completed.
    for commit in later[:_COMMITS_SEARCHED]:
        if content.committed(ctx, commit).digest() == task.content_digest:
            return commit
    return task.head if task.head_reviewed else task.base
