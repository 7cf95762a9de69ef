"""The kinds of turn, one row each.

Other code reads a column of the row, and does not compare the kind's name. So a new kind is a row,
a command that asks for it, and its prompt.
"""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.steps import Action

TurnKind = Literal["start", "recheck", "ask", "debate", "sync", "prove", "fix", "challenge"]

# `workflow/prepare/rosters.py` makes a turn's members from these.
Answerer = Literal[
    "nobody",
    "reviewers",  # each reviewer of a panel, for each part of a split
    "last members",  # those of the last round; in a debate, those that raised the finding
    "another family",  # one new conversation, which has had no part in the findings
    "raiser",  # for each finding, the reviewer that raised it
    "author",  # for each finding, the author's CLI
]


class Kind(Struct, frozen=True, kw_only=True):
    """What one kind of turn does, and how it is worded."""

    answered_by: Answerer
    new_snapshot: bool = False  # Otherwise it works on the copy that the last turn left.
    opens_review: bool = False
    prompt: str = ""  # its own section of the templates
    # For its receipts, where the first word tells them from a review's. None is a review's.
    prompt_version: str | None = None
    # It chooses the schema and the reader.
    answer: Literal["review", "opinions", "proof", "fix"] = "review"
    gives_verdict: bool = False
    # New and restated findings; or the field that it fills on each finding that it was given.
    recorded_as: Literal["findings", "opinions", "proof", "fix"] = "findings"
    again: Action = "recheck"  # the command that repeats it after a failure
    working: str = ""  # shown beside each finding that it is at work on
    result: str = "{finding} {outcome}"  # what came of it for one finding
    shows_reply: bool = False  # Its reply is what the user waits for, so the screen scrolls to it.

    @property
    def asks_model(self) -> bool:
        return self.answered_by != "nobody"

    @property
    def by_reviewer(self) -> bool:
        """Whether the review's own reviewers answer it."""
        return self.answered_by not in ("another family", "author")

    @property
    def raises_findings(self) -> bool:
        return self.recorded_as == "findings"

    @property
    def gives_opinions(self) -> bool:
        """Whether it only comments on given findings, and may raise none."""
        return self.recorded_as == "opinions"

    @property
    def asks_about_findings(self) -> bool:
        """Whether its answer says only what the model thinks of the findings that it was given."""
        return self.answer == "opinions"

    @property
    def gives_edits(self) -> bool:
        """Whether each member is a finding, for which a model writes edits that are then run."""
        return self.answer in ("proof", "fix")


KINDS: dict[TurnKind, Kind] = {
    "start": Kind(
        answered_by="reviewers",
        new_snapshot=True,
        opens_review=True,
        gives_verdict=True,
    ),
    "recheck": Kind(
        answered_by="reviewers",
        new_snapshot=True,
        prompt="recheck",
        gives_verdict=True,
    ),
    "sync": Kind(
        answered_by="nobody",
        new_snapshot=True,
    ),
    "ask": Kind(
        answered_by="last members",
        prompt="ask",
        again="ask",
        shows_reply=True,
    ),
    "debate": Kind(
        answered_by="last members",
        prompt="debate",
        answer="opinions",
        again="debate",
    ),
    "challenge": Kind(
        answered_by="another family",
        prompt="challenge",
        prompt_version="challenge-2",
        answer="opinions",
        recorded_as="opinions",
        again="challenge",
    ),
    "prove": Kind(
        answered_by="raiser",
        prompt="prove",
        prompt_version="proof-2",
        answer="proof",
        recorded_as="proof",
        again="prove",
        working="proving…",
    ),
    "fix": Kind(
        answered_by="author",
        prompt="fix",
        prompt_version="proof-2",
        answer="fix",
        recorded_as="fix",
        again="fix",
        working="fixing…",
        result="{finding} fix {outcome}",
    ),
}

_NO_TURN = Kind(answered_by="nobody")


def kind_of(name: TurnKind | None) -> Kind:
    """Return a turn kind's properties. For None, those of a review with no turn yet."""
    if name is None:
        return _NO_TURN
    return KINDS[name]
