"""All that the ledger holds about one review, read at one moment."""

from msgspec import Struct

from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import Attempt, is_eligible
from xreview_tui.core.reviews import VERDICT_TURNS, Review, Turn
from xreview_tui.workflow.context import Context


class Record(Struct, frozen=True):
    review: Review
    turns: list[Turn]
    attempts: list[Attempt]
    findings: list[Finding]
    task: Task | None

    @property
    def latest(self) -> Turn | None:
        """The latest turn that ran a reviewer."""
        return next((turn for turn in reversed(self.turns) if turn.kind != "sync"), None)

    @property
    def judged(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.kind in VERDICT_TURNS), None)

    @property
    def unfinished(self) -> bool:
        latest = self.latest
        return self.review.status == "open" and (latest is None or latest.ended_at is None)

    def final_attempts(self, turn: Turn | None) -> dict[str, Attempt]:
        """Each member's last attempt: earlier ones were candidates that failed."""
        return {
            a.started.member: a for a in self.attempts if turn and a.started.turn == turn.number
        }

    def backs(self, turn: Turn) -> bool:
        """Whether the receipts bear out the turn's verdict."""
        own = (self.review.review_id, turn.snapshot.content_digest)
        said = {
            member: attempt.ended.answer.verdict
            for member, attempt in self.final_attempts(turn).items()
            if is_eligible(attempt) and attempt.ended and attempt.ended.answer
            if (attempt.started.review_id, attempt.started.content_digest) == own
        }
        if turn.verdict == "PASS":
            return {said.get(member.name) for member in turn.members} == {"PASS"}
        return bool(said)


def read_record(ctx: Context, uid: int) -> Record:
    ledger = ctx.ledger
    with ledger.reading():
        review = ledger.review(uid)
        task = ledger.task(review.task_id) if review.task_id else None
        return Record(review, ledger.turns(uid), ledger.attempts(uid), ledger.findings(uid), task)


def reply_text(finals: dict[str, Attempt]) -> str | None:
    """What the members that count said, each under its name if there are several."""
    replies = {
        member: attempt.ended.answer.message
        for member, attempt in finals.items()
        if attempt.ended and attempt.ended.answer and is_eligible(attempt)
    }
    if len(finals) == 1:
        return next(iter(replies.values()), None)
    return "\n\n".join(f"{member}: {reply}" for member, reply in replies.items()) or None
