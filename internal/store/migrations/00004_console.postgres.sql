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
