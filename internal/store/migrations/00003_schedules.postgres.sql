-- +goose Up
-- An id is never used again, since tasks keep it after their schedule is removed.
CREATE TABLE schedule (
    schedule_id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task_definition_id bigint NOT NULL,
    syntax             text NOT NULL,
    expression         text NOT NULL,
    time_zone          text NOT NULL,
    overlap            text NOT NULL CHECK (overlap IN ('skip', 'queue')),
    missed             text NOT NULL CHECK (missed IN ('once', 'skip')),
    description        text NOT NULL,
    process_id         text NOT NULL,
    priority           integer NOT NULL,
    next_ms            bigint,
    skipping           boolean NOT NULL DEFAULT false,
    paused             boolean NOT NULL DEFAULT false,
    created_by         text NOT NULL,
    updated_by         text NOT NULL,
    updated_at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX schedule_next ON schedule (next_ms) WHERE NOT paused;
