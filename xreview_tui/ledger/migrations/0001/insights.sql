-- Judgements made after a review, and the shadow allocator's study.

-- Lets the log count findings without reading their bodies. `id` is F-… or C-….
CREATE INDEX findings_for_the_log ON findings (review_uid, id, severity, mark, grounded);

CREATE TABLE escapes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);

-- A labeller's latest row for a finding is the one that counts.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding_serial INTEGER NOT NULL REFERENCES findings (serial),
    labeller TEXT NOT NULL,
    source TEXT NOT NULL CHECK (source IN ('person', 'model', 'scripted')),
    label TEXT NOT NULL CHECK (label IN ('MATERIAL', 'NON_MATERIAL', 'UNCERTAIN')),
    at TEXT NOT NULL,
    note TEXT
);
CREATE INDEX labels_by_finding ON labels (finding_serial);

-- `seal` ends a hash chain that starts at the plan and runs through each of the study's scores.
CREATE TABLE studies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    plan TEXT NOT NULL,
    seal TEXT NOT NULL
);

CREATE TABLE study_scores (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL REFERENCES studies (id),
    body TEXT NOT NULL
);
