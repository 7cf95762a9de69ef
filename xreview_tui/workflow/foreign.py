"""Sandboxes that the ledger does not know: the review skill's, another ledger's, or debris."""

import json
import os
import re
import time
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from xreview_tui.core.actors import Actor
from xreview_tui.core.findings import Citation, Finding, parse_severity
from xreview_tui.core.receipts import Progress
from xreview_tui.core.states import State, orphan_reason
from xreview_tui.core.text import decode, one_line, path_text, well_formed
from xreview_tui.runtime import clock
from xreview_tui.runtime.live import read_small
from xreview_tui.runtime.sandbox import RUNTIME, Sandbox
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.published import read_published
from xreview_tui.workflow.views import Failure, FindingView, ReviewView, RuntimeView, finding_view

if TYPE_CHECKING:
    import psutil

_FINDING = re.compile(r"(?m)^[\W_]{0,8}(F-\d{1,4})[\W_]{1,8}(BLOCK|WARN|INFO)\b[\W_]{0,8}(.*)")
_PLACE = re.compile(r"([\w./-]{1,200}\.\w{1,10}):(\d{1,8})")


def _json(sandbox: Sandbox, name: str) -> dict[str, Any]:
    try:
        found = json.loads(decode(read_small(sandbox.path / name)))
    except FileNotFoundError:
        return {}
    if not isinstance(found, dict):
        raise ValueError(f"{name} holds no object")
    return found


def foreign_processes(sandbox: Sandbox) -> "list[psutil.Process]":
    from xreview_tui.runtime.processes import working_in

    try:
        pid = _json(sandbox, RUNTIME).get("pid") if sandbox.is_own_folder() else None
    except (OSError, ValueError, RecursionError):
        return []  # Without a recorded id, no process can be shown to be the sandbox's.
    return working_in(pid, sandbox.path) if type(pid) is int and pid > 1 else []


def foreign_view(ctx: Context, name: str) -> ReviewView:
    sandbox = ctx.sandbox(name)
    shown = ReviewView(
        review_id=path_text(os.fsencode(name)),
        state="dead",
        workspace=well_formed(str(sandbox.workspace)),
        labels=("other tool",),
        foreign=True,
    )
    touched = time.time()
    try:
        touched = sandbox.path.lstat().st_mtime
        if not sandbox.is_own_folder():
            raise ValueError("it is a file or a link, not a sandbox folder")
        if published := read_published(ctx, sandbox):
            # Another ledger's word is no verdict here.
            state = (
                "dead" if published.running and not foreign_processes(sandbox) else published.state
            )
            shown = replace(
                published, review_id=shown.review_id, state=state, verdict=None, foreign=True
            )
        else:
            shown = _skill_view(sandbox, shown)
        touched = clock.epoch(shown.touched_at) if shown.touched_at else touched
    except (OSError, ValueError, TypeError, RecursionError) as error:
        shown = replace(shown, state="dead", damage=f"it cannot be read: {one_line(str(error))}")
    idle = time.time() - touched
    reason = orphan_reason(shown.state, idle, ctx.settings.orphan_after, False, shown.damage)
    if shown.state == "dead" and not shown.failure:
        cause = shown.damage or "the tool that ran it is gone"
        shown = replace(shown, failure=Failure("supervisor_lost", f"{cause}.", "Close it."))
    return replace(
        shown, orphan=reason is not None, orphan_reason=reason, touched_at=clock.stamp(touched)
    )


def _skill_view(sandbox: Sandbox, shown: ReviewView) -> ReviewView:
    runtime, meta = _json(sandbox, RUNTIME), _json(sandbox, "review.json")
    if not runtime and not meta:
        raise ValueError("it holds no state file")
    logs = {"codex": sandbox.path / "stdout.jsonl", "claude": sandbox.path / "stdout.log"}
    reviewer = next((name for name, log in logs.items() if log.is_file()), None)
    counters = runtime.get("progress")
    progress = msgspec.convert(counters, Progress) if counters else None
    if progress:
        progress.unique_tool_call_ids = progress.tool_calls_total
    state: State = "failed" if runtime.get("state") == "failed" else "answered"
    if runtime.get("state") in ("queued", "running"):
        state = "active" if foreign_processes(sandbox) else "dead"
    beat = runtime.get("last_heartbeat_at") if state == "active" else None
    reply = well_formed(str(meta.get("last_response") or "")) or None
    error = one_line(str(runtime.get("error") or "it failed"))
    return replace(
        shown,
        state=state,
        reviewer=reviewer,
        subject=one_line(str(meta.get("question") or "")),
        message=reply,
        failure=Failure("nonzero_exit", f"{error}.", "Close it.") if state == "failed" else None,
        findings=_prose_findings(shown.review_id, reply or "", reviewer or "reviewer"),
        touched_at=msgspec.convert(runtime.get("updated_at") or meta.get("updated_at"), str | None),
        runtime=RuntimeView(
            heartbeat_age_sec=round(time.time() - clock.epoch(beat), 1) if beat else None,
            elapsed_sec=msgspec.convert(runtime.get("elapsed_sec"), float | None),
            timeout_sec=msgspec.convert(runtime.get("timeout_sec"), float | None),
            stdout_bytes=logs[reviewer].stat().st_size if reviewer else None,
            progress=progress,
        ),
    )


def _prose_findings(review_id: str, reply: str, reviewer: str) -> list[FindingView]:
    """The skill's reviewers answer in prose, so these are for reading and cannot be marked."""
    matches = list(_FINDING.finditer(reply))[:1000]
    ends = [match.start() for match in matches[1:]] + [len(reply)]
    findings = {}
    for match, end in zip(matches, ends, strict=False):
        text = reply[match.start(3) : end].strip()
        place = _PLACE.search(text)
        findings[match[1]] = Finding(
            review_id=review_id,
            id=match[1],
            severity=parse_severity(match[2]),
            title=one_line(match[3]),
            explanation=text,
            citation=Citation(place[1], int(place[2])) if place else Citation(),
            raised_by=Actor("reviewer", reviewer),
            raised_at="",
        )
    return [finding_view(finding) for finding in findings.values()]
