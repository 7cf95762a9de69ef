-- Calibration reviews run in throwaway ledgers. What came of them is kept here, apart from the
-- findings and marks of real work.

CREATE TABLE calibrations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);

CREATE TABLE calibration_trials (
    calibration_id INTEGER NOT NULL REFERENCES calibrations (id),
    attempt_id TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (calibration_id, attempt_id)
);
