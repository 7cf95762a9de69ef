"""What the operator has written to a reviewer. A draft stays until its answer has come."""

from dataclasses import dataclass

from xreview_tui.api.control_room import Board
from xreview_tui.ui.render.blocks import Block, labelled
from xreview_tui.ui.text import ACCENT, MUTED, WARN, dotted, line, prose

About = tuple[str, str | None]  # a review, and the finding debated or None for a question


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    sending: bool = False
    turn: int | None = None  # the turn that carries it

    def block(self, key: str) -> Block:
        if self.sending:
            state = line("waiting for the answer…", MUTED)
        else:
            state = line(f"draft, not answered: {key} opens it", WARN)
        return labelled("you", dotted(prose(self.text), state), f"bold {ACCENT}")


@dataclass(frozen=True, slots=True)
class StartDraft:
    """The new-review form's fields."""

    subject: str = "uncommitted"
    target: str = ""
    author: str = "as set"
    reviewers: str = ""
    style: str = "plain"
    question: str = ""
    review_id: str = ""


def settled(drafts: dict[About, Draft], board: Board) -> dict[About, Draft]:
    """Without those that were answered. One whose attempt failed is a draft again."""
    kept = {}
    for about, draft in drafts.items():
        view = board.review(about[0])
        if draft.turn is None or view is None or view.turn - view.running < draft.turn:
            kept[about] = draft
        elif not any(a.turn == draft.turn and a.eligible for a in view.attempts):
            kept[about] = Draft(draft.text)
    return kept
