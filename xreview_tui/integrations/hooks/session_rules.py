"""What the hooks conclude from a session's record: whose gate, whose change, and when to let go."""

import time
from ast import literal_eval

from msgspec import Struct

from xreview_tui.config import sessions
from xreview_tui.config.sessions import ANYONE, PERSON, UNNAMED_AGENT, Sessions, TurnStart
from xreview_tui.core.agents import AGENTS
from xreview_tui.core.reviews import Base
from xreview_tui.integrations.hooks.stop_input import Stop
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.tasks import bases
from xreview_tui.workflow.tasks.work import Work

MAX_UNCHANGED = 3
MAX_IN_A_TURN = 8  # for an agent that changes something each time, and gets nowhere
_GATE_KEPT_SEC = 86_400  # Another session's gate may still be running its checks.


def may_block(root: str, stop: Stop, state: str, times: int = MAX_UNCHANGED) -> bool:
    """Whether the hook may block once more, which it then counts. Codex has no cap of its own."""
    try:
        with sessions.editing(root) as records:
            session = records.of(stop.session)
            unchanged = session.blocks_unchanged if session.blocked_state == state else 0
            in_turn = session.blocks_in_turn if stop.after_block else 0
            if unchanged >= times or in_turn >= MAX_IN_A_TURN:
                return False
            session.blocked_state = state
            session.blocks_unchanged, session.blocks_in_turn = unchanged + 1, in_turn + 1
    except OSError:
        return not stop.after_block  # With nowhere to count, the agent's own flag allows one.
    return True


def _claimable(records: Sessions, agent: str | None) -> list[str]:
    """The callers of those gates without a session that this agent may have run."""
    if agent is None:
        return [who for who in records.gates_without_session if who != PERSON]
    names = {agent, ANYONE}
    if not AGENTS[agent].markers:
        names.add(UNNAMED_AGENT)
    return [who for who in records.gates_without_session if who in names]


def claim_gate(root: str, agent: str | None, session_id: str | None) -> bool:
    """Whether this session has run a gate, once it has taken over those of its agent without one.

    A gate is run within a turn, so it belongs to the next turn of that agent to end.
    """
    records = sessions.load(root)
    if not session_id:
        return bool(_claimable(records, agent))
    if _claimable(records, agent):
        with sessions.editing(root) as records:
            for who in _claimable(records, agent):
                records.of(session_id).gate_at = records.gates_without_session.pop(who)
    return records.of(session_id).gate_at is not None


def forget_gates(root: str, agent: str | None, session_id: str | None) -> None:
    """Forget this session's gate and everyone's old ones, now that none of them blocks the task."""
    if not sessions.load(root).has_gate():
        return
    oldest = time.time() - _GATE_KEPT_SEC
    with sessions.editing(root) as records:
        own = [] if session_id else _claimable(records, agent)
        for who, at in list(records.gates_without_session.items()):
            if who in own or at < oldest:
                del records.gates_without_session[who]
        records.of(session_id).gate_at = None
        for session in records.by_id.values():
            if session.gate_at is not None and session.gate_at < oldest:
                session.gate_at = None


def begin_turn(ctx: Context, session_id: str | None) -> None:
    """Record how the project stands, so that the session answers only for what it changes.

    That stays until `end_turn`. So what an interrupted turn changed is still the next one's.
    """
    if not session_id:
        return
    if start := _turn_start(ctx, session_id):
        *_, has_ended = start
        if not has_ended:
            return
    _store_turn_start(Work(ctx), session_id, has_ended=False)


def end_turn(work: Work, session_id: str | None) -> None:
    """Record that a stop found nothing to block the session for."""
    if _turn_start(work.ctx, session_id):
        _store_turn_start(work, session_id, has_ended=True)


def may_have_changed(work: Work, session_id: str | None) -> bool:
    """Whether the session may have changed the project since its turn began.

    Without a record, anything may be its work. A pull or a switch of branch is none.
    """
    if (start := _turn_start(work.ctx, session_id)) is None:
        return True
    digest, tip, at, _ = start
    if digest == work.digest:
        return False
    if not work.tip or not work.equals(Base(work.tip)):
        return True
    if work.branch not in work.branches.local:
        return True
    # A commit counts even if a rebase has replaced it, or it came here through a merge.
    made = set(work.branches.commits_made_here()) - {tip}
    return bool(made and work.git.run("rev-list", "--no-walk", f"--since=@{int(at)}", *made, "--"))


def _turn_start(ctx: Context, session_id: str | None) -> TurnStart | None:
    if not session_id:
        return None
    _move_older_turn_starts(ctx)
    return sessions.load(str(ctx.root)).of(session_id).turn_start


def _store_turn_start(work: Work, session_id: str | None, has_ended: bool) -> None:
    ctx, now = work.ctx, time.time()
    start = (work.digest, work.tip, now, has_ended)
    ctx.register()
    with ctx.ledger.writing():
        bases.note_first_seen(work)
    with sessions.editing(str(ctx.root)) as records:
        records.of(session_id).turn_start = start


class _OlderTurnStart(Struct):
    digest: str
    tip: str | None
    at: float
    has_ended: bool


def _move_older_turn_starts(ctx: Context) -> None:
    """Move the turn starts that earlier releases kept in the ledger to their sessions' records."""
    if not (older := ctx.ledger.facts(ctx.project_id, "turn_start", _OlderTurnStart)):
        return
    with sessions.editing(str(ctx.root)) as records:
        for key, old in sorted(older.items(), key=lambda item: item[1].at):
            session = records.of(literal_eval(key))
            if session.turn_start is None:
                session.turn_start = (old.digest, old.tip, old.at, old.has_ended)
    project_id = ctx.register()
    with ctx.ledger.writing():
        for key in older:
            ctx.ledger.delete_fact(project_id, "turn_start", key)
