"""The ledger's file: one connection per thread, and transactions."""

import fcntl
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from xreview_tui.config.home import make_private_folder
from xreview_tui.ledger.copies import draft_beside, new_backup_path, write_copy
from xreview_tui.ledger.errors import SQLITE_FAILURES, LedgerDamaged, explained
from xreview_tui.ledger.migrate import SCHEMA_VERSION, migrate, schema_version

_BUSY_TIMEOUT_SEC = 60


@contextmanager
def opening_lock(path: Path, exclusive: bool) -> Iterator[None]:
    """Lock the ledger's folder: shared to open it, exclusive to create, upgrade or replace it."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
    finally:
        os.close(folder)


def _open(path: Path) -> tuple[sqlite3.Connection, int]:
    """Return a connection and the schema's version. A ledger is made whole, so empty is damaged."""
    if path.stat().st_size == 0:  # SQLite would take it for new, and delete its WAL.
        raise LedgerDamaged(f"{path} is empty")
    connection = sqlite3.connect(
        path, timeout=_BUSY_TIMEOUT_SEC, isolation_level=None, check_same_thread=False
    )
    try:
        if (version := schema_version(connection)) < 1:
            raise LedgerDamaged(f"{path} has no records of xreview's")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        # Each commit goes on to the main file, so that a copy of that one file is whole.
        connection.execute("PRAGMA wal_autocheckpoint = 1")
    except BaseException:
        connection.close()
        raise
    return connection, version


def _create(path: Path) -> None:
    with draft_beside(path) as draft:
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            migrate(connection)
        draft.replace(path)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    @property
    def connection(self) -> sqlite3.Connection:
        if (connection := getattr(self._local, "connection", None)) is None:
            try:
                connection = self._local.connection = self._connect()
            except (*SQLITE_FAILURES, OSError) as error:
                raise explained(self.path, error) from error
            # The last to close removes the WAL. Other threads' connections close as they end.
            if threading.current_thread() is threading.main_thread():
                weakref.finalize(self, connection.close)
        return connection

    def _connect(self) -> sqlite3.Connection:
        make_private_folder(self.path.parent)
        with opening_lock(self.path, exclusive=False):
            if self.path.exists():
                connection, version = _open(self.path)
                in_wal_mode = connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
                if version == SCHEMA_VERSION and in_wal_mode:
                    return connection
                connection.close()
        with opening_lock(self.path, exclusive=True):
            self.path.parent.chmod(0o700)
            if not self.path.exists():
                _create(self.path)
            connection, version = _open(self.path)
            connection.execute("PRAGMA journal_mode = WAL")
            if version < SCHEMA_VERSION:
                write_copy(connection, new_backup_path(self.path, f"schema-{version}"))
                migrate(connection)
            return connection

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a query and return its rows, creating the ledger if there is none."""
        try:
            return self.connection.execute(query, values).fetchall()
        except SQLITE_FAILURES as error:
            raise explained(self.path, error) from error

    def select(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a query that only reads. Without a ledger it gives no rows, and creates none."""
        return self.rows(query, values) if os.path.lexists(self.path) else []

    def each(self, query: str, values: Sequence[object] = ()) -> Iterator[Any]:
        """Yield what `select` returns, without holding all the rows at once."""
        if not os.path.lexists(self.path):
            return
        try:
            with closing(self.connection.execute(query, values)) as cursor:
                yield from cursor
        except SQLITE_FAILURES as error:
            raise explained(self.path, error) from error

    def require_intact(self) -> None:
        """Raise `LedgerDamaged` unless SQLite finds the whole file sound."""
        for (found,) in self.select("PRAGMA integrity_check(1)"):
            if found != "ok":
                raise LedgerDamaged(" ".join(found.split()))

    def data_version(self) -> int:
        """Return a number that differs from this thread's last once another has written."""
        return int(self.rows("PRAGMA data_version")[0][0])

    def last_row_id(self) -> int:
        """Return the last inserted row's id. RETURNING is too new for some systems' SQLite."""
        return int(self.rows("SELECT last_insert_rowid()")[0][0])

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        self.rows(begin)
        try:
            yield
            self.rows("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.connection.rollback()

    def writing(self) -> AbstractContextManager[None]:
        """Open a transaction with the write lock, so that what it reads stays true."""
        return self._transaction("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """Open a transaction in which all queries see one moment."""
        return self._transaction("BEGIN")

    def close(self) -> None:
        if (connection := vars(self._local).pop("connection", None)) is not None:
            connection.close()
