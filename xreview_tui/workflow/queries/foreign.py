"""Sandboxes that the ledger does not know: the review skill's, another ledger's, or debris."""

import os
import time
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.receipts import Progress
from xreview_tui.core.states import RUNNING, State, orphan_reason, running_state
from xreview_tui.core.text import one_line, path_text, well_formed
from xreview_tui.core.views import Failure, ReviewView, RuntimeView
from xreview_tui.runtime.sandbox import RUNTIME, STDERR, Sandbox
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import skill_files
from xreview_tui.workflow.queries.published import read_published
from xreview_tui.workflow.views import finding_view

if TYPE_CHECKING:
    import psutil

# The skill's scripts record no process and no heartbeat until they have copied the project.
_COPYING_SEC = 120


class _Invocation(msgspec.Struct, frozen=True):
    """What is used of the skill's runtime.json."""

    state: str = "completed"
    phase: str | None = None
    pid: int | None = None
    error: str | None = None
    updated_at: str | None = None
    last_heartbeat_at: str | None = None
    last_activity_at: str | None = None
    started_at: str | None = None
    elapsed_sec: float | None = None
    timeout_sec: float | None = None
    progress: Progress | None = None


def foreign_processes(sandbox: Sandbox) -> "list[psutil.Process]":
    """Return the live processes of a sandbox that the skill's scripts made.

    Without a recorded id, no process can be shown to be the sandbox's.
    """
    pid = skill_files.read_state(sandbox, RUNTIME, []).get("pid") if sandbox.is_own_folder() else 0
    if type(pid) is not int or pid <= 1:
        return []
    from xreview_tui.runtime.processes import working_in

    return working_in(pid, sandbox.workspace.parent)


def foreign_view(ctx: Context, name: str) -> ReviewView:
    """Return a view of a sandbox that the ledger does not know, from its own files."""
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
            shown = _other_ledgers_view(sandbox, shown, published)
        else:
            shown = _skill_view(ctx, sandbox, shown)
        # A time from the future would keep it from ever becoming an orphan.
        if shown.touched_at and (stated := clock.epoch(shown.touched_at)) <= time.time():
            touched = max(0, stated)
    except (OSError, ValueError, OverflowError) as error:
        shown = replace(shown, state="dead", damage=f"it cannot be read: {one_line(str(error))}")
    idle = time.time() - touched
    reason = orphan_reason(shown.state, idle, ctx.settings.orphan_after, False, shown.damage)
    if shown.state == "dead" and not shown.failure:
        cause = shown.damage or "the tool that ran it is gone"
        shown = replace(shown, failure=Failure("supervisor_lost", f"{cause}.", "Close it."))
    return replace(
        shown, orphan=reason is not None, orphan_reason=reason, touched_at=clock.stamp(touched)
    )


def _other_ledgers_view(sandbox: Sandbox, shown: ReviewView, published: ReviewView) -> ReviewView:
    """Return another ledger's view of a sandbox, without its verdict and its task."""
    # Between two attempts, and while its snapshot is checked, it beats without a reviewer.
    gone = published.state == "stuck" and not foreign_processes(sandbox)
    return replace(
        published,
        review_id=shown.review_id,
        status="open",
        state="dead" if gone or published.status != "open" else published.state,
        workspace=shown.workspace,
        verdict=None,
        counts_for_completion=False,
        escalate_to_user=False,
        task_id=None,
        findings=[replace(finding, review_id=shown.review_id) for finding in published.findings],
        labels=(*published.labels, "other ledger"),
        foreign=True,
    )


def _age(stamp: str | None) -> float | None:
    return None if stamp is None else round(time.time() - clock.epoch(stamp), 1)


def _skill_state(ctx: Context, sandbox: Sandbox, run: _Invocation) -> State:
    if run.state in ("completed", "failed"):
        return "answered" if run.state == "completed" else "failed"
    if foreign_processes(sandbox):
        silence = _age(run.last_activity_at or run.started_at)
        return running_state(_age(run.last_heartbeat_at), silence, ctx.settings.quiet_after)
    idle = _age(run.updated_at)
    is_copying = run.pid is None and idle is not None and 0 <= idle < _COPYING_SEC
    return "starting" if is_copying else "dead"


def _size(sandbox: Sandbox, name: str) -> int | None:
    file = sandbox.path / name
    return file.stat().st_size if file.is_file() else None


def _skill_view(ctx: Context, sandbox: Sandbox, shown: ReviewView) -> ReviewView:
    """Fill in the view from the state files of the skill's scripts."""
    files = skill_files.read_skill_files(sandbox)
    sizes = {cli: _size(sandbox, name) for cli, name in skill_files.STDOUT_NAMES.items()}
    reviewer = next((cli for cli, size in sizes.items() if size is not None), None)
    run = msgspec.convert(files.runtime, _Invocation)
    state = _skill_state(ctx, sandbox, run) if files.runtime.get("state") else "dead"
    if run.progress:
        run.progress.unique_tool_call_ids = run.progress.tool_calls_total
    cause = "timeout" if run.phase == "timeout" else "nonzero_exit"
    failure = Failure(cause, one_line(run.error or "it failed").rstrip(".") + ".", "Close it.")
    findings = skill_files.prose_findings(files, shown.review_id, reviewer or "reviewer")
    return replace(
        shown,
        state=state,
        mode="gate" if skill_files.was_gate(files) else "advisory",
        reviewer=reviewer,
        subject=one_line(str(files.meta.get("question") or "")),
        message=str(files.meta.get("last_response") or "") or None,
        failure=failure if state == "failed" else None,
        damage="; ".join(files.damage) or None,
        findings=[finding_view(finding) for finding in findings],
        stats=skill_files.usage_of(files),
        touched_at=max(run.updated_at or "", str(files.meta.get("updated_at") or "")) or None,
        runtime=RuntimeView(
            pid=run.pid,
            heartbeat_age_sec=_age(run.last_heartbeat_at) if state in RUNNING else None,
            silent_sec=_age(run.last_activity_at) if state in RUNNING else None,
            elapsed_sec=run.elapsed_sec,
            timeout_sec=run.timeout_sec,
            stdout_bytes=sizes[reviewer] if reviewer else None,
            stderr_bytes=_size(sandbox, STDERR),
            progress=run.progress,
        ),
    )
