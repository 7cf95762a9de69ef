"""The user's own requests to their agent, kept so that a gate knows what was asked.

They are kept and sent only under `hook.send_requests`, which a person has to trust. A request
belongs to the branch on which the agent ended its turn, since agents often branch off to begin.
"""

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config import sessions
from xreview_tui.core.gate import Task
from xreview_tui.core.text import clip, well_formed
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.head import DETACHED
from xreview_tui.snapshot.history import Branches
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.secrets import redacted

_FACT = "user_request"
_EACH_CHARS = 4_000
_ALL_CHARS = 16_000
_MOST_KEPT = 200


class _Kept(Struct, frozen=True, kw_only=True):
    at: str
    text: str
    session: str | None
    stored_in: str  # the id of the worktree in which it was made
    worktree: str  # this and `branch` say where its work was done
    branch: str
    is_open: bool = True  # the agent is still working on it


def _stored(ctx: Context) -> list[_Kept]:
    """Return the requests of every worktree, the oldest first."""
    found = (ctx.ledger.facts(one, _FACT, _Kept).values() for one in ctx.worktree_ids())
    return sorted((kept for each in found for kept in each), key=lambda kept: kept.at)


def _save(ctx: Context, kept: _Kept) -> None:
    ctx.ledger.save_fact(kept.stored_in, _FACT, kept.at, kept)


def _last_end(ctx: Context, branch: str) -> str:
    """Return when the branch's last task ended. Earlier requests were that task's."""
    tasks = ctx.ledger.tasks_among(ctx.worktree_ids(), None, 2, branch)
    return max((task.ended_at or "" for task in tasks), default="")


def keep(ctx: Context, text: str, session: str | None, branch: str, at: float) -> None:
    """Store a request, masked and cut to length. Delete those whose task has ended."""
    project_id = ctx.register()
    text = clip(redacted(ctx, well_formed(text.strip())), _EACH_CHARS)
    with ctx.ledger.writing():
        stored = _stored(ctx)
        ends = {name: _last_end(ctx, name) for name in {kept.branch for kept in stored}}
        for kept in stored:
            if kept.at < ends[kept.branch] or kept.at < stored[-_MOST_KEPT:][0].at:
                ctx.ledger.delete_fact(kept.stored_in, _FACT, kept.at)
        # A hook that is installed for both the user and the project runs twice.
        if not any(k.is_open and (k.session, k.text) == (session, text) for k in stored):
            place = {"stored_in": project_id, "worktree": project_id, "branch": branch}
            _save(ctx, _Kept(at=clock.stamp(at), text=text, session=session, is_open=True, **place))


def end_turn(ctx: Context, session: str | None, branch: str) -> None:
    """Give the requests of a session's turn to the branch on which that turn ended."""
    own = [kept for kept in _stored(ctx) if kept.session == session]
    if moved := _of_this_turn(ctx, own, branch):
        project_id = ctx.register()
        with ctx.ledger.writing():
            for kept in moved:
                _save(ctx, replace(kept, worktree=project_id, branch=branch, is_open=False))


def _of_this_turn(ctx: Context, own: list[_Kept], branch: str) -> list[_Kept]:
    """Return a session's open requests, with the earlier ones that follow it to this branch.

    Those that no task has follow it to a branch that it has just created, since they are the talk
    that led there, and from a branch that is gone. A visit to another branch takes none along.
    """
    current = [kept for kept in own if kept.is_open]
    left = {kept.branch for kept in current} - {branch}
    if left and ctx.is_git:
        left -= {task.branch for task in ctx.ledger.tasks_among(ctx.worktree_ids(), "open")}
        branches = Branches(Git(ctx.root))
        if not branches.was_created_since(branch, clock.epoch(current[0].at)):
            left -= branches.local.keys()
    earlier = (kept for kept in own if kept.branch in left and not kept.is_open)
    return [*(kept for kept in earlier if kept.at > _last_end(ctx, kept.branch)), *current]


def requests_for(ctx: Context, task: Task, since: str | None = None) -> list[str]:
    """Return what the user asked for in this task, the oldest first, or since a time.

    Where they are too long together, the first and the latest ones stay.
    """
    if not ctx.settings.hook.send_requests:
        return []
    with sessions.request_lock():
        stored, branches = _stored(ctx), {task.branch, *task.branches}
    session = ctx.caller.session
    at_work = [
        kept
        for kept in stored
        if (kept.session == session if session else kept.worktree == ctx.project_id)
    ]
    current = _of_this_turn(ctx, at_work, task.branch)
    start = max(since or "", _last_end(ctx, task.branch))
    texts = [
        kept.text
        for kept in stored
        if kept.at > start
        if kept in current or _is_on(kept, branches, ctx.project_id)
    ]
    left_out = 0
    while sum(map(len, texts)) > _ALL_CHARS:
        del texts[1]
        left_out += 1
    if left_out:
        texts.insert(1, f"({left_out} more are left out here.)")
    return redacted(ctx, texts)  # A snapshot may have found more secrets since.


def _is_on(kept: _Kept, branches: set[str], project_id: str) -> bool:
    """Whether it was made on one of these branches. Each worktree has its own detached HEAD."""
    return kept.branch in branches and (kept.branch != DETACHED or kept.worktree == project_id)
