-- A task is known by its work. Its branch only says where that was last seen.
DROP INDEX one_open_task;

-- The edits of each content that a task was seen with. Only hashes, and no source.
CREATE TABLE task_edits (
    task_id INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    content_digest TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (task_id, content_digest)
);

CREATE INDEX open_tasks ON tasks (status) WHERE status = 'open';
