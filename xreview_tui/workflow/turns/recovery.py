"""Locking a review, and ending a turn that will not or cannot end by itself."""

import time
from typing import TYPE_CHECKING

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Ended
from xreview_tui.core.reviews import Review
from xreview_tui.core.states import STUCK_AFTER_SEC
from xreview_tui.runtime.locks import OwnedLock
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import review_running_error
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.turns.record_result import record_result

if TYPE_CHECKING:
    import psutil

_LETTING_GO_SEC = 10  # A supervisor keeps the lock for a moment after it has written its ending.
_AFTER_A_KILL_SEC = (
    0.2  # A child that a killed command had just forked has the lock until its exec.
)
_CANCEL_PATIENCE_SEC = 30


def processes_of(ctx: Context, review: Review) -> "list[psutil.Process]":
    """Return the review's live supervisor, reviewers and their children."""
    known = ctx.run_files(review).registered()
    unended = {a.started.attempt_id for a in ctx.ledger.attempts(review.uid) if a.ended is None}
    if not known and not unended:
        return []
    from xreview_tui.runtime.processes import belonging_to

    return belonging_to(known, unended)


def _stop_processes(ctx: Context, review: Review, grace: float) -> int:
    from xreview_tui.runtime.processes import stop

    return stop(lambda: processes_of(ctx, review), grace)


def take_lock(ctx: Context, review: Review, force: bool = False) -> tuple[OwnedLock, int]:
    """Lock the review and end any dead turn. Return the lock, and how many processes were stopped.

    With `force`, a running turn is cancelled first.
    """
    ctx.require_unconfined()
    run, stopped = ctx.run_files(review), 0
    lock, was_running = _acquire(ctx, review), False
    if lock is None and force:
        was_running, stopped = True, _interrupt(ctx, review)
        lock = run.acquire(1)
    if lock is None:
        raise review_running_error(review.handle)
    try:
        stopped = max(stopped, _end_dead_turn(ctx, review, cancelled=was_running))
    except BaseException:
        lock.release()
        raise
    return lock, stopped


def _acquire(ctx: Context, review: Review) -> OwnedLock | None:
    """Return the lock, or None. It waits only for a supervisor that has already ended its turn."""
    run, give_up = ctx.run_files(review), time.monotonic() + _LETTING_GO_SEC
    while (lock := run.acquire()) is None and time.monotonic() < give_up:
        age = run.beat_age()
        if age is None or age > STUCK_AFTER_SEC or read_record(ctx, review.uid).unfinished:
            return run.acquire(_AFTER_A_KILL_SEC if age is None else 0)
        run.wait_until_free(0.05)
    return lock


def _interrupt(ctx: Context, review: Review) -> int:
    """Ask the supervisor to cancel, and kill one that is stuck. Return the count of processes."""
    run, running = ctx.run_files(review), len(processes_of(ctx, review))
    run.request_cancel()
    give_up = time.monotonic() + _CANCEL_PATIENCE_SEC
    while (run.beat_age() or 0) <= STUCK_AFTER_SEC and time.monotonic() < give_up:
        if run.wait_until_free(0.25):
            return running
    return max(running, _stop_processes(ctx, review, grace=0))


def _end_dead_turn(ctx: Context, review: Review, cancelled: bool) -> int:
    """End a turn that has lost its supervisor. Return how many processes that stopped."""
    run = ctx.run_files(review)
    record = read_record(ctx, review.uid)
    if not record.turns or record.turns[-1].ended_at:
        return 0
    stopped = _stop_processes(ctx, review, grace=0.5)
    lost = Fault(
        "supervisor_lost", f"the supervisor ended without a receipt. {run.last_log_line()}"
    )
    faults = (Fault("cancelled", "cancelled on request"), lost) if cancelled else (lost,)
    for attempt in record.attempts:
        if attempt.ended is None:
            ended = Ended(
                attempt_id=attempt.started.attempt_id,
                started_sha256=ctx.ledger.receipt_seal(attempt.started.attempt_id),
                outcome=faults[0].outcome,
                faults=faults,
                ended_at=clock.now(),
                termination="lost",
                cancelled=cancelled,
            )
            ctx.ledger.add_receipt(review.uid, ended)
    ctx.ledger.save_turn(review.uid, replace(record.turns[-1], lost=True))
    record_result(ctx, review, [], cancelled)
    run.forget_processes()
    remove(run.scratch)
    return stopped
