"""Copying whatever can still be read of a damaged ledger into a new one."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from xreview_tui.ledger.copies import draft_beside
from xreview_tui.ledger.errors import SQLITE_FAILURES, LedgerDamaged
from xreview_tui.ledger.migrate import SCHEMA_VERSION, migrate
from xreview_tui.ledger.soundness import TABLES, require_sound

_HEADER_BYTES = 100
_PAGE_COUNT, _USER_VERSION = slice(28, 32), slice(60, 64)
_LONGEST_GAP = 20_000  # so many row numbers without a row are taken for the table's end


class Salvage(Struct, frozen=True):
    """The rows saved and lost, by table. A table in `uncounted` lost an unknown number more."""

    saved: Counter[str]
    lost: Counter[str]
    uncounted: list[str]


def salvage(damaged: Path, new: Path) -> Salvage:
    """Copy the readable rows of `damaged` into the empty file `new`, in today's schema."""
    with draft_beside(new) as scratch, closing(sqlite3.connect(new)) as target:
        _copy_with_sound_header(damaged, scratch)
        with closing(sqlite3.connect(scratch, isolation_level=None)) as source:
            source.execute("PRAGMA writable_schema = ON")  # Or one bad definition hides all.
            target.isolation_level = None
            migrate(target, _version(source))
            _mend_definitions(source, target)
            result = Salvage(Counter(), Counter(), [])
            with target:
                target.execute("BEGIN")
                for (table,) in target.execute(TABLES).fetchall():
                    _copy_table(source, target, table, result)
                _resolve_dangling(target, result)
        migrate(target)
    return result


def _copy_with_sound_header(damaged: Path, copy: Path) -> None:
    """Copy the file under a new header, since SQLite reads nothing behind a bad one."""
    with closing(sqlite3.connect(copy)) as empty:
        empty.execute("PRAGMA journal_mode = WAL")
        empty.executescript("CREATE TABLE t (a); DROP TABLE t; VACUUM")
    blank = copy.read_bytes()
    if damaged.stat().st_size > _HEADER_BYTES:
        shutil.copyfile(damaged, copy)
    with copy.open("r+b") as file:
        header = bytearray(blank[:_HEADER_BYTES])
        header[_USER_VERSION] = file.read(_HEADER_BYTES)[_USER_VERSION]
        header[_PAGE_COUNT] = bytes(4)  # SQLite then goes by the file's size.
        file.seek(0)
        file.write(header)
    if Path(f"{damaged}-wal").is_file():
        shutil.copyfile(f"{damaged}-wal", f"{copy}-wal")


def _version(source: sqlite3.Connection) -> int:
    with suppress(*SQLITE_FAILURES):
        if 0 < (version := source.execute("PRAGMA user_version").fetchone()[0]) < SCHEMA_VERSION:
            return int(version)
    return SCHEMA_VERSION


def _mend_definitions(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Put back each table's definition. One that stays unreadable is reported later."""
    for name, sql in target.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
        with suppress(*SQLITE_FAILURES):
            source.execute(
                "UPDATE sqlite_master SET type = 'table', name = ?1, tbl_name = ?1, sql = ?2 "
                "WHERE sql = ?2 OR name = ?1",
                (name, sql),
            )
    with suppress(*SQLITE_FAILURES):
        source.execute("PRAGMA schema_version = 1")  # Any change makes SQLite read them again.


def _readable(source: sqlite3.Connection, table: str, result: Salvage) -> Iterator[Any]:
    """Yield a table's readable rows: by a scan up to the first bad page, then by number."""
    query, seen = f'SELECT rowid, * FROM "{table}"', set()
    with suppress(*SQLITE_FAILURES):
        for row in source.execute(query):
            seen.add(row[0])
            yield row
        return
    number = last_found = unreadable = 0
    while (number := number + 1) - last_found < _LONGEST_GAP:
        try:
            found = source.execute(f"{query} WHERE rowid = ?", (number,)).fetchall()
        except SQLITE_FAILURES:
            unreadable += 1
            continue
        if found:
            result.lost[table] += unreadable
            last_found, unreadable = number, 0
            yield from (row for row in found if row[0] not in seen)
    if 0 < unreadable < _LONGEST_GAP / 2:
        result.lost[table] += unreadable
    else:
        result.uncounted.append(table)


def _copy_table(
    source: sqlite3.Connection, target: sqlite3.Connection, table: str, result: Salvage
) -> None:
    names = [row[0] for row in target.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    insert = f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(names))})'
    for _, *values in _readable(source, table, result):
        try:
            require_sound(table, dict(zip(names, values, strict=True)))
            target.execute(insert, values)
            result.saved[table] += 1
        except (LedgerDamaged, ValueError, sqlite3.IntegrityError):
            result.lost[table] += 1


def _resolve_dangling(target: sqlite3.Connection, result: Salvage) -> None:
    """Keep reviews whose project or task was lost, and delete the parts of lost records."""
    target.execute(
        "INSERT OR IGNORE INTO projects SELECT project_id, CAST('/lost' AS BLOB), '' "
        "FROM (SELECT project_id FROM reviews UNION SELECT project_id FROM tasks)"
    )
    target.execute(
        "UPDATE reviews SET task_id = NULL, body = json_set(body, '$.task_id', NULL) "
        "WHERE task_id NOT IN (SELECT id FROM tasks)"
    )
    triggers = target.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
    for name, _ in (guards := triggers.fetchall()):
        target.execute(f'DROP TRIGGER "{name}"')
    while dangling := {row[:2] for row in target.execute("PRAGMA foreign_key_check")}:
        for table, number in dangling:
            target.execute(f'DELETE FROM "{table}" WHERE rowid = ?', (number,))
            result.saved[table] -= 1
            result.lost[table] += 1
    for _, sql in guards:
        target.execute(sql)
