"""What surrounds a turn of proofs or fixes: which findings, the wait, and a failure."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from xreview_tui.api.options import to_request
from xreview_tui.api.turns import run_turn
from xreview_tui.core.errors import TurnFailed, XreviewError
from xreview_tui.core.findings import parse_severity
from xreview_tui.core.reviews import Refine
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import SILENT
from xreview_tui.workflow.proofs import asking
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.reviews.start import start


def run_proof_turn(
    ctx: Context, kind: asking.Kind, name: str, named: tuple[str, ...], options: dict[str, Any]
) -> list[FindingView]:
    """Prove or fix the named or open findings, wait, and return them as they then stand."""
    asked, observer = to_request(options, kind), options.get("observer", SILENT)
    unconfined = options.get("unconfined", False)
    if unconfined and (options.get("detach") or asked.close):
        cause = "--unconfined has you read each answer before it runs."
        raise XreviewError("bad_arguments", cause, "Leave out --detach and --close.")
    name = get_review(ctx, name).review_id
    findings = asking.chosen(ctx, name, named)
    work = asking.to_ask_for(kind, findings, by_name=bool(named))
    failure = None
    if work:
        begin = partial(
            asking.ask_for,
            ctx,
            kind,
            name,
            work,
            agent=options.get("agent"),
            unconfined=unconfined,
            timeout_sec=asked.timeout_sec,
            close=asked.close,
        )
        waiting = {"observer": observer, "close": asked.close}
        review = run_turn(ctx, begin, waiting | {"detach": options.get("detach", False)})
        for notice in review.notices:
            observer.notice(notice)
        if unconfined:
            asking.run_shown(ctx, kind, name, [finding.id for finding in work], observer)
        failure = review.failure
    now = {finding.id: finding for finding in status(ctx, name, NOT_READ).findings}
    views = [now[finding.id] for finding in findings]
    if failure:
        raise TurnFailed(failure.code, failure.message, failure.hint, findings=views)
    return views


def run_refine(ctx: Context, options: dict[str, Any], verdict_file: str | None) -> ReviewView:
    """Start a gate that goes on to `refine`, and wait for it."""
    refine = Refine(parse_severity(options.get("min_severity", "WARN")), options.get("agent"))
    request = replace(to_request(options, "refine", "gate"), refine=refine)
    if request.reuse:  # A carried PASS has no supervisor to go on.
        raise XreviewError("bad_arguments", "refine takes no `reuse`.", "Use `gate` for that.")
    return run_turn(ctx, partial(start, ctx, request), options, verdict_file)
