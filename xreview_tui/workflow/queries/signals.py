"""The live signals of a review's members, from runtime.json or else from their receipts."""

import time

from xreview_tui.core.receipts import Attempt, Progress, is_eligible
from xreview_tui.core.reviews import Member, Turn
from xreview_tui.core.states import State, running_state
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import MemberView, RuntimeView
from xreview_tui.runtime.live import LiveState, read_live
from xreview_tui.runtime.sandbox import RUNTIME, Sandbox


def live_of(sandbox: Sandbox, member: str, turn: int) -> tuple[LiveState | None, str | None]:
    """Return a member's live state in this turn, and what is wrong if its file cannot be read."""
    try:
        live = read_live(sandbox.member_folder(member) / RUNTIME)
    except (OSError, ValueError):
        return None, f"its {RUNTIME} cannot be read"
    return (live if live and live.turn == turn else None), None


def runtime_of(live: LiveState | None, attempt: Attempt | None, running: bool) -> RuntimeView:
    """Return a member's signals: from its receipt once it has ended, else from its live state."""
    ended = attempt.ended if attempt else None
    is_over = not live or not running or live.phase == "ended"
    if attempt and ended and ended.termination != "lost" and is_over:
        return RuntimeView(
            pid=live.pid if live else None,
            elapsed_sec=ended.elapsed_sec,
            timeout_sec=attempt.started.timeout_sec,
            stdout_bytes=ended.stdout_bytes,
            stderr_bytes=ended.stderr_bytes,
            progress=ended.progress,
            files_read=tuple(live.files_read) if live else (),
        )
    if live is None:
        # Before the first attempt nothing has been printed; after it, the count is unknown.
        nothing_yet = RuntimeView(stdout_bytes=0, stderr_bytes=0, progress=Progress())
        return nothing_yet if running and attempt is None else RuntimeView()
    now = time.monotonic()
    return RuntimeView(
        pid=live.pid,
        elapsed_sec=round(now - live.began, 1) if running else None,
        timeout_sec=live.timeout_sec,
        silent_sec=round(now - (live.last_output or live.began), 1) if running else None,
        stdout_bytes=live.stdout_bytes,
        stderr_bytes=live.stderr_bytes,
        growth=tuple(live.growth),
        progress=live.progress,
        files_read=tuple(live.files_read),
        waiting=live.waiting if running else None,
    )


def member_view(
    member: Member,
    turn: Turn,
    attempt: Attempt | None,
    live: LiveState | None,
    running: bool,
    beat_age: float | None,
    quiet_after: float,
) -> MemberView:
    """Return a member's state, verdict and signals. `attempt` is its latest in this turn."""
    runtime = runtime_of(live, attempt, running)
    ended = attempt.ended if attempt else None
    state: State
    if attempt and ended and (not running or runtime.silent_sec is None):
        state = "answered" if is_eligible(attempt) else "failed"
    elif running:
        silence = runtime.silent_sec if live and live.pid else None
        state = running_state(beat_age, silence, quiet_after)
    else:
        state = "failed" if turn.ended_at else "dead"
    answer = ended.answer if ended and state == "answered" else None
    return MemberView(
        name=member.name,
        reviewer=attempt.started.reviewer if attempt else member.reviewer,
        part=member.part,
        state=state,
        verdict=answer.verdict if answer and kind_of(turn.kind).gives_verdict else None,
        outcome=ended.outcome if ended else None,
        runtime=runtime,
    )


def sum_progress(parts: list[Progress]) -> Progress:
    total = Progress()
    for part in parts:
        for name in Progress.__struct_fields__:
            value, so_far = getattr(part, name), getattr(total, name)
            if isinstance(value, dict):
                so_far.update({key: so_far.get(key, 0) + count for key, count in value.items()})
            else:
                setattr(total, name, so_far or value if isinstance(value, bool) else so_far + value)
    return total


def combined(runtimes: list[RuntimeView]) -> RuntimeView:
    """Add up the signals of a panel's members."""
    known = [runtime for runtime in runtimes if runtime.progress]
    if len(runtimes) == 1 or not known:
        return runtimes[0] if runtimes else RuntimeView()
    steps = max(len(runtime.growth) for runtime in known)
    padded = [(0,) * (steps - len(runtime.growth)) + runtime.growth for runtime in known]
    return RuntimeView(
        pid=next((runtime.pid for runtime in known if runtime.pid), None),
        elapsed_sec=max((r.elapsed_sec for r in known if r.elapsed_sec is not None), default=None),
        timeout_sec=known[0].timeout_sec,
        silent_sec=min((r.silent_sec for r in known if r.silent_sec is not None), default=None),
        stdout_bytes=sum(runtime.stdout_bytes or 0 for runtime in known),
        stderr_bytes=sum(runtime.stderr_bytes or 0 for runtime in known),
        growth=tuple(map(sum, zip(*padded, strict=True))),
        progress=sum_progress([runtime.progress for runtime in known if runtime.progress]),
        files_read=tuple(dict.fromkeys(file for runtime in known for file in runtime.files_read)),
        waiting=next((runtime.waiting for runtime in known if runtime.waiting), None),
    )
