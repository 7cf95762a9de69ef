"""Drafts, and the queue of questions and debates: a review takes one turn at a time."""

from collections.abc import Callable

from msgspec.structs import replace

from xreview_tui.core.drafts import About, Draft, as_it_stands
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.locks import exclusively
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import status
from xreview_tui.workflow.reviews.follow_ups import ask

_KIND = "draft"


def _key(draft: Draft) -> str:
    return f"{draft.review_id}/{draft.finding_id or ''}"


def stored(ctx: Context) -> list[Draft]:
    """Return the project's drafts as they were saved, oldest first."""
    return sorted(ctx.ledger.facts(ctx.project_id, _KIND, Draft).values(), key=lambda d: d.at)


def current(drafts: list[Draft], review: Callable[[str], ReviewView]) -> dict[About, Draft]:
    """Return the drafts by what they are about, with their states brought up to date."""
    return {draft.about: as_it_stands(draft, review(draft.review_id)) for draft in drafts}


def _now(ctx: Context) -> dict[About, Draft]:
    return current(stored(ctx), lambda name: status(ctx, name, NOT_READ))


def save(ctx: Context, draft: Draft) -> None:
    """Store a draft, and delete those that have been answered."""
    with ctx.ledger.writing():
        for old in _now(ctx).values():
            if old.state == "done":
                ctx.ledger.delete_fact(ctx.project_id, _KIND, _key(old))
        ctx.ledger.save_fact(ctx.project_id, _KIND, _key(draft), draft)


def send_next(ctx: Context, review_id: str, observer: Observer) -> None:
    """Send the oldest queued draft, if the review is free. One that is refused is a draft again."""

    def record(draft: Draft, **changes: object) -> None:
        with ctx.ledger.writing():
            latest = ctx.ledger.fact(ctx.project_id, _KIND, _key(draft), Draft)
            if latest and latest.at == draft.at:  # It has not been rewritten meanwhile.
                ctx.ledger.save_fact(ctx.project_id, _KIND, _key(draft), replace(draft, **changes))

    # Several control rooms may be open, and only one of them must send it.
    with exclusively(ctx.home / "run" / f"outbox-{ctx.project_id}.lock"):
        own = (draft for draft in _now(ctx).values() if draft.review_id == review_id)
        if (draft := next((d for d in own if d.state == "queued"), None)) is None:
            return
        try:
            review = ask(ctx, review_id, draft.text, draft.finding_id, observer)
        except Exception as error:
            if isinstance(error, XreviewError) and error.code == "review_running":
                return
            record(draft, state="drafted")
            raise
        record(draft, state="sent", turn=review.turn)
