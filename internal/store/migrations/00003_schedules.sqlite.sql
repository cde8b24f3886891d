-- +goose Up
-- An id is never used again, since tasks keep it after their schedule is removed.
CREATE TABLE schedule (
    schedule_id        INTEGER PRIMARY KEY AUTOINCREMENT,
    task_definition_id INTEGER NOT NULL,
    syntax             TEXT NOT NULL,
    expression         TEXT NOT NULL,
    time_zone          TEXT NOT NULL,
    overlap            TEXT NOT NULL CHECK (overlap IN ('skip', 'queue')),
    missed             TEXT NOT NULL CHECK (missed IN ('once', 'skip')),
    description        TEXT NOT NULL,
    process_id         TEXT NOT NULL,
    priority           INTEGER NOT NULL,
    next_ms            INTEGER,
    skipping           BOOLEAN NOT NULL DEFAULT FALSE,
    paused             BOOLEAN NOT NULL DEFAULT FALSE,
    created_by         TEXT NOT NULL,
    updated_by         TEXT NOT NULL,
    updated_at         TIMESTAMP NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f'))
);
CREATE INDEX schedule_next ON schedule (next_ms) WHERE NOT paused;
