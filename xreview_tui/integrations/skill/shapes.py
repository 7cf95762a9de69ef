"""A review in the JSON shapes of the skill's scripts. A figure that is unknown is null."""

import time
from pathlib import Path

from msgspec import Struct

from xreview_tui import clock
from xreview_tui.core.receipts import Progress, Usage
from xreview_tui.core.reviews import Turn
from xreview_tui.core.text import decode
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView
from xreview_tui.integrations.skill.providers import Provider
from xreview_tui.integrations.skill.replies import brief_text, reply
from xreview_tui.integrations.skill.sessions import disputed
from xreview_tui.reviewers.json_values import decoded
from xreview_tui.runtime.live import read_activity, read_small
from xreview_tui.runtime.sandbox import ACTIVITY, STDERR, STDOUT, Sandbox
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import history
from xreview_tui.workflow.queries.records import Record, record_named
from xreview_tui.workflow.queries.skill_files import Json, read_skill_files

_COUNTERS = (
    "raw_events",
    "event_types",
    "tool_calls_total",
    "tool_calls_by_name",
    "tool_result_events",
    "permission_denials",
    "server_tool_use",
)
_PREVIEW_CHARS = 400
_TAIL_BYTES = 1_000_000


class Standing(Struct, frozen=True):
    status: str
    meta: Json
    runtime: Json
    stats: Json


def error_text(provider: Provider, view: ReviewView) -> str | None:
    if view.failure is None:
        return None
    if view.failure.code == "timeout" and view.runtime.timeout_sec:
        seconds = _whole(view.runtime.timeout_sec)
        return f"{provider.name.capitalize()} review exceeded timeout {seconds}s"
    return f"{view.failure.message} {view.failure.hint}"


def standing(ctx: Context, provider: Provider, view: ReviewView) -> Standing:
    """Return a review's status, metadata, runtime and counts in the skill's format."""
    if view.foreign:
        return _foreign_standing(ctx, provider, view)
    record, totals = record_named(ctx, view.review_id), history.totals(ctx, view.review_id)
    replies = (reply(record, turn) for turn in reversed(record.turns))
    last_reply = next(filter(None, replies), None)
    status = "closed" if view.status == "closed" else "open" if last_reply else "starting"
    turns = sum(kind_of(turn.kind).asks_model for turn in record.turns)
    return Standing(
        status,
        _meta(ctx, provider, view, record) | {"status": status, "last_response": last_reply},
        _runtime(ctx.sandbox(view.review_id), provider, view, record),
        _stats(provider, len(record.turns), turns, totals.usage, totals.progress),
    )


def _foreign_standing(ctx: Context, provider: Provider, view: ReviewView) -> Standing:
    """Reads the state of another tool's sandbox. A run whose process is gone has failed."""
    files = read_skill_files(ctx.sandbox(view.review_id))
    lost = {"state": "failed", "phase": "failed", "error": error_text(provider, view)}
    turns = sum(message.get("type") != "sync" for message in files.messages)
    # Its counters are those of the latest invocation, so only a sole one gives the totals.
    progress = view.runtime.progress if files.runtime.get("action") == "start" else None
    return Standing(
        str(files.meta.get("status", "starting")),
        files.meta,
        files.runtime | (lost if view.state == "dead" else {}),
        _stats(provider, len(files.messages), turns, view.stats, progress),
    )


def _counters(progress: Progress | None) -> Json:
    return {name: getattr(progress, name) if progress else None for name in _COUNTERS}


def _stats(
    provider: Provider, events: int, turns: int, usage: Usage, progress: Progress | None
) -> Json:
    read, written = usage.input_tokens, usage.output_tokens
    stats = {"events": events, "input_tokens": read, "output_tokens": written}
    stats |= _counters(progress)
    stats["unique_tool_call_ids"] = progress.unique_tool_call_ids if progress else None
    if provider.name == "codex":
        return stats | {
            "total_tokens": None if read is None or written is None else read + written,
            "cached_input_tokens": usage.cached_input_tokens,
            "reasoning_tokens": usage.reasoning_tokens,
        }
    cached = (usage.cached_input_tokens or 0) + (usage.cache_write_tokens or 0)
    return stats | {
        "input_tokens": None if read is None else read - cached,  # as Anthropic counts them
        "turns": turns,
        "total_cost_usd": usage.cost_usd,
        "cache_read_input_tokens": usage.cached_input_tokens,
        "cache_creation_input_tokens": usage.cache_write_tokens,
    }


