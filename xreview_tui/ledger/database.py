"""The ledger's file: one connection per thread, and transactions."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from xreview_tui.core.errors import XreviewError
from xreview_tui.ledger.migrate import migrate

_BUSY_TIMEOUT_SEC = 60


class LedgerUnavailable(XreviewError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            "ledger_unavailable",
            f"Cannot use the ledger at {path}: {cause}.",
            "Check free space and permissions, run xreview outside any agent sandbox, "
            "or set XREVIEW_HOME to another folder.",
        )


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    @property
    def connection(self) -> sqlite3.Connection:
        if (connection := getattr(self._local, "connection", None)) is None:
            try:
                connection = self._local.connection = self._connect()
            except (sqlite3.Error, OSError) as error:
                raise LedgerUnavailable(self.path, error) from error
        return connection

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # SQLite does not wait for its lock when it switches a new file to WAL.
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_SH if self.path.exists() else fcntl.LOCK_EX)
            # Closing any descriptor of an open database would drop this process's locks on it.
            if not self.path.exists():
                self.path.touch(0o600)
            connection = sqlite3.connect(self.path, _BUSY_TIMEOUT_SEC, isolation_level=None)
            connection.execute("PRAGMA journal_mode = WAL")
        finally:
            os.close(folder)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        migrate(connection)
        return connection

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self.connection.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise LedgerUnavailable(self.path, error) from error

    def select(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """A ledger that does not exist yet holds nothing, and looking does not create it."""
        return self.rows(query, values) if os.path.lexists(self.path) else []

    def integrity(self) -> str:
        """The word "ok", or the first damage that SQLite finds."""
        return str(self.rows("PRAGMA quick_check(1)")[0][0])

    def data_version(self) -> int:
        """Differs from this thread's last reading if any other connection has written since."""
        return int(self.rows("PRAGMA data_version")[0][0])

    def last_row_id(self) -> int:
        """RETURNING would need a newer SQLite than some long-term systems have."""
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
        """Takes the write lock first, so that what is read inside stays true until the commit."""
        return self._transaction("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """Several queries that see one moment."""
        return self._transaction("BEGIN")

    def close(self) -> None:
        if (connection := vars(self._local).pop("connection", None)) is not None:
            connection.close()
