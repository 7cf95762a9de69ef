"""What the hooks conclude from a session's record: whose gate, whose change, and when to let go."""

import os
import time
from ast import literal_eval

from msgspec import Struct

from xreview_tui.config import sessions
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.config.sessions import ANY_BRANCH, UNNAMED_AGENT, Sessions, TurnStart
from xreview_tui.core.agents import AGENTS
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Base
from xreview_tui.integrations.hooks import transcript
from xreview_tui.integrations.hooks.hook_input import HookInput, is_within
from xreview_tui.workflow.context import Context, open_context
from xreview_tui.workflow.tasks import bases
from xreview_tui.workflow.tasks.work import Work

MAX_UNCHANGED = 3
MAX_IN_A_TURN = 8  # for an agent that changes something each time, and gets nowhere


def is_project(ctx: Context) -> bool:
    """Whether the folder is a project at all. An agent may be started in the home folder."""
    return ctx.is_git or (ctx.root / PROJECT_CONFIG).exists() or bool(ctx.project_id)


def may_hold(stop: HookInput, state: str, times: int = MAX_UNCHANGED) -> bool:
    """Whether the hook may hold once more, which it then counts. Codex has no cap of its own."""
    try:
        with sessions.editing() as records:
            session = records.of(stop.session)
            unchanged = session.holds_unchanged if session.held_for == state else 0
            in_turn = session.holds_in_turn if stop.after_block else 0
            if unchanged >= times or in_turn >= MAX_IN_A_TURN:
                return False
            session.held_for = state
            session.holds_unchanged, session.holds_in_turn = unchanged + 1, in_turn + 1
    except OSError:
        return not stop.after_block  # With nowhere to count, the agent's own flag allows one.
    return True


def _unclaimed(records: Sessions, agent: str | None, folders: list[str]) -> list[tuple[str, str]]:
    """Return each caller and project with a duty that names no session, and may be this agent's."""
    names = {agent}
    if agent and not AGENTS[agent].markers:
        names.add(UNNAMED_AGENT)
    return [
        (who, root)
        for who, shared in records.without_session().items()
        if who and (agent is None or who in names)
        for root, visit in shared.visits.items()
        if visit.has_duty and is_within(root, folders)
    ]


def claim(stop: HookInput, agent: str | None, folders: list[str]) -> None:
    """Give this session what its agent did, in or below its folders, without naming a session.

    A command is run within an agent turn, so it belongs to the next turn of that agent to end.
    """
    for folder in folders:
        _ = open_context(folder).project_id  # Finding it moves the records of a moved project.
    if _unclaimed(sessions.load(folders), agent, folders):
        with sessions.editing(folders) as records:
            for who, root in _unclaimed(records, agent, folders):
                visit = records.of(None, who).visits.pop(root)
                records.of(stop.session).at(root).take_over(visit)


def ran_gate(root: str, session_id: str | None, task: Task) -> bool:
    """Whether this session has run a gate of the task, or may have."""
    records = sessions.load([root])
    gates = records.of(session_id).at(root).gates
    return records.were_lost or not gates.keys().isdisjoint(
        (ANY_BRANCH, task.branch, *task.branches)
    )


def release(root: str, session_id: str | None, has_sandbox: bool, has_failed_gate: bool) -> None:
    """Forget the duties in a project that are over, so that later stops need not look there.

    Another session's are forgotten after a day: its gate may still be running its checks.
    """

    def forget(records: Sessions) -> bool:
        own, oldest, did = records.of(session_id).at(root), time.time() - sessions.DAY_SEC, False
        for visit in records.visits_to(root):
            before = visit.review_at, len(visit.gates)
            if not has_failed_gate:
                kept = {name: at for name, at in visit.gates.items() if at > oldest}
                visit.gates = {} if visit is own else kept
            if visit is own and not has_sandbox:
                visit.review_at = None
            did |= before != (visit.review_at, len(visit.gates))
        return did

    if forget(sessions.load([root])):
        with sessions.editing([root]) as records:
            forget(records)


def forget_missing(session_id: str | None) -> None:
    """Forget a session's duties in projects that have been gone for a day."""
    oldest = time.time() - sessions.DAY_SEC
    gone = [
        root
        for root, visit in sessions.load().of(session_id).visits.items()
        if visit.has_duty and not os.path.isdir(root)
        if max([visit.review_at or 0, *visit.gates.values()]) < oldest
    ]
    if gone:
        with sessions.editing() as records:
            for root in gone:
                records.of(session_id).visits.pop(root, None)


def begin_turn(ctx: Context, session_id: str | None) -> None:
    """Record how the project stands, so that the session answers only for what it changes.

    That stays until `end_turn`. So what an interrupted turn changed is still the next one's.
    """
    if not session_id:
        return
    if start := turn_start(ctx, session_id):
        *_, has_ended = start
        if not has_ended:
            return
    _store_turn_start(Work(ctx), session_id, has_ended=False)


def end_turn(work: Work, session_id: str | None) -> None:
    """Record that a stop found nothing to hold the session for."""
    if turn_start(work.ctx, session_id):
        _store_turn_start(work, session_id, has_ended=True)


def may_have_changed(work: Work, stop: HookInput) -> bool:
    """Whether the session may have changed the project since its turn began.

    Without a record, anything may be its work. With one, any change is, unless its transcript shows
    that it only read. A pull or a switch of branch is no change.
    """
    if (start := turn_start(work.ctx, stop.session)) is None:
        return True
    digest, tip, at, _ = start
    if digest == work.digest:
        return False
    if stop.transcript and stop.answer and transcript.only_read(stop.transcript, at, stop.answer):
        return False
    if not work.tip or not work.equals(Base(work.tip)):
        return True
    if work.branch not in work.branches.local:
        return True
    # A commit counts even if a rebase has replaced it, or it came here through a merge.
    made = set(work.branches.commits_made_here()) - {tip}
    return bool(made and work.git.run("rev-list", "--no-walk", f"--since=@{int(at)}", *made, "--"))


def turn_start(ctx: Context, session_id: str | None) -> TurnStart | None:
    """Return how the project stood when the session's agent turn began, if that was recorded."""
    if not session_id:
        return None
    _move_older_turn_starts(ctx)
    return sessions.load().of(session_id).at(str(ctx.root)).turn_start


def _store_turn_start(work: Work, session_id: str | None, has_ended: bool) -> None:
    ctx, now = work.ctx, time.time()
    start = (work.digest, work.tip, now, has_ended)
    ctx.register()
    with ctx.ledger.writing():
        bases.note_first_seen(work)
    with sessions.editing() as records:
        records.of(session_id).at(str(ctx.root)).turn_start = start


class _OlderTurnStart(Struct):
    digest: str
    tip: str | None
    at: float
    has_ended: bool


def _move_older_turn_starts(ctx: Context) -> None:
    """Move the turn starts that earlier releases kept in the ledger to their sessions' records."""
    if not (older := ctx.ledger.facts(ctx.project_id, "turn_start", _OlderTurnStart)):
        return
    with sessions.editing() as records:
        for key, old in sorted(older.items(), key=lambda item: item[1].at):
            visit = records.of(literal_eval(key)).at(str(ctx.root))
            if visit.turn_start is None:
                visit.turn_start = (old.digest, old.tip, old.at, old.has_ended)
    project_id = ctx.register()
    with ctx.ledger.writing():
        for key in older:
            ctx.ledger.delete_fact(project_id, "turn_start", key)
