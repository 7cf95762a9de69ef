"""Splits a turn's `text` into what it stood for: a question, a position or a list of findings.

A damaged record is passed over, so that the ledger still opens and can be repaired.
"""

import json
import sqlite3


def run(connection: sqlite3.Connection) -> None:
    query = """SELECT review_uid, number, CAST(body AS BLOB) FROM turns
        WHERE iif(json_valid(body), json_type(body, '$.text') = 'text', 0)"""
    for review_uid, number, body in connection.execute(query).fetchall():
        try:
            turn = json.loads(body)
        except ValueError:
            continue
        text = turn.pop("text")
        if turn.get("kind") in ("challenge", "prove", "fix"):
            turn["finding_ids"] = text.split(", ")
        elif turn.get("kind") == "debate":
            turn["position"] = text
        else:
            turn["question"] = text
        connection.execute(
            "UPDATE turns SET body = ? WHERE review_uid = ? AND number = ?",
            (json.dumps(turn), review_uid, number),
        )
