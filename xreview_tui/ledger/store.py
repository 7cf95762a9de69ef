"""Reading and writing the ledger's records."""

import os
import zlib
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.edits import Edits
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.receipts import Attempt, Ended, Started
from xreview_tui.core.reviews import Review, Turn
from xreview_tui.ledger.database import Database
from xreview_tui.ledger.errors import LedgerDamaged, Pruned

T = TypeVar("T")

FILE_NAME = "ledger.sqlite3"


def encode(record: object) -> str:
    return msgspec.json.encode(record).decode()


def seal(body: str) -> str:
    return sha256(body.encode()).hexdigest()


def decode(body: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, TypeError) as error:
        raise LedgerDamaged(f"a {kind.__name__} record cannot be read ({error})") from error


def unpack(name: str, packed: bytes) -> bytes:
    try:
        data = zlib.decompress(packed)
    except (zlib.error, TypeError) as error:
        raise LedgerDamaged(f"the stored text {name[:12]} cannot be unpacked") from error
    if sha256(data).hexdigest() != name:
        raise LedgerDamaged(f"the stored text {name[:12]} is altered")
    return data


class Ledger(Database):
    # Projects

    def projects(self) -> dict[str, Path]:
        rows = self.select("SELECT id, root FROM projects ORDER BY last_seen DESC")
        return {project_id: Path(os.fsdecode(root)) for project_id, root in rows}

    def save_project(self, project_id: str, root: Path, at: str) -> None:
        self.rows(
            "INSERT INTO projects VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE "
            "SET root = excluded.root, last_seen = excluded.last_seen",
            (project_id, os.fsencode(root), at),
        )

    # Tasks

    def _tasks(self, where: str, *values: object) -> list[Task]:
        rows = self.select(f"SELECT id, body FROM tasks WHERE {where}", values)
        return [replace(decode(body, Task), id=task_id) for task_id, body in rows]

    def task(self, task_id: int) -> Task:
        if found := self._tasks("id = ?", task_id):
            return found[0]
        raise LedgerDamaged(f"task {task_id} is missing")

    def tasks(self, project_id: str, status: str | None = None) -> list[Task]:
        """Return a project's tasks, newest first."""
        return self.tasks_among([project_id], status)

    def tasks_among(
        self, project_ids: list[str], status: str | None, limit: int = -1, branch: str | None = None
    ) -> list[Task]:
        """Return the tasks of these projects, newest first."""
        where = (
            "project_id IN (SELECT value FROM json_each(?)) AND status = coalesce(?, status) "
            "AND branch = coalesce(?, branch) ORDER BY id DESC LIMIT ?"
        )
        return self._tasks(where, encode(project_ids), status, branch, limit)

    def task_edits(self, task_id: int) -> dict[str, Edits]:
        """Return a task's edits by content digest, oldest first."""
        query = "SELECT content_digest, body FROM task_edits WHERE task_id = ? ORDER BY rowid"
        return {digest: decode(body, Edits) for digest, body in self.select(query, (task_id,))}

    def save_task_edits(self, task_id: int, digest: str, edits: Edits) -> None:
        self.rows(
            "INSERT OR REPLACE INTO task_edits VALUES (?, ?, ?)", (task_id, digest, encode(edits))
        )

    def save_task(self, task: Task) -> Task:
        self.rows(
            "INSERT INTO tasks VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
            "SET project_id = excluded.project_id, status = excluded.status, "
            "branch = excluded.branch, body = excluded.body",
            (task.id or None, task.project_id, task.branch, task.status, encode(task)),
        )
        return replace(task, id=task.id or self.last_row_id())

    def delete_unused_task(self, task_id: int) -> None:
        self.rows(
            "DELETE FROM tasks WHERE id = ? AND json_array_length(body, '$.events') = 0 "
            "AND coalesce(json_array_length(body, '$.failing'), 0) = 0 "
            "AND NOT EXISTS (SELECT 1 FROM reviews WHERE task_id = tasks.id)",
            (task_id,),
        )

    # Reviews

    def _reviews(self, where: str, *values: object) -> list[Review]:
        rows = self.select(f"SELECT uid, body FROM reviews WHERE {where}", values)
        return [replace(decode(body, Review), uid=uid) for uid, body in rows]

    def review(self, uid: int) -> Review:
        if found := self._reviews("uid = ?", uid):
            return found[0]
        raise XreviewError("unknown_review", "That review never started.", "See `xreview list`.")

    def review_named(self, project_id: str, review_id: str) -> Review | None:
        found = self._reviews("project_id = ? AND review_id = ?", project_id, review_id)
        return found[0] if found else None

    def review_with_alias(self, project_id: str, alias: str) -> Review | None:
        stored = "iif(json_valid(body), json_extract(body, '$.alias'), NULL)"  # as it is indexed
        found = self._reviews(f"project_id = ? AND {stored} = ?", project_id, alias.lower())
        return found[0] if found else None

    def reviews_starting_with(self, project_id: str, prefix: str) -> list[Review]:
        where = "project_id = ? AND review_id >= ? AND review_id < ? LIMIT 9"
        return self._reviews(where, project_id, prefix, prefix + "\x7f")

    def reviews(self, project_id: str, limit: int = -1) -> list[Review]:
        """Return a project's reviews, newest first."""
        return self._reviews("project_id = ? ORDER BY uid DESC LIMIT ?", project_id, limit)

    def review_count(self) -> int:
        return int(self.rows("SELECT count(*) FROM reviews")[0][0])

    def unclosed_reviews(self, project_id: str) -> list[Review]:
        where = "project_id = ? AND status IN ('open', 'proposed') ORDER BY uid DESC"
        return self._reviews(where, project_id)

    def task_reviews(self, task_id: int | None) -> list[Review]:
        return self._reviews("task_id = ? ORDER BY uid", task_id)

    def save_review(self, review: Review) -> Review:
        self.rows(
            "INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (uid) DO UPDATE "
            "SET task_id = excluded.task_id, status = excluded.status, body = excluded.body",
            (
                review.uid or None,
                review.project_id,
                review.review_id,
                review.task_id,
                review.status,
                encode(review),
            ),
        )
        return replace(review, uid=review.uid or self.last_row_id())

    def update_review(self, uid: int, **changes: object) -> Review:
        """Change only these fields, so that what another process has just written stays."""
        with self.writing():
            return self.save_review(replace(self.review(uid), **changes))

    def review_stamps(self, uids: list[int]) -> dict[int, int]:
        """A number for each review that changes with anything that is stored about it."""
        return {row[0]: hash(row) for row in self.select(_EVERYTHING_STORED, (str(uids),))}

    def delete_unstarted_review(self, uid: int) -> None:
        """Delete a review. Foreign keys refuse if it has a turn, a receipt or a finding."""
        self.rows("DELETE FROM reviews WHERE uid = ?", (uid,))

    # Turns

    def turns(self, uid: int) -> list[Turn]:
        rows = self.select("SELECT body FROM turns WHERE review_uid = ? ORDER BY number", (uid,))
        return [decode(body, Turn) for (body,) in rows]

    def save_turn(self, uid: int, turn: Turn) -> None:
        self.rows("INSERT OR REPLACE INTO turns VALUES (?, ?, ?)", (uid, turn.number, encode(turn)))

    # Receipts

    def add_receipt(self, uid: int, receipt: Started | Ended) -> str:
        """Store a receipt, and return its seal."""
        body = encode(receipt)
        kind = "started" if isinstance(receipt, Started) else "ended"
        self.rows(
            "INSERT INTO receipts VALUES (?, ?, ?, ?, ?)",
            (uid, receipt.attempt_id, kind, body, seal(body)),
        )
        return seal(body)

    def receipt_seal(self, attempt_id: str) -> str:
        query = "SELECT sha256 FROM receipts WHERE attempt_id = ? AND kind = 'started'"
        return str(self.select(query, (attempt_id,))[0][0])

    def attempts(self, uid: int) -> list[Attempt]:
        """Return a review's attempts in order of launch, each with any damage to its receipts."""
        query = "SELECT attempt_id, kind, body, sha256 FROM receipts WHERE review_uid = ?"
        rows = self.select(f"{query} ORDER BY rowid", (uid,))
        endings = {row[0]: row for row in rows if row[1] == "ended"}
        return [_attempt(row, endings.get(row[0])) for row in rows if row[1] == "started"]

    # Findings

    def _findings(self, where: str, *values: object) -> list[Finding]:
        # Chosen by serial, so that SQLite need not hold the bodies to sort them.
        serials = "SELECT f.serial FROM reviews r JOIN findings f ON f.review_uid = r.uid"
        query = f"SELECT body FROM findings WHERE serial IN ({serials} WHERE {where})"
        return [decode(body, Finding) for (body,) in self.each(f"{query} ORDER BY serial", values)]

    def findings(self, uid: int) -> list[Finding]:
        return self._findings("r.uid = ?", uid)

    def finding(self, uid: int, finding_id: str) -> Finding | None:
        return next(iter(self._findings("r.uid = ? AND f.id = ?", uid, finding_id)), None)

    def task_findings(self, task_id: int | None) -> list[Finding]:
        return self._findings("r.task_id = ?", task_id)

    def waiting_blocks(self, project_ids: list[str]) -> list[tuple[Review, Finding]]:
        """Return the BLOCKs in these projects' inboxes with their reviews, but no ended task's."""
        rows = self.select(
            "SELECT r.uid, f.body FROM findings f INDEXED BY findings_waiting "
            "CROSS JOIN reviews r ON r.uid = f.review_uid LEFT JOIN tasks t ON t.id = r.task_id "
            "WHERE f.in_inbox AND f.severity != 'INFO' AND +f.severity = 'BLOCK' "
            "AND r.project_id IN (SELECT value FROM json_each(?)) "
            "AND coalesce(t.status, 'open') = 'open'",
            (encode(project_ids),),
        )
        reviews = {uid: self.review(uid) for uid in {uid for uid, _ in rows}}
        return [(reviews[uid], decode(body, Finding)) for uid, body in rows]

    def _findings_among(self, serials: str, where: str, *values: str) -> Iterator[Finding]:
        """Yield a project's findings among `serials`, at a cost that ignores its history."""
        rows = self.each(
            "SELECT f.body FROM findings f CROSS JOIN reviews r ON f.review_uid = r.uid "
            f"WHERE f.serial IN ({serials}) AND r.project_id = ?1 AND {where} ORDER BY f.serial",
            values,
        )
        return (decode(body, Finding) for (body,) in rows)

    def inbox(self, project_id: str) -> list[Finding]:
        return list(self.each_in_inbox(project_id))

    def each_in_inbox(self, project_id: str) -> Iterator[Finding]:
        """Yield the findings that wait for a decision, and each transfer or dispute not seen."""
        serials = " UNION ALL ".join((_TRANSFERRED, _DISPUTED, _OF_OPEN_WORK, _AFTER_COMPLETION))
        return self._findings_among(serials, "f.in_inbox", project_id)

    def opened_after_completion(self, project_id: str, branch: str) -> list[Finding]:
        """Return the BLOCKs and WARNs raised or reopened since a branch's tasks completed."""
        on_branch = "r.task_id IN (SELECT id FROM tasks WHERE branch = ?2)"
        return list(self._findings_among(_AFTER_COMPLETION, on_branch, project_id, branch))

    def transferred(self, project_id: str) -> list[Finding]:
        return list(self._findings_among(_TRANSFERRED, "TRUE", project_id))

    def remembered(self, project_ids: list[str]) -> Iterator[Finding]:
        """The latest findings that have been marked or that repeat another, the newest first."""
        rows = self.each(
            "SELECT f.body FROM findings f CROSS JOIN reviews r ON f.review_uid = r.uid "
            f"WHERE r.project_id IN ({', '.join('?' * len(project_ids))}) "
            "AND (f.mark IS NOT NULL OR instr(f.body, ?)) ORDER BY f.serial DESC LIMIT ?",
            (*project_ids, '"repeats":"', _MAX_REMEMBERED),
        )
        return (decode(body, Finding) for (body,) in rows)

    def save_finding(self, project_id: str, finding: Finding) -> None:
        self.rows(
            "INSERT INTO findings (review_uid, id, severity, mark, grounded, in_inbox, body) "
            "VALUES ((SELECT uid FROM reviews WHERE project_id = ? AND review_id = ?), "
            "?, ?, ?, ?, ?, ?) ON CONFLICT (review_uid, id) DO UPDATE "
            "SET severity = excluded.severity, mark = excluded.mark, "
            "grounded = excluded.grounded, in_inbox = excluded.in_inbox, body = excluded.body",
            (
                project_id,
                finding.review_id,
                finding.id,
                finding.severity,
                finding.mark,
                finding.grounded,
                marks.in_inbox(finding),
                encode(finding),
            ),
        )

    # Blobs. A pruned one keeps its row, with no data, to tell it from one that was lost.

    def put_blob(self, data: bytes) -> str:
        name = sha256(data).hexdigest()
        if not self.has_blob(name):
            self.rows("INSERT OR REPLACE INTO blobs VALUES (?, ?)", (name, zlib.compress(data, 1)))
        return name

    def has_blob(self, name: str) -> bool:
        return bool(self.select("SELECT 1 FROM blobs WHERE sha256 = ? AND length(data)", (name,)))

    def blob(self, name: str) -> bytes:
        rows = self.select("SELECT data FROM blobs WHERE sha256 = ?", (name,))
        if not rows:
            raise LedgerDamaged(f"the stored text {name[:12]} is missing")
        if rows[0][0] == b"":
            raise Pruned
        return unpack(name, rows[0][0])

    # Facts

    def fact(self, scope: str, kind: str, key: str, shape: type[T]) -> T | None:
        query = "SELECT body FROM facts WHERE scope = ? AND kind = ? AND key = ?"
        rows = self.select(query, (scope, kind, key))
        return decode(rows[0][0], shape) if rows else None

    def facts(self, scope: str, kind: str, shape: type[T]) -> dict[str, T]:
        query = "SELECT key, body FROM facts WHERE scope = ? AND kind = ? ORDER BY rowid"
        return {key: decode(body, shape) for key, body in self.select(query, (scope, kind))}

    def save_fact(self, scope: str, kind: str, key: str, value: object) -> None:
        self.rows(
            "INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)", (scope, kind, key, encode(value))
        )

    def delete_fact(self, scope: str, kind: str, key: str) -> None:
        self.rows("DELETE FROM facts WHERE scope = ? AND kind = ? AND key = ?", (scope, kind, key))


