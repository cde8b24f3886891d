-- +goose Up
CREATE INDEX taskinstance_user ON taskinstance (web_user, task_id) WHERE web_user IS NOT NULL;
CREATE UNIQUE INDEX taskinstance_request ON taskinstance (web_user, request_key) WHERE request_key IS NOT NULL;

CREATE TABLE web_session (
    session_hash TEXT PRIMARY KEY,
    token_hash   TEXT NOT NULL,
    expires_ms   INTEGER NOT NULL
);

CREATE INDEX taskinstance_upload ON taskinstance (task_id) WHERE upload IS NOT NULL;

CREATE TABLE task_sample (
    task_id    INTEGER NOT NULL,
    at_ms      INTEGER NOT NULL,
    done       INTEGER NOT NULL,
    latency_ns INTEGER NOT NULL,
    in_flight  INTEGER NOT NULL,
    PRIMARY KEY (task_id, at_ms)
) WITHOUT ROWID;

-- task_tally counts the rows of task_failure that are not queued, so that no page has to.
CREATE TABLE task_tally (
    task_id      INTEGER NOT NULL,
    step         TEXT NOT NULL,
    block_no     INTEGER NOT NULL,
    outcome      TEXT NOT NULL,
    reason_code  TEXT NOT NULL,
    records      INTEGER NOT NULL,
    first_record INTEGER NOT NULL,
    PRIMARY KEY (task_id, step, block_no, outcome, reason_code)
) WITHOUT ROWID;

-- The condition always holds. It keeps the planner from taking this index for a range of records.
CREATE INDEX task_failure_reason ON task_failure (task_id, reason_code, step, record_no) WHERE reason_code >= '';
CREATE INDEX task_failure_queued ON task_failure (task_id, step, record_no) WHERE queued;

-- +goose StatementBegin
CREATE TRIGGER taskinstance_deleted AFTER DELETE ON taskinstance BEGIN
    DELETE FROM task_sample WHERE task_id = OLD.task_id;
    DELETE FROM task_tally WHERE task_id = OLD.task_id;
END;
-- +goose StatementEnd
