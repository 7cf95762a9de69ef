-- A `body` is one record of xreview_tui.core as JSON. The other columns repeat what queries need.

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    root BLOB NOT NULL,
    last_seen TEXT NOT NULL
);

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id TEXT NOT NULL REFERENCES projects (id),
    branch TEXT NOT NULL,
    status TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX tasks_by_project ON tasks (project_id, status);
CREATE UNIQUE INDEX one_open_task ON tasks (project_id, branch) WHERE status = 'open';

CREATE TABLE reviews (
    uid INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id TEXT NOT NULL REFERENCES projects (id),
    review_id TEXT NOT NULL COLLATE NOCASE,
    task_id INTEGER REFERENCES tasks (id),
    status TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (project_id, review_id)
);
CREATE INDEX reviews_by_project ON reviews (project_id);
CREATE INDEX reviews_by_status ON reviews (project_id, status);
CREATE INDEX reviews_by_task ON reviews (task_id);

CREATE TABLE turns (
    review_uid INTEGER NOT NULL REFERENCES reviews (uid),
    number INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (review_uid, number)
);

CREATE TABLE receipts (
    review_uid INTEGER NOT NULL REFERENCES reviews (uid),
    attempt_id TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('started', 'ended')),
    body TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    UNIQUE (attempt_id, kind)
);
CREATE INDEX receipts_by_review ON receipts (review_uid);
CREATE TRIGGER receipts_are_never_edited BEFORE UPDATE ON receipts
BEGIN SELECT RAISE(ABORT, 'receipts are never edited'); END;
CREATE TRIGGER receipts_are_never_deleted BEFORE DELETE ON receipts
BEGIN SELECT RAISE(ABORT, 'receipts are never deleted'); END;

CREATE TABLE findings (
    serial INTEGER PRIMARY KEY,
    review_uid INTEGER NOT NULL REFERENCES reviews (uid),
    id TEXT NOT NULL,
    severity TEXT NOT NULL,
    mark TEXT,
    grounded INTEGER,
    in_inbox INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (review_uid, id)
);
CREATE INDEX findings_waiting ON findings (review_uid, mark) WHERE in_inbox AND severity != 'INFO';
CREATE INDEX findings_by_mark ON findings (mark) WHERE mark IS NOT NULL;

-- Prompts, diffs and changed files, compressed and named by their SHA-256.
CREATE TABLE blobs (
    sha256 TEXT PRIMARY KEY,
    data BLOB NOT NULL
);

-- Small things to remember. `scope` is a project's id, or '' for the whole ledger.
CREATE TABLE facts (
    scope TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (scope, kind, key)
);
