"""Waiting for a turn, and stopping one."""

import os
import time

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import path_text, well_formed
from xreview_tui.core.views import Failure, ReviewView
from xreview_tui.diagnostics import is_verbose, logger
from xreview_tui.workflow.context import SILENT, Context, Observer
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.turns import without_ledger
from xreview_tui.workflow.turns.recovery import take_lock

_TICK_SEC = 1.0
_SLOWEST_POLL_SEC = 0.1


def wait(
    ctx: Context, name: str, observer: Observer = SILENT, timeout_sec: float | None = None
) -> ReviewView:
    """Returns when the turn has ended or its supervisor has died; or, still running, on timeout."""
    review = get_review(ctx, name)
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
        observer.waiting(view(ctx, review))


def cancel(ctx: Context, name: str) -> ReviewView:
    """Stops the running turn, and keeps the sandbox. A review that has ended stays as it is."""
    try:
        return _cancel(ctx, name)
    except Exception as failure:
        if not (trouble := without_ledger.ledger_to_blame(ctx, failure)):
            raise
    ctx.require_unconfined()
    name = without_ledger.sandbox_named(name, sandbox_names(str(ctx.root)), trouble)
    without_ledger.stop_processes(ctx, name)
    cause = "its processes were stopped, and the ledger could not record that."
    return ReviewView(
        review_id=path_text(os.fsencode(name)),
        state="dead",
        workspace=well_formed(str(ctx.sandbox(name).workspace)),
        failure=Failure("cancelled", cause, trouble.hint),
        notices=(without_ledger.notice(trouble),),
    )


def _cancel(ctx: Context, name: str) -> ReviewView:
    review = get_review(ctx, name, to_end=True)
    if review.status == "proposed":
        raise XreviewError(
            "not_running", f"{name} is only proposed.", f"Decline it with `xreview close {name}`."
        )
    if read_record(ctx, review.uid).unfinished or ctx.run_files(review).is_held():
        take_lock(ctx, review, force=True)[0].release()
    return view(ctx, review)
