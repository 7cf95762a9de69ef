-- Labelling by a model was stored as reviews with a purpose of their own, in a project of their
-- own. A review no longer has a purpose, so that project is marked, and stays out of the log.
INSERT OR IGNORE INTO facts
SELECT '', 'job_project', project_id, json_quote(purpose) FROM (
    SELECT project_id, iif(json_valid(body), json_extract(body, '$.request.purpose'), NULL) AS purpose
    FROM reviews
) WHERE purpose NOT IN ('task', 'turn');
