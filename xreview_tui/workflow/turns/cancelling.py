"""Stopping a turn, with the ledger or without it."""

import os

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import path_text, well_formed
from xreview_tui.core.views import Failure, ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.turns import without_ledger
from xreview_tui.workflow.turns.recovery import take_lock


def cancel(ctx: Context, name: str) -> ReviewView:
    """Stop the running turn, and keep the sandbox. A review that has ended stays as it is."""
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
    review = get_review(ctx, name, "end")
    if review.status == "proposed":
        hint = f"Decline it with `xreview close {review.handle}`."
        raise XreviewError("not_running", f"{review.handle} is only proposed.", hint)
    if read_record(ctx, review.uid).unfinished or ctx.run_files(review).is_locked():
        take_lock(ctx, review, force=True)[0].release()
    return view(ctx, review)
