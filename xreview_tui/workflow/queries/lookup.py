"""From what was typed to a review or a finding."""

from collections.abc import Sequence
from typing import Literal

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core import marks
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding, finding_id, worst_first
from xreview_tui.core.reviews import Review
from xreview_tui.core.text import well_formed
from xreview_tui.core.wording import short_list
from xreview_tui.ledger.errors import LedgerError
from xreview_tui.runtime.identity import is_alive
from xreview_tui.workflow.context import Context

_RECENT = 200
# What the caller will do with a review, which decides what `last` means. "end" closes or cancels.
Use = Literal["read", "change", "end"]


def find_review(ctx: Context, name: str, use: Use = "change") -> Review | None:
    """Find a review by its id, its handle, a unique prefix of its id, or as `last`."""
    if not name:
        return None
    name = well_formed(name)
    if name == "last":
        return _last(ctx, use)
    if review := ctx.ledger.review_named(ctx.project_id, name):
        return review
    if review := ctx.ledger.review_with_alias(ctx.project_id, name):
        return review
    matches = ctx.ledger.reviews_starting_with(ctx.project_id, name)
    if len(matches) > 1:
        raise XreviewError(
            "ambiguous_review",
            f"{name!r} could be {short_list([review.review_id for review in matches])}.",
            "Type more of the id.",
        )
    return matches[0] if matches else None


def review_of_sandbox(ctx: Context, name: str) -> Review | None:
    """Return the review whose sandbox has exactly this name. None if this ledger made none."""
    review = ctx.ledger.review_named(ctx.project_id, well_formed(name))
    return review if review and review.review_id == name else None


def handle_of(ctx: Context, review_id: str) -> str:
    """Return the name that a person reads and types for the review with this id."""
    try:
        review = review_of_sandbox(ctx, review_id)
    except LedgerError:  # `close` works without a ledger, and the id is as true a name.
        return review_id
    return review.handle if review else review_id


def open_work(ctx: Context, sandboxes: list[str]) -> dict[str, Review | None]:
    """Map the name of each unclosed review, newest first, and each other sandbox to its review."""
    unclosed = {review.review_id: review for review in ctx.ledger.unclosed_reviews(ctx.project_id)}
    others = {name: review_of_sandbox(ctx, name) for name in sandboxes if name not in unclosed}
    return {**unclosed, **others}


def _last(ctx: Context, use: Use) -> Review | None:
    """Return the review that `last` means to this caller.

    For a person that is the project's latest, which only its owner may change by that name. For an
    agent it is its own latest, or one that an earlier conversation left in the present task.
    """
    recent = ctx.ledger.reviews(ctx.project_id, _RECENT)
    owner = ctx.caller.owner()
    if owner.is_person and recent:  # Any terminal, and the control room, is the same person's.
        mine = next((one for one in recent if one.owner.is_person or one.taken_over), None)
        if use == "read" or mine is recent[0]:
            return recent[0]
        hint = f"Name it: {recent[0].handle}."
        if mine:
            hint += f" Your own latest is {mine.handle}."
        cause = "The project's latest review is not your own, so `last` does not change it."
        raise XreviewError("ambiguous_review", cause, hint)
    own = [review for review in recent if review.owner.same_as(owner)]
    if own or not owner.agent:
        return next(iter(own or recent), None)
    if use == "end":
        return None  # One agent must not end another's review by accident.
    tasks = {t.id for t in ctx.ledger.tasks(ctx.project_id, "open") if t.branch == ctx.branch()}
    for review in (review for review in recent if review.task_id in tasks):
        process = review.owner.process
        is_attended = process and process != owner.process and is_alive(process)
        if review.status == "closed" or not is_attended:
            return review
    return None


def unknown_review_error(name: str) -> XreviewError:
    return XreviewError("unknown_review", f"Unknown review {name[:100]!r}.", "See `xreview list`.")


def get_review(ctx: Context, name: str, use: Use = "change") -> Review:
    """Return the review that `find_review` finds, or refuse the name."""
    if review := find_review(ctx, name, use):
        return review
    if name in sandbox_names(str(ctx.root)):
        raise XreviewError(
            "foreign_review",
            f"{name} was made by another tool, or under another ledger.",
            f"`xreview show {name}` reads it, and `xreview close {name}` removes it.",
        )
    raise unknown_review_error(name)


def chosen_findings(ctx: Context, review: Review, names: Sequence[str]) -> list[Finding]:
    """Return the named findings, or else each BLOCK and WARN that is not settled."""
    if names:
        return list({f.id: f for f in (get_finding(ctx, review, n) for n in names)}.values())
    findings = worst_first(ctx.ledger.findings(review.uid))
    return [f for f in findings if marks.needs_disposition(f) or marks.stands(f)]


def get_finding(ctx: Context, review: Review, name: str) -> Finding:
    if found := ctx.ledger.finding(review.uid, finding_id(well_formed(name))):
        return found
    known = short_list([finding.id for finding in ctx.ledger.findings(review.uid)])
    raise XreviewError(
        "unknown_finding",
        f"{review.handle} has no finding {name[:100]!r}.",
        f"It has {known}." if known else f"None is recorded. See `xreview status {review.handle}`.",
    )


def review_running_error(name: str) -> XreviewError:
    return XreviewError(
        "review_running",
        f"{name} is still running.",
        f"Run `xreview wait {name}`, `xreview cancel {name}` or `xreview close {name} --force`.",
    )
