"""Whether each stored row is what it should be. SQLite itself checks only the file's structure."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Review, Turn
from xreview_tui.ledger.errors import LedgerDamaged
from xreview_tui.ledger.migrate import migrate
from xreview_tui.ledger.store import Ledger, decode, seal, unpack

TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"

_COLUMNS = f"SELECT t.name, c.name FROM ({TABLES}) t, pragma_table_info(t.name) c"
_RECORDS: dict[str, type] = {"tasks": Task, "reviews": Review, "turns": Turn, "findings": Finding}
_REPEATED = {"project_id", "review_id", "task_id", "status", "number", "severity", "mark"}
_BATCH = 200


def require_sound(table: str, row: Mapping[str, Any]) -> None:
    if "body" in row:
        record: object = decode(row["body"], _RECORDS.get(table, object))
        for name in _REPEATED & row.keys():
            if getattr(record, name, row[name]) != row[name]:
                raise LedgerDamaged(f"a row of {table} has two values for {name}")
    if table == "receipts" and seal(str(row["body"])) != row["sha256"]:
        raise LedgerDamaged("a receipt does not match its seal")
    if table == "blobs" and row["data"] != b"":
        unpack(str(row["sha256"]), row["data"])


def _all_rows(ledger: Ledger, table: str) -> Iterator[dict[str, Any]]:
    names = [row[0] for row in ledger.rows("SELECT name FROM pragma_table_info(?)", (table,))]
    query, last = f'SELECT rowid, * FROM "{table}" WHERE rowid > ? ORDER BY rowid LIMIT ?', 0
    while rows := ledger.rows(query, (last, _BATCH)):
        yield from (dict(zip(names, row[1:], strict=True)) for row in rows)
        last = rows[-1][0]


def _require_all_columns(ledger: Ledger) -> None:
    """Compare the tables with a new ledger's. To SQLite, a damaged name is just another name."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as new:
        migrate(new)
        expected = set(new.execute(_COLUMNS))
    if missing := expected - set(ledger.rows(_COLUMNS)):
        table, column = min(missing)
        raise LedgerDamaged(f"the column {column} of {table} is missing")


def examine(ledger: Ledger) -> None:
    """Read every record, and raise `LedgerDamaged` at the first that is wrong."""
    with ledger.reading():
        ledger.require_intact()
        _require_all_columns(ledger)
        if dangling := ledger.rows("PRAGMA foreign_key_check"):
            raise LedgerDamaged(f"a row of {dangling[0][0]} belongs to none of {dangling[0][2]}")
        for (table,) in ledger.rows(TABLES):
            for row in _all_rows(ledger, table):
                require_sound(table, row)
