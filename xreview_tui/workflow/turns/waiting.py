"""Waiting for a turn, and stopping one."""

import time
from collections.abc import Callable

from xreview_tui.core.errors import XreviewError
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.status import view
from xreview_tui.workflow.turns.recovery import take_lock
from xreview_tui.workflow.views import ReviewView

_TICK_SEC = 1.0
_SLOWEST_POLL_SEC = 0.1


def wait(
    ctx: Context,
    name: str,
    on_tick: Callable[[ReviewView], None] | None = None,
    timeout_sec: float | None = None,
) -> ReviewView:
    """Returns when the turn has ended or its supervisor has died; or, still running, on timeout."""
    review = get_review(ctx, name)
    run = ctx.run_files(review)
    began = time.monotonic()
    patience = float("inf") if timeout_sec is None else timeout_sec
    while True:
        waited = time.monotonic() - began
        # A quick answer is noticed at once, and a long wait costs next to nothing.
        poll = min(_SLOWEST_POLL_SEC, 0.002 + waited / 200)
        if run.wait_until_free(min(_TICK_SEC, patience - waited), poll):
            break
        if time.monotonic() - began >= patience:
            break
        if on_tick:
            on_tick(view(ctx, review))
    return view(ctx, review)


def cancel(ctx: Context, name: str) -> ReviewView:
    """Stops the running turn, and keeps the sandbox. A review that has ended stays as it is."""
    review = get_review(ctx, name)
    if review.status == "proposed":
        raise XreviewError(
            "not_running", f"{name} is only proposed.", f"Decline it with `xreview close {name}`."
        )
    if read_record(ctx, review.uid).unfinished or ctx.run_files(review).is_held():
        take_lock(ctx, review, force=True)[0].release()
    return view(ctx, review)
