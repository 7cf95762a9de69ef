"""All that the ledger has about one review, read at one moment."""

import msgspec
from msgspec import Struct

from xreview_tui.core.answers import ReportedFinding, Verdict
from xreview_tui.core.findings import Finding, finding_id
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import Attempt, is_eligible
from xreview_tui.core.requirements import with_trace
from xreview_tui.core.reviews import Archived, Review, SnapshotRecord, Turn
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import get_review


class Record(Struct, frozen=True):
    review: Review
    turns: list[Turn]
    attempts: list[Attempt]
    findings: list[Finding]
    task: Task | None
    origin: "Record | None" = None  # the review from which its first turn carried a PASS

    @property
    def latest(self) -> Turn | None:
        """The latest turn that ran a reviewer. One that only follows counts while it runs."""
        asked = (t for t in reversed(self.turns) if not (t.follows and t.ended_at))
        return next((turn for turn in asked if kind_of(turn.kind).asks_model), None)

    @property
    def judged(self) -> Turn | None:
        """The latest turn that was to give a verdict, whether or not it did."""
        return next(
            (turn for turn in reversed(self.turns) if kind_of(turn.kind).gives_verdict), None
        )

    @property
    def unfinished(self) -> bool:
        """Whether the review is open, and its latest turn has no ending."""
        latest = self.latest
        return self.review.status == "open" and (latest is None or latest.ended_at is None)

    def whole_digest(self, turn: Turn | None) -> str | None:
        """Return the digest that a turn judged, if it compares with the working tree's."""
        return turn.snapshot.content_digest if turn and self.review.scope.whole else None

    def final_attempts(self, turn: Turn | None) -> dict[str, Attempt]:
        """Return each member's last attempt in the turn. Earlier ones failed."""
        return {
            a.started.member: a for a in self.attempts if turn and a.started.turn == turn.number
        }

    def unconfirmed(self, turn: Turn | None) -> list[ReportedFinding]:
        """Return the findings of attempts that did not count, which no answer that counts has."""
        found: list[ReportedFinding] = []
        for member, final in self.final_attempts(turn).items():
            kept = [*final.ended.delivered.findings] if final.ended and is_eligible(final) else []
            if turn and kind_of(turn.kind).gives_opinions:  # It was asked to raise nothing.
                found += [f for f in kept if finding_id(f.id or "") not in turn.finding_ids]
                continue
            own = (final.started.turn, member)
            for attempt in reversed(self.attempts):
                is_own = (attempt.started.turn, attempt.started.member) == own
                if is_own and attempt.ended and not is_eligible(attempt):
                    new = [f for f in attempt.ended.delivered.findings if not _is_among(f, kept)]
                    kept += new
                    found += new
        return found

    def source_of(self, turn: Turn) -> "tuple[Record, Turn]":
        """Return the record and turn in which a reviewer gave this turn's verdict."""
        if turn.carried_from and self.origin:
            return self.origin, self.origin.turns[turn.carried_from[1] - 1]
        return self, turn

    def verdict_of(self, turn: Turn) -> Verdict | None:
        """Return the turn's verdict, if its receipts bear that out."""
        return turn.verdict if self.backs(turn) else None

    def backs(self, turn: Turn) -> bool:
        """Whether the receipts bear out the turn's verdict."""
        if turn.carried_from:
            record, source = self.source_of(turn)
            return source is not turn and source.verdict == "PASS" and record.backs(source)
        own = (self.review.review_id, turn.snapshot.content_digest)
        said = {
            member: "PASS" if member in turn.counted_as_pass else attempt.ended.answer.verdict
            for member, attempt in self.final_attempts(turn).items()
            if is_eligible(attempt) and attempt.ended and attempt.ended.answer
            if (attempt.started.review_id, attempt.started.content_digest) == own
        }
        if turn.verdict == "PASS":
            return {said.get(member.name) for member in turn.members} == {"PASS"}
        return bool(said)


def _is_among(finding: ReportedFinding, others: list[ReportedFinding]) -> bool:
    """Whether the others have a finding of this title. A BLOCK must be a BLOCK there too."""
    return any(o.title == finding.title and (o.blocks or not finding.blocks) for o in others)


def read_record(ctx: Context, uid: int) -> Record:
    ledger = ctx.ledger
    with ledger.reading():
        review = ledger.review(uid)
        task = ledger.task(review.task_id) if review.task_id else None
        turns = ledger.turns(uid)
        carried = turns[0].carried_from if turns else None
        origin = read_record(ctx, carried[0]) if carried else None
        return Record(review, turns, ledger.attempts(uid), ledger.findings(uid), task, origin)


def reply_text(finals: dict[str, Attempt]) -> str | None:
    """Join the replies that count, each under its member's name if there are several."""
    replies = {
        member: with_trace(attempt.ended.answer)
        for member, attempt in finals.items()
        if attempt.ended and attempt.ended.answer and is_eligible(attempt)
    }
    if len(finals) == 1:
        return next(iter(replies.values()), None)
    return "\n\n".join(f"{member}: {reply}" for member, reply in replies.items()) or None


def stored_diff(ctx: Context, snapshot: SnapshotRecord) -> dict[str, str]:
    """Return each changed file's part of a snapshot's diff; for a plan, its text."""
    return msgspec.json.decode(ctx.ledger.blob(snapshot.diff_sha256), type=dict[str, str])


def record_named(ctx: Context, name: str) -> Record:
    return read_record(ctx, get_review(ctx, name, "read").uid)


def archive_notes(ctx: Context) -> dict[str, Archived]:
    """Return the note on each kept sandbox, by the name of its folder in the archive."""
    return ctx.ledger.facts(ctx.project_id, "archive", Archived)