def session_id(view: ReviewView) -> str | None:
    return next(filter(None, (attempt.session_id for attempt in reversed(view.attempts))), None)


def _meta(ctx: Context, provider: Provider, view: ReviewView, record: Record) -> Json:
    request, advisory = record.review.request, view.mode == "advisory"
    paths = [Path(path) for path in request.paths] or [ctx.root]
    places = (
        path.relative_to(ctx.root) if path.is_relative_to(ctx.root) else f"external/{path.name}"
        for path in paths
    )
    meta: Json = {
        "review_id": view.review_id,
        "created_at": view.created_at,
        "updated_at": view.touched_at,
        "model": request.model,
        "workspace_path": view.workspace,
        "source_root": str(ctx.root),
        "sources": [
            {"source": str(path), "dest_rel": str(place)}
            for path, place in zip(paths, places, strict=True)
        ],
        "copy_mode": request.copy_mode,
        "question": request.question,
        "brief": brief_text(request),
        "full_context": request.full_context or record.review.scope.kind != "paths",
        "session_id": session_id(view),
    }
    if provider.name == "claude":
        protocol = {
            "advisory_only": advisory,
            "max_rounds_per_issue": provider.debate_rounds,
            "final_decision_by_primary_agent": advisory,
        }
        return meta | {"tools": "Read,Grep,Glob", "protocol": protocol}
    return meta | {
        "reasoning_effort": request.effort,
        "sandbox": "read-only",
        "protocol": {
            "advisory_only": advisory,
            "read_only": True,
            "max_rounds": provider.debate_rounds,
            "finding_ids": "F-01...",
            "primary_agent_verifies_findings": True,
        },
    }


def _whole(seconds: float) -> float:
    return int(seconds) if seconds == int(seconds) else seconds


def _action(turn: Turn) -> str:
    return "debate" if disputed(turn) else "ask" if turn.kind == "recheck" else turn.kind


def _state_and_phase(provider: Provider, view: ReviewView) -> tuple[str, str]:
    if view.state == "proposed":
        return "queued", "queued"
    if view.running:
        early = "starting" if view.turn else "copying"
        return "running", early if view.state == "starting" else provider.working_phase
    if view.failure:
        return "failed", "timeout" if view.failure.code == "timeout" else "failed"
    return "completed", "finished"


def _last_write(file: Path, size: int | None) -> str | None:
    try:
        return clock.stamp(file.lstat().st_mtime) if size else None
    except FileNotFoundError:
        return None  # The sandbox is closed.


def _runtime(sandbox: Sandbox, provider: Provider, view: ReviewView, record: Record) -> Json:
    turn, live, now = record.latest, view.runtime, time.time()
    (state, phase), ended = _state_and_phase(provider, view), turn and turn.ended_at
    beat = ended if live.heartbeat_age_sec is None else clock.stamp(now - live.heartbeat_age_sec)
    stdout_at = _last_write(sandbox.path / STDOUT, live.stdout_bytes)
    stderr_at = _last_write(sandbox.path / STDERR, live.stderr_bytes)
    timeout = turn.timeout_sec if turn else record.review.request.timeout_sec
    runtime = {
        "review_id": view.review_id,
        "action": _action(turn) if turn else "start",
        "state": state,
        "phase": phase,
        "timeout_sec": timeout and _whole(timeout),
        "created_at": turn.started_at if turn else view.created_at,
        "updated_at": beat or view.touched_at,
        "started_at": turn and turn.started_at,
        "finished_at": ended,
        "pid": live.pid,
        "last_heartbeat_at": beat,
        "last_activity_at": max(stdout_at or "", stderr_at or "") or None,
        "last_stdout_at": stdout_at,
        "last_stderr_at": stderr_at,
        "stdout_log": str(sandbox.path / STDOUT),
        "stderr_log": str(sandbox.path / STDERR),
        **({"result_file": None} if provider.name == "codex" else {}),
        "runtime_events": str(sandbox.path / ACTIVITY),
        "error": error_text(provider, view),
        "result_preview": (turn and reply(record, turn)[:_PREVIEW_CHARS]) or None,
        "progress": _progress(sandbox, live.progress),
    }
    return runtime | ({} if live.elapsed_sec is None else {"elapsed_sec": live.elapsed_sec})


