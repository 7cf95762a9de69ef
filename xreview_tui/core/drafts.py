"""What a person has written to a reviewer. It is kept until its answer has come."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.views import ReviewView

About = tuple[str, str | None]  # a review, and the finding debated or None for a question
DraftState = Literal["drafted", "queued", "sent", "done"]


class Draft(Struct, frozen=True, kw_only=True):
    review_id: str
    finding_id: str | None
    text: str
    at: str
    state: DraftState
    turn: int = 0  # the turn that asks it, once it is sent

    @property
    def about(self) -> About:
        return self.review_id, self.finding_id


def as_it_stands(draft: Draft, review: ReviewView) -> Draft:
    """Return the draft in the state that follows from what its review has done since.

    One whose attempt failed is a draft again, and so is a queued one whose review has been closed.
    """
    if draft.state == "queued" and review.closure and review.closure.at > draft.at:
        return replace(draft, state="drafted")
    if draft.state != "sent" or review.turn - review.running < draft.turn:
        return draft
    is_answered = any(a.turn == draft.turn and a.eligible for a in review.attempts)
    return replace(draft, state="done" if is_answered else "drafted")
