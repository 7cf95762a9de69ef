"""Rechecking receipts against each other and against what they name."""

from contextlib import suppress

from xreview_tui.core.completion import deciding_round
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import GateEvent, Task
from xreview_tui.core.receipts import Attempt, discrepancies, is_eligible
from xreview_tui.core.results import Verification
from xreview_tui.core.reviews import Review, Turn
from xreview_tui.ledger.errors import LedgerDamaged, Pruned
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.earlier_rounds import passes_among, rests_on, round_name
from xreview_tui.workflow.queries.lookup import get_review
from xreview_tui.workflow.queries.records import Record, read_record


def _attempt_problems(ctx: Context, record: Record, turn: Turn, attempt: Attempt) -> list[str]:
    started, problems = attempt.started, discrepancies(attempt)
    if started.review_id != record.review.review_id:
        problems.append("the receipt is another review's")
    if started.content_digest != turn.snapshot.content_digest:
        problems.append("the receipt is for other content than its turn")
    try:
        with suppress(Pruned):  # The receipt's seal still covers the prompt's hash.
            if len(ctx.ledger.blob(started.prompt_sha256)) != started.prompt_bytes:
                problems.append("the prompt's size does not match")
    except LedgerDamaged:
        problems.append("the stored prompt is missing or does not match its hash")
    if attempt.ended is None and (turn.ended_at or _is_lost(ctx, record.review, attempt)):
        problems.append("it has no terminal receipt")
    return [f"turn {turn.number}, {started.reviewer}: {problem}" for problem in problems]


def _is_lost(ctx: Context, review: Review, attempt: Attempt) -> bool:
    """Whether the attempt's supervisor is gone, and left it without an ending.

    A supervisor writes its ending before it unlocks, so the ledger is asked second.
    """
    return not ctx.run_files(review).is_locked() and attempt in ctx.ledger.attempts(review.uid)


def _own_problems(ctx: Context, record: Record, turn: Turn) -> list[str]:
    attempts = [attempt for attempt in record.attempts if attempt.started.turn == turn.number]
    problems = [p for attempt in attempts for p in _attempt_problems(ctx, record, turn, attempt)]
    if turn.carried_from and record.origin:
        problems += _own_problems(ctx, *record.source_of(turn))
    if turn.verdict and not record.backs(turn):
        problems.append(f"turn {turn.number}: no eligible receipts back its {turn.verdict}")
    return problems


def turn_problems(ctx: Context, record: Record, turn: Turn) -> list[str]:
    """Return what does not add up in a turn's receipts, or in those of the rounds it rests on."""
    problems = _own_problems(ctx, record, turn)
    try:
        rounds = rests_on(ctx, record, turn)
    except XreviewError as error:
        return [*problems, f"turn {turn.number} rests on a round that is lost: {error.message}"]
    passes = passes_among(rounds, record.source_of(turn))
    for earlier in rounds:
        found = _own_problems(ctx, *earlier)
        if earlier in passes and (
            earlier[1].verdict != "PASS" or not earlier[0].review.gives_rounds
        ):
            found.append("that is no gate's PASS")
        problems += [f"turn {turn.number} rests on {round_name(*earlier)}: {p}" for p in found]
    return problems


def passing_turn(ctx: Context, event: GateEvent) -> tuple[Record, Turn] | list[str]:
    """Return the turn behind a task's PASS, or a list of reasons why that cannot be believed."""
    wanted = (event.turn, "PASS", event.content_digest)
    for project_id in ctx.worktree_ids():
        if review := ctx.ledger.review_named(project_id, event.review_id or ""):
            record = read_record(ctx, review.uid)
            for turn in record.turns:
                if (turn.number, turn.verdict, turn.snapshot.content_digest) == wanted:
                    return turn_problems(ctx, record, turn) or (record, turn)
    return ["the ledger has no such turn"]


def _round_mismatches(record: Record) -> list[str]:
    """Return each round of the task's own list that disagrees with the review's turn."""
    turns = {turn.number: (turn.verdict, turn.snapshot.content_digest) for turn in record.turns}
    return [
        f"turn {event.turn}: the task remembers another verdict or other content"
        for event in (record.task.events if record.task else ())
        if event.kind == "round" and event.review_id == record.review.review_id
        if turns.get(event.turn or 0) != (event.verdict, event.content_digest)
    ]


def _verify(ctx: Context, review: Review) -> Verification:
    try:
        record = read_record(ctx, review.uid)
    except LedgerDamaged as damage:  # It must not hide what the other reviews have to say.
        return Verification(review.review_id, False, 0, 0, [damage.message])
    problems = [problem for turn in record.turns for problem in turn_problems(ctx, record, turn)]
    numbers = {turn.number for turn in record.turns}
    for attempt in record.attempts:
        if attempt.started.turn not in numbers:
            problems += [*discrepancies(attempt), "a receipt belongs to no turn"]
    problems += _round_mismatches(record)
    eligible = sum(map(is_eligible, record.attempts))
    return Verification(review.review_id, not problems, len(record.attempts), eligible, problems)


def verify(ctx: Context, name: str | None = None) -> list[Verification]:
    """Recheck the receipts of one review, or of all the project's."""
    if name is not None:
        return [_verify(ctx, get_review(ctx, name, "read"))]
    return [_verify(ctx, review) for review in ctx.ledger.reviews(ctx.project_id)]


def deciding_problems(ctx: Context, task: Task, digest: str) -> list[str]:
    """Return what does not add up in the receipts of this content's PASS, if it has one."""
    latest = deciding_round(task, digest)
    if not latest or (latest.verdict, latest.content_digest) != ("PASS", digest):
        return []
    if isinstance(found := passing_turn(ctx, latest), list):
        return found
    record, turn = found[0].source_of(found[1])
    return [  # A person has since corrected who wrote the work.
        f"{attempt.started.reviewer} is of an author's family"
        for attempt in record.final_attempts(turn).values()
        if attempt.started.family in found[0].review.authors
    ]
