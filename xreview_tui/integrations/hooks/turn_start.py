"""How the project stood when an agent's turn began, so that it answers only for what it changed.

The record stays until a stop finds nothing to hold the agent for. So what an interrupted turn
changed, or one that was let go, is still the next one's.
"""

import time

import msgspec

from xreview_tui.core.reviews import Base
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import bases
from xreview_tui.workflow.tasks.work import Work

_KIND = "turn_start"
_KEPT_SEC = 30 * 86_400


class TurnStart(msgspec.Struct, frozen=True):
    digest: str
    tip: str | None
    at: float
    has_ended: bool


def _stored(ctx: Context, session: str | None) -> TurnStart | None:
    return ctx.ledger.fact(ctx.project_id, _KIND, ascii(session), TurnStart) if session else None


def _store(work: Work, session: str | None, has_ended: bool) -> None:
    ctx, now = work.ctx, time.time()
    project_id, start = ctx.register(), TurnStart(work.digest, work.tip, now, has_ended)
    with ctx.ledger.writing():
        bases.note_first_sight(work)
        for key, old in ctx.ledger.facts(project_id, _KIND, TurnStart).items():
            if now - old.at > _KEPT_SEC:
                ctx.ledger.delete_fact(project_id, _KIND, key)
        ctx.ledger.save_fact(project_id, _KIND, ascii(session), start)


def begin(ctx: Context, session: str | None) -> None:
    if session and ((start := _stored(ctx, session)) is None or start.has_ended):
        _store(Work(ctx), session, has_ended=False)


def end(work: Work, session: str | None) -> None:
    if _stored(work.ctx, session):
        _store(work, session, has_ended=True)


def may_have_changed(work: Work, session: str | None) -> bool:
    """Without a record, anything may be its work. A pull or a switch of branch is none."""
    if (start := _stored(work.ctx, session)) is None:
        return True
    if start.digest == work.digest:
        return False
    if not work.tip or not work.equals(Base(work.tip)):
        return True
    if work.branch not in work.branches.local:
        return True
    # A commit counts even if a rebase has replaced it, or it came here through a merge.
    made = set(work.branches.commits_made_here()) - {start.tip}
    since = f"--since=@{int(start.at)}"
    return bool(made and work.git.run("rev-list", "--no-walk", since, *made, "--"))
