"""Whole copies of the ledger, in the `backups` folder beside it."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from xreview_tui.config.home import make_private_folder

SUFFIXES = ("", "-wal", "-shm")  # SQLite's files belong together.


def new_backup_path(ledger: Path, label: str) -> Path:
    folder = ledger.parent / "backups"
    make_private_folder(folder)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}-{label}.sqlite3"


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """Give a private, empty file beside `path`, which is gone afterwards unless renamed."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    draft.touch(0o600)
    draft.chmod(0o600)
    try:
        yield draft
    finally:
        for suffix in SUFFIXES:
            Path(f"{draft}{suffix}").unlink(missing_ok=True)


def write_copy(source: sqlite3.Connection, path: Path) -> None:
    """Copy one moment of the ledger into a file that needs no other. Others may go on writing."""
    with draft_beside(path) as draft:
        with closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        draft.replace(path)
