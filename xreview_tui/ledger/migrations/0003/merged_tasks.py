"""Takes merged tasks apart, since a task is now one branch.

A task that took others in keeps its own rounds, and all authors and failed checks. One that it took
in opens again if it had failed and its branch has no task. That one gets back its gates, except one
that went on after the merge, or that has a WARN for which the other's completion must still wait.

A damaged record is passed over, so that the ledger still opens and can be repaired.
"""

import json
import re
import sqlite3
from typing import Any

from xreview_tui.core.gate import Task, is_failing
from xreview_tui.ledger.errors import LedgerDamaged
from xreview_tui.ledger.store import decode

Body = dict[str, Any]

_RETURN_REVIEW = """
    UPDATE reviews SET task_id = :own, body = json_set(body, '$.task_id', :own)
    WHERE task_id = :whole AND review_id = :name AND json_valid(body) AND NOT EXISTS (
        SELECT 1 FROM findings WHERE review_uid = reviews.uid AND in_inbox AND severity = 'WARN')"""


def run(connection: sqlite3.Connection) -> None:
    tasks: dict[int, Body] = {}
    for number, text in connection.execute("SELECT id, CAST(body AS BLOB) FROM tasks").fetchall():
        try:
            decode(text.decode(), Task)
        except (LedgerDamaged, UnicodeDecodeError, AttributeError):
            continue
        tasks[number] = body = json.loads(text)
        events = body.get("events", [])
        if starts := [index for index, event in enumerate(events) if event.get("restarts")]:
            body["events"] = events[starts[-1] :]  # The others are also in the task they came from.
            body["events"][0]["restarts"] = False
            _save(connection, number, body)
    wholes = {number: _taken_in_by(number, tasks) for number in tasks}
    for number, body in reversed(tasks.items()):
        whole = wholes[number]
        if whole != number and tasks[whole].get("status") == "open":
            _reopen(connection, number, body, whole, tasks)


def _taken_in_by(number: int, tasks: dict[int, Body]) -> int:
    """Return the task in which this one's work has ended up, which is itself if it never merged."""
    for _ in tasks:
        named = re.fullmatch(r"Its work is part of task (\d+)\.", tasks[number].get("reason") or "")
        if tasks[number].get("status") != "merged" or not named or int(named[1]) not in tasks:
            break
        number = int(named[1])
    return number


def _reopen(
    connection: sqlite3.Connection, number: int, body: Body, whole: int, tasks: dict[int, Body]
) -> None:
    projects = body["project_id"], tasks[whole]["project_id"]
    is_taken = any(
        (other.get("status"), other["branch"]) == ("open", body["branch"])
        for other in tasks.values()
        if other["project_id"] in projects
    )
    if is_taken or not is_failing(decode(json.dumps(body), Task)):
        return
    body.update(status="open", ended_at=None, reason=None)
    _save(connection, number, body)
    own, later = ({e.get("review_id") for e in t.get("events", [])} for t in (body, tasks[whole]))
    for name in own - later:
        connection.execute(_RETURN_REVIEW, {"own": number, "whole": whole, "name": name})


def _save(connection: sqlite3.Connection, number: int, body: Body) -> None:
    values = body["status"], json.dumps(body), number
    connection.execute("UPDATE tasks SET status = ?, body = ? WHERE id = ?", values)
