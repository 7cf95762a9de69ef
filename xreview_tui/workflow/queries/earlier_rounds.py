"""The earlier rounds on which a round rests, since its reviewer was sent only what was new."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from xreview_tui.core.receipts import Attempt
from xreview_tui.core.reviews import Turn
from xreview_tui.ledger.errors import LedgerDamaged
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import Record, read_record, stored_diff

Round = tuple[Record, Turn]


def rests_on(ctx: Context, record: Record, turn: Turn) -> list[Round]:
    """Return every round that a turn builds on, directly or through others, the oldest first."""
    record, turn = record.source_of(turn)
    records, waiting = {record.review.uid: record}, [(record, turn)]
    found: dict[tuple[int, int], Round] = {}
    while waiting:
        record, turn = waiting.pop()
        for attempt in record.final_attempts(turn).values():
            if (place := attempt.started.builds_on) and place not in found:
                uid, number = place
                earlier = records[uid] = records.get(uid) or read_record(ctx, uid)
                if not 0 < number <= len(earlier.turns):
                    raise LedgerDamaged(f"turn {number} of {earlier.review.handle} is missing")
                found[place] = earlier, earlier.turns[number - 1]
                waiting.append(found[place])
    return sorted(found.values(), key=lambda one: one[1].started_at)


def passes_among(rounds: list[Round], top: Round) -> list[Round]:
    """Return those of the rounds under `top` from which a new conversation began.

    Each must be a PASS. The others were only a conversation's own last round.
    """
    begun_from = {
        attempt.started.builds_on
        for record, turn in [*rounds, top]
        for attempt in record.attempts
        if attempt.started.turn == turn.number
        if not (attempt.started.resumed_session or attempt.started.sequel)
    }
    return [one for one in rounds if (one[0].review.uid, one[1].number) in begun_from]


def round_name(record: Record, turn: Turn) -> str:
    """Return words such as "round 2 of mean", which count as the report does."""
    if not turn.verdict:  # Another member of its panel failed.
        return f"turn {turn.number} of {record.review.handle}"
    number = sum(one.verdict is not None for one in record.turns[: turn.number])
    return f"round {number} of {record.review.handle}"


def admitted_gaps(attempts: Iterable[Attempt]) -> list[str]:
    """Return what the reviewers themselves said that they had not assessed."""
    answers = (attempt.ended.answer for attempt in attempts if attempt.ended)
    return [gap for answer in answers if answer for gap in answer.not_assessed]


def files_named(gaps: list[str], paths: Iterable[str]) -> set[str]:
    """Return the paths that these texts name, by the file's name or by a folder with its slash."""
    words = {word.rstrip(".") for gap in gaps for word in re.findall(r"[\w./+@-]+", gap)}
    folders, text = tuple(word for word in words if word.endswith("/")), "\n".join(gaps)

    def is_named(path: str) -> bool:
        name = re.escape(PurePosixPath(path).name)
        return path.startswith(folders) or bool(re.search(rf"(?<!\w){name}(?!\w)", text))

    return set(filter(is_named, paths)) if text else set()


def inherited_gaps(ctx: Context, record: Record, turn: Turn) -> list[str]:
    """Return what the PASSes under a turn left unassessed, and its reviewer was not sent.

    A conversation knows its own gaps, and a file that a gap names was sent again.
    """
    gaps = []
    for earlier, passed in passes_among(rests_on(ctx, record, turn), (record, turn)):
        is_kept = ctx.ledger.has_blob(passed.snapshot.diff_sha256)
        paths = stored_diff(ctx, passed.snapshot) if is_kept else {}
        said = admitted_gaps(earlier.final_attempts(passed).values())
        name = round_name(earlier, passed)
        gaps += [f"{gap} ({name})" for gap in said if not files_named([gap], paths)]
    return gaps
