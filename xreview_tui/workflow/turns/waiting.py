"""Waiting for a turn."""

import time

from xreview_tui.core.views import ReviewView
from xreview_tui.diagnostics import is_verbose, logger
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import NOT_READ

_TICK_SEC = 1.0
_SLOWEST_POLL_SEC = 0.1


def wait(
    ctx: Context, name: str, observer: Observer = SILENT, timeout_sec: float | None = None
) -> ReviewView:
    """Wait until the turn ends, its supervisor dies or the time is up. Return the review's view."""
    review = get_review(ctx, name, "read")
    run, began, relayed = ctx.run_files(review), time.monotonic(), 0
    patience = float("inf") if timeout_sec is None else timeout_sec
    while True:
        waited = time.monotonic() - began
        # A quick answer is noticed at once, and a long wait costs next to nothing.
        poll = min(_SLOWEST_POLL_SEC, 0.002 + waited / 200)
        has_ended = run.wait_until_free(min(_TICK_SEC, patience - waited), poll)
        if is_verbose() and run.commands.exists():
            for line in run.commands.read_text("utf-8").split("\n")[relayed:-1]:
                logger.debug("%s", line)
                relayed += 1
        if has_ended or time.monotonic() - began >= patience:
            return view(ctx, review)
        observer.waiting(view(ctx, review, NOT_READ))
