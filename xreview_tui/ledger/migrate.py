"""Bringing a ledger up to the present schema.

Version N is the folder migrations/NNNN, whose files run in name order: SQL, or Python with a
function `run(connection)`. A released folder is never edited. A new stored field or value needs a
new version, or an older xreview would drop it.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.ledger.errors import LedgerTooNew

SCHEMA_VERSION = 3
MIGRATIONS = Path(__file__).parent / "migrations"


def _statements(script: Path) -> Iterator[str]:
    pending = ""
    for line in script.read_text("utf-8").splitlines(keepends=True):
        pending += line
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""


def _run_steps(connection: sqlite3.Connection, folder: Path) -> None:
    import runpy

    for step in sorted(folder.iterdir()):
        if step.suffix == ".py":
            runpy.run_path(str(step))["run"](connection)
        elif step.suffix == ".sql":
            for statement in _statements(step):
                connection.execute(statement)


def schema_version(connection: sqlite3.Connection, target: int = SCHEMA_VERSION) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > target:
        raise LedgerTooNew(version, target)
    return version


def migrate(
    connection: sqlite3.Connection, target: int = SCHEMA_VERSION, folder: Path = MIGRATIONS
) -> None:
    """Run all pending steps, in one transaction."""
    if schema_version(connection, target) == target:
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have migrated while this one waited for the lock.
        for version in range(schema_version(connection, target) + 1, target + 1):
            _run_steps(connection, folder / f"{version:04}")
        connection.execute(f"PRAGMA user_version = {target:d}")
