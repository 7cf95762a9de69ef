"""The bulky part of the ledger: prompts, diffs, changed and cited files, and attachments."""

from xreview_tui.ledger.store import Ledger

# Each review's blobs, as (review_uid, name).
_MATERIAL = """
    SELECT review_uid, json_extract(body, '$.snapshot.diff_sha256') AS name FROM turns
    UNION ALL SELECT review_uid, json_extract(body, '$.snapshot.changes_sha256') FROM turns
    UNION ALL SELECT review_uid, json_extract(body, '$.requests_sha256') FROM turns
        WHERE json_extract(body, '$.requests_sha256') NOT NULL
    UNION ALL SELECT review_uid, json_extract(body, '$.prompt_sha256') FROM receipts
        WHERE kind = 'started'
    UNION ALL SELECT review_uid, json_extract(body, '$.citation.source_sha256') FROM findings
        WHERE json_extract(body, '$.citation.source_sha256') NOT NULL
    UNION ALL SELECT CAST(key AS INTEGER), json_extract(body, '$') FROM facts
        WHERE kind = 'attachments'"""
# The files of tests and fixes. They stay, although one may also be a file that a finding cites.
_PATCHED = """
    SELECT part.value AS name
    FROM (SELECT body FROM findings UNION ALL SELECT body FROM reviews) r, json_tree(r.body) part
    WHERE r.body LIKE '%"after":%' AND part.key IN ('before', 'after') AND part.type = 'text'"""
_FINISHED_BEFORE = """
    SELECT uid FROM reviews r WHERE status = 'closed' AND json_extract(body, '$.touched_at') < ?1
    AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = r.task_id AND status = 'open')"""
_PRUNABLE = f"""
    SELECT name FROM ({_MATERIAL}) GROUP BY name HAVING min(review_uid IN ({_FINISHED_BEFORE}))
    INTERSECT SELECT sha256 FROM blobs WHERE length(data) EXCEPT {_PATCHED}"""


def prunable(ledger: Ledger, before: str) -> tuple[int, int]:
    """Return how many reviews have material that `prune` would empty, and its size."""
    [(reviews, size)] = ledger.rows(
        f"WITH going AS ({_PRUNABLE}) "
        f"SELECT (SELECT count(DISTINCT review_uid) FROM ({_MATERIAL}) WHERE name IN going), "
        "(SELECT total(length(data)) FROM blobs WHERE sha256 IN going)",
        (before,),
    )
    return reviews, int(size)


def prune(ledger: Ledger, before: str) -> None:
    """Empty the blobs that only finished reviews from before that time use."""
    ledger.rows(f"UPDATE blobs SET data = x'' WHERE sha256 IN ({_PRUNABLE})", (before,))


def shrink(ledger: Ledger) -> None:
    ledger.rows("VACUUM")
    ledger.rows("PRAGMA wal_checkpoint(TRUNCATE)")


def mark_lost_as_pruned(ledger: Ledger) -> None:
    for names in (_MATERIAL, _PATCHED):
        ledger.rows(f"INSERT OR IGNORE INTO blobs SELECT name, x'' FROM ({names})")