def _progress(sandbox: Sandbox, progress: Progress | None) -> Json:
    calls = progress.tool_calls_total if progress else 0
    activity = read_activity(sandbox.path / ACTIVITY, None)[0] if calls else []
    return _counters(progress) | {
        # xreview numbers an attempt's calls, and does not keep the CLI's own ids.
        "tool_call_ids": sorted(map(str, range(1, calls + 1))) if progress else None,
        "last_event_type": _last_event(sandbox) if progress and progress.raw_events else None,
        "last_tool_name": next((a.tool for a in reversed(activity) if a.kind == "call"), None),
    }


def _events(data: bytes) -> list[Json]:
    """Return a log's JSON objects. The counters report any other line, as `not_json`."""
    return [event for event in map(decoded, data.split(b"\n")) if event is not None]


def _last_event(sandbox: Sandbox) -> str | None:
    log = sandbox.path / STDOUT
    tail = read_small(log, max(0, log.stat().st_size - _TAIL_BYTES)) if log.is_file() else b""
    match _events(b"\n".join(tail.rsplit(b"\n", 3)[-3:]))[-1:]:
        case [{"type": str(kind), "item": {"type": str(inner)}}] | [
            {"type": str(kind), "event": {"type": str(inner)}}
        ]:
            return f"{kind}:{inner}"
        case [{"type": str(kind)}]:
            return kind
    return None


def _raw_output(sandbox: Sandbox, record: Record, name: str) -> dict[int, bytes]:
    """Splits a log by turn. Returns nothing unless it is there and adds up to the receipts."""
    sizes = [
        (a.started.turn, a.ended.stdout_bytes if name == STDOUT else a.ended.stderr_bytes)
        for a in record.attempts
        if a.ended
    ]
    data = read_small(sandbox.path / name) if (sandbox.path / name).is_file() else None
    if data is None or len(data) != sum(size for _, size in sizes):
        return {}
    shares: dict[int, bytes] = {}
    for number, size in sizes:
        shares[number], data = shares.get(number, b"") + data[:size], data[size:]
    return shares


def log_entries(ctx: Context, provider: Provider, view: ReviewView) -> list[Json]:
    """Returns the skill's log entry for each turn. One that failed has an `error`."""
    sandbox = ctx.sandbox(view.review_id)
    if view.foreign:
        return read_skill_files(sandbox).messages
    record, entries = record_named(ctx, view.review_id), []
    stdout, stderr = (_raw_output(sandbox, record, name) for name in (STDOUT, STDERR))
    session = None
    for turn in record.turns:
        endings = [a.ended for a in record.final_attempts(turn).values() if a.ended]
        session = next(filter(None, (ending.session_id for ending in endings)), session)
        asks_model = kind_of(turn.kind).asks_model
        entry: Json = {
            "ts": turn.ended_at or turn.started_at,
            "type": _action(turn),
            "prompt": brief_text(record.review.request) if turn.number == 1 else turn.summary or "",
            "response": reply(record, turn) if asks_model else "Workspace synced.",
            "session_id": session,
        }
        if asks_model:
            entry |= _raw(provider, stdout.get(turn.number), stderr.get(turn.number))
            if faults := [f"{e.outcome}: {e.message}" for e in endings if e.outcome != "completed"]:
                entry["error"] = "; ".join(faults)
            elif turn == record.latest and view.failure:
                entry["error"] = error_text(provider, view)
        entries.append(entry)
    return entries


def _raw(provider: Provider, stdout: bytes | None, stderr: bytes | None) -> Json:
    events = None if stdout is None else _events(stdout)
    if provider.name == "codex":
        return {"raw_events": events, "stderr": None if stderr is None else decode(stderr)}
    results = [event for event in events or () if event.get("type") == "result"]
    return {"raw": (results[-1] if results else {}) | {"raw_events": events}}
