"""Stores two things that ledgers of schema 1 had only inside their diffs: edits and plans.

A pruned or damaged record is passed over, so that the ledger still opens and can be repaired.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from hashlib import sha256

from xreview_tui.core.edits import Edits, edits_in_diff
from xreview_tui.ledger.errors import LedgerDamaged
from xreview_tui.ledger.store import decode, encode, unpack

# Each turn with its review and its diff. A damaged body reads as an empty one.
_TURNS = """
    WITH
    r AS (SELECT uid, project_id, task_id, iif(json_valid(body), body, '{}') body FROM reviews),
    t AS (SELECT review_uid, number, iif(json_valid(body), body, '{}') body FROM turns)
    SELECT r.uid, r.project_id, r.task_id, json_extract(t.body, '$.snapshot.content_digest') digest,
        b.sha256, b.data
    FROM r JOIN t ON t.review_uid = r.uid
    JOIN blobs b ON b.sha256 = json_extract(t.body, '$.snapshot.diff_sha256')"""
_OF_TASKS_WITHOUT_EDITS = f"""{_TURNS}
    WHERE r.task_id IN (SELECT id FROM tasks EXCEPT SELECT task_id FROM task_edits)
    AND json_extract(r.body, '$.subject.kind') IN ('uncommitted', 'base', 'task')
    AND digest NOT NULL
    ORDER BY r.uid, t.number"""
_LAST_OF_PLANS_NOT_KEPT = f"""{_TURNS}
    WHERE json_extract(r.body, '$.subject.plan') NOT NULL
    AND t.number = (SELECT max(number) FROM turns WHERE review_uid = r.uid)
    AND r.uid NOT IN (SELECT CAST(key AS INTEGER) FROM facts WHERE kind = 'attachments')"""


def run(connection: sqlite3.Connection) -> None:
    _store_edits(connection)
    _store_plans(connection)


def _with_diffs(
    connection: sqlite3.Connection, query: str
) -> Iterator[tuple[sqlite3.Row, dict[str, str]]]:
    """Yield each turn of a query whose diff can be read, with that diff."""
    cursor = connection.cursor()
    cursor.row_factory = sqlite3.Row
    for turn in cursor.execute(query):
        try:
            diff = decode(unpack(turn["sha256"], turn["data"]).decode(), dict[str, str])
        except LedgerDamaged:
            continue
        yield turn, diff


def _store_edits(connection: sqlite3.Connection) -> None:
    """Give each task that has no edits those of its reviews, to know them on the trunk."""
    found: dict[tuple[int, str], Edits] = {}
    for turn, diff in _with_diffs(connection, _OF_TASKS_WITHOUT_EDITS):
        found[turn["task_id"], turn["digest"]] = edits_in_diff(diff)
    for (task_id, digest), edits in found.items():
        values = (task_id, digest, encode(edits))
        connection.execute("INSERT INTO task_edits VALUES (?, ?, ?)", values)


def _store_plans(connection: sqlite3.Connection) -> None:
    """Attach to each plan's review the text that it last saw, for when the file is gone."""
    for turn, diff in list(_with_diffs(connection, _LAST_OF_PLANS_NOT_KEPT)):
        data = encode({"plan": diff.get(".xreview/plan.md"), "evidence": {}}).encode()
        name = sha256(data).hexdigest()
        connection.execute("REPLACE INTO blobs VALUES (?, ?)", (name, zlib.compress(data, 1)))
        fact = (turn["project_id"], str(turn["uid"]), encode(name))
        connection.execute("REPLACE INTO facts VALUES (?, 'attachments', ?, ?)", fact)