_EVERYTHING_STORED = """
    SELECT r.uid, r.body, (SELECT body FROM tasks WHERE id = r.task_id),
        (SELECT group_concat(body) FROM turns WHERE review_uid = r.uid),
        (SELECT count(*) FROM receipts WHERE review_uid = r.uid),
        (SELECT group_concat(body) FROM findings WHERE review_uid = r.uid)
    FROM reviews r WHERE r.uid IN (SELECT value FROM json_each(?))"""
_MAX_REMEMBERED = 3000
_TRANSFERRED = f"SELECT serial FROM findings WHERE mark IN {marks.TRANSFERS}"
_DISPUTED = f"""
    SELECT serial FROM findings INDEXED BY findings_waiting
    WHERE in_inbox AND severity != 'INFO' AND mark IN {marks.DENIALS}
    AND json_extract(body, '$.disputed') AND NOT coalesce(json_extract(body, '$.seen'), FALSE)
"""
_AFTER_COMPLETION = f"""
    SELECT f.serial FROM findings f INDEXED BY findings_waiting
    CROSS JOIN reviews r ON r.uid = f.review_uid CROSS JOIN tasks t ON t.id = r.task_id
    WHERE f.in_inbox AND f.severity != 'INFO' AND coalesce(f.mark, '') NOT IN {marks.DISPOSITIONS}
        AND t.status = 'completed' """
