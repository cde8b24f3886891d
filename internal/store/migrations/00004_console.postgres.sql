-- +goose Up
CREATE INDEX taskinstance_user ON taskinstance (web_user, task_id) WHERE web_user IS NOT NULL;
CREATE UNIQUE INDEX taskinstance_request ON taskinstance (web_user, request_key) WHERE request_key IS NOT NULL;

CREATE TABLE web_session (
    session_hash text PRIMARY KEY,
    token_hash   text NOT NULL,
    expires_ms   bigint NOT NULL
);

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

-- The condition always holds. It keeps the planner from taking this index for a range of records.
CREATE INDEX task_failure_reason ON task_failure (task_id, reason_code, step, record_no) WHERE reason_code >= '';
CREATE INDEX task_failure_queued ON task_failure (task_id, step, record_no) WHERE queued;
