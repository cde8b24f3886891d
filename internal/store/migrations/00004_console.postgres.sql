-- +goose Up
-- web_user is apart from created_by, where an account of the host or the database may have the same name.
ALTER TABLE taskinstance ADD web_user text;
ALTER TABLE taskinstance ADD request_key text;
CREATE INDEX taskinstance_user ON taskinstance (web_user, task_id) WHERE web_user IS NOT NULL;
CREATE UNIQUE INDEX taskinstance_request ON taskinstance (web_user, request_key) WHERE request_key IS NOT NULL;

CREATE TABLE web_session (
    session_hash text PRIMARY KEY,
    token_hash   text NOT NULL,
    expires_ms   bigint NOT NULL
);

-- upload is the task's folder in input/uploads, until retention removes it.
ALTER TABLE taskinstance ADD upload text;
CREATE INDEX taskinstance_upload ON taskinstance (task_id) WHERE upload IS NOT NULL;

CREATE TABLE task_sample (
    task_id    bigint NOT NULL REFERENCES taskinstance ON DELETE CASCADE,
    at_ms      bigint NOT NULL,
    done       bigint NOT NULL,
    latency_ns bigint NOT NULL,
    in_flight  bigint NOT NULL,
    PRIMARY KEY (task_id, at_ms)
);

-- task_tally counts the rows of task_failure that are not queued, so that no page has to.
CREATE TABLE task_tally (
    task_id      bigint NOT NULL REFERENCES taskinstance ON DELETE CASCADE,
    step         text NOT NULL,
    block_no     bigint NOT NULL,
    outcome      text NOT NULL,
    reason_code  text NOT NULL,
    records      bigint NOT NULL,
    first_record bigint NOT NULL,
    PRIMARY KEY (task_id, step, block_no, outcome, reason_code)
);
INSERT INTO task_tally
SELECT b.task_id, b.step, block_no, outcome, reason_code, count(*), min(record_no)
FROM task_block b JOIN task_failure f ON f.task_id = b.task_id AND f.step = b.step AND record_no BETWEEN first_record AND last_record
WHERE NOT queued GROUP BY b.task_id, b.step, block_no, outcome, reason_code;

-- The condition always holds. It keeps the planner from taking this index for a range of records.
CREATE INDEX task_failure_reason ON task_failure (task_id, reason_code, step, record_no) WHERE reason_code >= '';
CREATE INDEX task_failure_queued ON task_failure (task_id, step, record_no) WHERE queued;
