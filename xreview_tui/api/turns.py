"""What surrounds every turn that a caller begins: the wait, Ctrl-C, and the verdict file."""

from collections.abc import Callable, Mapping
from typing import Any

from xreview_tui.api.options import Interrupted
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.views import ReviewView
from xreview_tui.integrations.export import verdicts
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.turns import waiting


def run_turn(
    ctx: Context,
    begin: Callable[[Observer], ReviewView],
    options: Mapping[str, Any],
    verdict_file: str | None = None,
    review_id: str | None = None,
) -> ReviewView:
    """Begin a turn, wait unless it is detached, and return its review. Ctrl-C cancels it.

    A recheck of `review_id` may answer with another review's PASS. That review is left alone.
    """
    observer, interrupted = options.get("observer", SILENT), False
    if verdict_file:
        if options.get("detach"):
            cause = "--verdict-file needs the answer."
            raise XreviewError("bad_arguments", cause, "Leave out --detach.")
        verdicts.reserve(ctx, verdict_file)
    try:
        view = begin(observer)
    except GateDenied as denial:
        if verdict_file:
            verdicts.write_denied(verdict_file, denial)
        raise
    is_carried = view.status == "closed" and not view.attempts
    is_another = review_id not in (None, view.review_id)
    if not (options.get("detach") or view.state == "proposed" or is_carried or is_another):
        try:
            view = waiting.wait(ctx, view.review_id, observer)
        except KeyboardInterrupt:
            from xreview_tui.workflow.turns.cancelling import cancel

            observer.notice("Cancelling the review...")
            view, interrupted = cancel(ctx, view.review_id), True
        if options.get("close") and view.status == "open":  # Its supervisor died before it could.
            from xreview_tui.workflow.reviews.closing import close

            close(ctx, [view.review_id], force=True)
            view = waiting.wait(ctx, view.review_id)
    if verdict_file:
        verdicts.write(ctx, verdict_file, view)
    if interrupted:
        raise Interrupted(view)
    return view
