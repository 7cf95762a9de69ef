"""Bringing a ledger up to the present schema.

Version N is the folder migrations/NNNN, whose files run in name order. A released folder is never
edited. A new stored field or value needs a new version, or an older xreview would drop it.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.ledger.errors import LedgerTooNew

SCHEMA_VERSION = 3
MIGRATIONS = Path(__file__).parent / "migrations"


def _statements(folder: Path) -> Iterator[str]:
    for script in sorted(folder.glob("*.sql")):
        pending = ""
        for line in script.read_text("utf-8").splitlines(keepends=True):
            pending += line
            if sqlite3.complete_statement(pending):
                yield pending
                pending = ""


def schema_version(connection: sqlite3.Connection, target: int = SCHEMA_VERSION) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > target:
        raise LedgerTooNew(version, target)
    return version


def migrate(
    connection: sqlite3.Connection, target: int = SCHEMA_VERSION, folder: Path = MIGRATIONS
) -> None:
    """All pending steps happen in one transaction, or none does."""
    if schema_version(connection, target) == target:
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have migrated while this one waited for the lock.
        for step in range(schema_version(connection, target) + 1, target + 1):
            for statement in _statements(folder / f"{step:04}"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {target:d}")
