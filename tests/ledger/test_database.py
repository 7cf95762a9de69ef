"""The ledger's file and its migrations."""

import os
import sqlite3

import pytest

from xreview_tui.core.errors import XreviewError
from xreview_tui.ledger.migrate import SCHEMA_VERSION, migrate
from xreview_tui.ledger.store import Ledger


def test_a_new_ledger_is_private_versioned_and_in_wal_mode(scratch):
    ledger = Ledger(scratch / "new" / "ledger.sqlite3")
    assert ledger.rows("PRAGMA user_version") == [(SCHEMA_VERSION,)]
    assert ledger.rows("PRAGMA journal_mode") == [("wal",)]
    assert {file.stat().st_mode & 0o777 for file in ledger.path.parent.iterdir()} == {0o600}


def test_migrations_keep_data_and_apply_whole_or_not_at_all(scratch):
    steps = [
        "CREATE TABLE t (a);\nINSERT INTO t VALUES (1);",
        "ALTER TABLE t ADD b DEFAULT 2;",
        "DROP TABLE t;\nNONSENSE;",
    ]
    for number, sql in enumerate(steps, 1):
        (scratch / f"{number:04}").mkdir()
        (scratch / f"{number:04}/step.sql").write_text(sql)
    connection = sqlite3.connect(scratch / "ledger", isolation_level=None)
    migrate(connection, 1, scratch)
    with pytest.raises(sqlite3.OperationalError):
        migrate(connection, 3, scratch)
    assert connection.execute("SELECT * FROM t, pragma_user_version").fetchall() == [(1, 1)]
    migrate(connection, 2, scratch)
    assert connection.execute("SELECT * FROM t, pragma_user_version").fetchall() == [(1, 2, 2)]
    with pytest.raises(XreviewError, match="Upgrade xreview"):
        migrate(connection, 1, scratch)


def test_looking_makes_no_ledger(project):
    assert project.json("list") == project.json("findings") == project.json("task", "list") == []
    assert not (project.state / "ledger.sqlite3").exists()


def test_an_older_ledger_is_backed_up_before_it_is_migrated(scratch):
    path = scratch / "ledger.sqlite3"
    older = sqlite3.connect(path, isolation_level=None)
    migrate(older, 1)
    older.execute("INSERT INTO facts VALUES ('', 'kind', 'key', '1')")
    older.close()
    for _ in range(2):
        assert Ledger(path).fact("", "kind", "key", int) == 1
    [backup] = (scratch / "backups").iterdir()
    kept = sqlite3.connect(backup).execute(
        "SELECT key, user_version FROM facts, pragma_user_version"
    )
    assert kept.fetchall() == [("key", 1)]


@pytest.mark.parametrize("umask", [0o000, 0o022])
def test_state_folders_are_private_whatever_the_umask(project, umask):
    home = project.base / "deep" / "state"
    before = os.umask(umask)
    try:
        project.start("r", env={"XREVIEW_HOME": str(home)})
        project.json("ledger", "backup", env={"XREVIEW_HOME": str(home)})
    finally:
        os.umask(before)
    folders = [home.parent, home, *(path for path in home.iterdir() if path.is_dir())]
    assert {oct(folder.stat().st_mode & 0o777) for folder in folders} == {"0o700"}