_OF_OPEN_WORK = """
    SELECT serial FROM findings WHERE review_uid IN (
        SELECT uid FROM reviews WHERE project_id = ?1 AND status = 'open'
        UNION ALL SELECT uid FROM reviews WHERE task_id IN (
            SELECT id FROM tasks WHERE status = 'open'))"""
_Row = tuple[str, str, str, str]


def _attempt(first: _Row, last: _Row | None) -> Attempt:
    """Decode an attempt's two receipts, and list any damage that their seals show."""
    damage = [
        f"the {kind} receipt does not match its seal"
        for _, kind, body, sealed in filter(None, (first, last))
        if seal(body) != sealed
    ]
    started = _salvaged(first, Started, damage)
    ended = last and _salvaged(last, Ended, damage)
    if ended and ended.started_sha256 != first[3]:
        damage.append("the two receipts do not belong together")
    return Attempt(started, ended, tuple(damage))


_BLANKS: dict[str, object] = {
    "outcome": "supervisor_lost",
    "termination": "lost",
    "turn": 0,
    "timeout_sec": 0,
    "prompt_bytes": 0,
}


def _salvaged(row: _Row, kind: type[T], damage: list[str]) -> T:
    """Return what can be read of a receipt, so that one bad record does not hide its review."""
    try:
        return msgspec.json.decode(row[2], type=kind)
    except msgspec.DecodeError as error:
        damage.append(f"the {row[1]} receipt cannot be read: {error}")
    fields = msgspec.structs.fields(kind)  # type: ignore[arg-type]
    blank = {field.name: _BLANKS.get(field.name, "") for field in fields if field.required}
    try:
        return msgspec.convert(blank | msgspec.json.decode(row[2], type=dict), kind)
    except msgspec.DecodeError:
        return msgspec.convert(blank | {"attempt_id": row[0]}, kind)
