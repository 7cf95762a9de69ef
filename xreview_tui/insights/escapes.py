"""Defects that got past a review."""

import re

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.actors import Actor, require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.redaction import redact
from xreview_tui.insights import queries
from xreview_tui.insights.runs import EVERYTHING, ReviewFilter
from xreview_tui.ledger.store import decode, encode
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_review

CLASSES = {
    "external_contract": "an API, format or service behaved otherwise than the code assumed",
    "execution_environment": "it depends on the platform, shell, locale or version that runs it",
    "real_system_state": "it shows only with real data, load or history",
    "product_decision": "the code did what was asked, and the wrong thing was asked",
    "regression_from_fix": "the fix for another finding brought it in",
    "logic": "it could be seen in the code that was reviewed",
}


class Escape(Struct, frozen=True, kw_only=True):
    id: int = 0
    project_id: str
    review_id: str | None
    review_uid: int | None
    defect_class: str
    note: str | None
    ref: str | None
    by: Actor
    at: str


def parse_class(text: str) -> str:
    """Return the class that a text names, as `Regression from a fix` or `regression` do."""
    name = "_".join(word for word in re.split(r"[\s_-]+", text.strip().lower()) if word != "a")
    matches = [known for known in CLASSES if name and f"_{name}_" in f"_{known}_"]
    if len(matches) != 1:
        raise XreviewError(
            "unknown_class", f"Unknown class {text[:60]!r}.", f"Use one of: {', '.join(CLASSES)}."
        )
    return matches[0]


def record_escape(
    ctx: Context,
    defect_class: str,
    review: str | None = None,
    note: str | None = None,
    ref: str | None = None,
) -> Escape:
    """Store a defect that `review` missed. Without a review it counts only in the totals."""
    defect_class = parse_class(defect_class)
    missed = None if review is None else get_review(ctx, review)
    if missed and not any(turn.verdict for turn in ctx.ledger.turns(missed.uid)):
        raise XreviewError(
            "not_answered",
            f"{missed.handle} never gave a verdict, so nothing got past it.",
            "Name another review, or none.",
        )
    escape = Escape(
        project_id=ctx.register(),
        review_id=missed.review_id if missed else None,
        review_uid=missed.uid if missed else None,
        defect_class=defect_class,
        note=redact((note or "").strip()) or None,
        ref=redact((ref or "").strip()) or None,
        by=ctx.actor,
        at=clock.now(),
    )
    return replace(escape, id=queries.add_escape(ctx.ledger, encode(escape)))


def escapes(ctx: Context, scope: ReviewFilter = EVERYTHING) -> list[Escape]:
    """Return the escapes in scope, oldest first. One that names a review has that review's day."""
    rows = queries.escapes(ctx.ledger)
    found = [(replace(decode(body, Escape), id=number), day) for number, body, day in rows]
    return [e for e, reviewed_at in found if scope.covers(ctx, e.project_id, reviewed_at or e.at)]


def withdraw_escape(ctx: Context, number: int) -> Escape:
    """Delete an escape that was recorded by mistake, and return it."""
    ctx.require_unconfined()
    found = next(
        (escape for escape in escapes(ctx, ReviewFilter(here=True)) if escape.id == number), None
    )
    if found is None:
        raise XreviewError(
            "unknown_escape", f"This project has no escape {number}.", "See `xreview escaped`."
        )
    if found.by.kind == "person":
        require_person(ctx.actor, "withdraw a person's record of an escape")
    queries.delete_escape(ctx.ledger, number)
    return found
