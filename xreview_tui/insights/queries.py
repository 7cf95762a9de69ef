"""All the SQL of the insights. Bodies come back as JSON, for each record's module to decode."""

from collections.abc import Iterator
from typing import Any

from xreview_tui.ledger.store import Ledger

_RAISED, _ADDED = "id > 'F'", "id < 'F'"  # F-01 is a reviewer's, and C-01 the user's own.


def _insert(ledger: Ledger, query: str, *values: object) -> int:
    ledger.rows(query, values)
    return ledger.last_row_id()


# Reviews and findings, across projects


def started_reviews(ledger: Ledger) -> list[tuple[int, str]]:
    return ledger.select("SELECT uid, body FROM reviews WHERE status != 'proposed' ORDER BY uid")


def last_review_uid(ledger: Ledger) -> int:
    return int(ledger.rows("SELECT coalesce(max(uid), 0) FROM reviews")[0][0])


def turns(ledger: Ledger) -> list[tuple[int, str]]:
    return ledger.select("SELECT review_uid, body FROM turns")


def pruned_reviews(ledger: Ledger, first_uid: int) -> set[int]:
    """Return the reviews, from `first_uid` on, whose first turn no longer has its diff."""
    query = (
        "SELECT t.review_uid FROM turns t "
        "JOIN blobs b ON b.sha256 = json_extract(t.body, '$.snapshot.diff_sha256') "
        "WHERE t.review_uid >= ? AND t.number = 1 AND length(b.data) = 0"
    )
    return {uid for (uid,) in ledger.select(query, (first_uid,))}


def receipts(ledger: Ledger) -> Iterator[tuple[int, int, str, str, bytes, str]]:
    """Yield every receipt's row, reading a few at a time, since each has a whole answer."""
    query = (
        "SELECT rowid, review_uid, attempt_id, kind, CAST(body AS BLOB), sha256 FROM receipts "
        "WHERE rowid > ? ORDER BY rowid LIMIT 100"
    )
    last = 0
    while rows := ledger.select(query, (last,)):
        yield from rows
        last = rows[-1][0]


def findings(ledger: Ledger) -> list[tuple[int, str]]:
    return ledger.select("SELECT review_uid, body FROM findings ORDER BY serial")


def finding(ledger: Ledger, serial: int) -> str:
    return str(ledger.select("SELECT body FROM findings WHERE serial = ?", (serial,))[0][0])


def raised_findings(ledger: Ledger) -> list[tuple[int, int]]:
    """The serial and the review's uid of each finding that a reviewer raised."""
    return ledger.select(f"SELECT serial, review_uid FROM findings WHERE {_RAISED}")


def raised_counts(
    ledger: Ledger, tests: list[tuple[str, tuple[object, ...]]]
) -> dict[int, tuple[int, ...]]:
    """Count each review's findings that have one of the values in each test's column."""
    counts = (f"count(*) FILTER (WHERE {c} IN ({', '.join(map(repr, v))}))" for c, v in tests)
    query = f"SELECT review_uid, {', '.join(counts)} FROM findings WHERE {_RAISED} GROUP BY 1"
    return {row[0]: row[1:] for row in ledger.select(query)}


def added_counts(ledger: Ledger) -> dict[int, int]:
    return dict(
        ledger.select(f"SELECT review_uid, count(*) FROM findings WHERE {_ADDED} GROUP BY 1")
    )


# Escapes and labels


def add_escape(ledger: Ledger, body: str) -> int:
    return _insert(ledger, "INSERT INTO escapes (body) VALUES (?)", body)


def escapes(ledger: Ledger) -> list[tuple[int, str, str | None]]:
    """Return each escape's id and body, and when the review that it names was made."""
    return ledger.select(
        "SELECT e.id, e.body, json_extract(r.body, '$.created_at') FROM escapes e "
        "LEFT JOIN reviews r ON r.uid = json_extract(e.body, '$.review_uid') ORDER BY e.id"
    )


def delete_escape(ledger: Ledger, number: int) -> None:
    ledger.rows("DELETE FROM escapes WHERE id = ?", (number,))


def add_label(ledger: Ledger, *columns: object) -> None:
    ledger.rows("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?)", columns)


def labels(ledger: Ledger) -> list[Any]:
    return ledger.select(
        "SELECT f.serial, f.review_uid, f.id, l.labeller, l.source, l.label, l.at "
        "FROM labels l JOIN findings f ON f.serial = l.finding_serial ORDER BY l.id"
    )


# Studies


def study(ledger: Ledger, number: int | None = None) -> tuple[int, str, str] | None:
    """Return a study's id, plan and seal. By default the latest study's."""
    query = "SELECT id, plan, seal FROM studies WHERE id = coalesce(?, id) ORDER BY id DESC LIMIT 1"
    return next(iter(ledger.select(query, (number,))), None)


def add_study(ledger: Ledger, plan: str, seal: str) -> None:
    ledger.rows("INSERT INTO studies VALUES (NULL, ?, ?)", (plan, seal))


def scores(ledger: Ledger, study_id: int) -> list[str]:
    query = "SELECT body FROM study_scores WHERE study_id = ? ORDER BY id"
    return [body for (body,) in ledger.select(query, (study_id,))]


def add_score(ledger: Ledger, study_id: int, body: str, seal: str) -> None:
    ledger.rows("INSERT INTO study_scores VALUES (NULL, ?, ?)", (study_id, body))
    ledger.rows("UPDATE studies SET seal = ? WHERE id = ?", (seal, study_id))


# Calibrations


def save_calibration(ledger: Ledger, number: int, body: str) -> int:
    query = "INSERT INTO calibrations VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = ?2"
    inserted = _insert(ledger, query, number or None, body)
    return number or inserted


def calibrations(ledger: Ledger) -> list[tuple[int, str]]:
    return ledger.select("SELECT id, body FROM calibrations ORDER BY id DESC")


def add_trial(ledger: Ledger, number: int, attempt_id: str, body: str) -> None:
    ledger.rows(
        "INSERT OR IGNORE INTO calibration_trials VALUES (?, ?, ?)", (number, attempt_id, body)
    )


def trials(ledger: Ledger, number: int) -> list[str]:
    query = "SELECT body FROM calibration_trials WHERE calibration_id = ? ORDER BY rowid"
    return [body for (body,) in ledger.select(query, (number,))]
