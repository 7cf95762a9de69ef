"""The ways in which the ledger can fail its caller."""

import sqlite3
from pathlib import Path

from xreview_tui.core.errors import XreviewError

# What SQLite says of the disk or of other processes. Anything else is wrong with the file itself.
_NOT_THE_FILE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
# Damage can reach the text of SQLite's own message, which Python then cannot decode.
SQLITE_FAILURES = (sqlite3.Error, UnicodeDecodeError)


class LedgerError(XreviewError):
    """The ledger cannot answer. Cleanup goes on without it, and all else stops."""


class LedgerUnavailable(LedgerError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            "ledger_unavailable",
            f"Cannot use the ledger at {path}: {cause}.",
            "Check free space and permissions, run xreview outside any agent sandbox, "
            "or set XREVIEW_HOME to another folder.",
        )


class LedgerDamaged(LedgerError):
    def __init__(self, what: str) -> None:
        super().__init__(
            "ledger_damaged",
            f"The ledger is damaged: {what}.",
            "Run `xreview ledger repair`, or `xreview ledger restore FILE` with a backup.",
        )
        self.what = what


class LedgerTooNew(LedgerError):
    def __init__(self, version: int, known: int) -> None:
        super().__init__(
            "ledger_too_new",
            f"The ledger has schema version {version}, and this xreview reads up to {known}.",
            "Upgrade xreview.",
        )


class Pruned(XreviewError):
    def __init__(self) -> None:
        super().__init__(
            "pruned",
            "This review's prompts and diffs were pruned from the ledger.",
            "Its findings and receipts remain; a backup from before has the rest.",
        )


def explained(path: Path, error: Exception) -> LedgerError:
    """Turn an error of SQLite or the disk into the `LedgerError` that names its fix."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if isinstance(error, OSError) or code in _NOT_THE_FILE:
        return LedgerUnavailable(path, error)
    return LedgerDamaged(str(error)[:200])
