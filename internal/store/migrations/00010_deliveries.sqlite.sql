-- +goose Up
-- A delivery is the work of one run on one step. The home keeps a note of each, and a database that lacks
-- one, or has a lower mark, has gone back in time. So a row outlives its task.
CREATE TABLE delivery (
    delivery_no INTEGER PRIMARY KEY AUTOINCREMENT,
    token       TEXT NOT NULL UNIQUE,
    mark        INTEGER NOT NULL,
    task_id     INTEGER NOT NULL,
    job_id      INTEGER NOT NULL,
    home        TEXT NOT NULL,
    entry       TEXT NOT NULL
);
CREATE INDEX delivery_home ON delivery (home);

-- The deliveries that a home's note has and the database had lost. task_id is set if it still has the task.
CREATE TABLE lost_delivery (
    token           TEXT PRIMARY KEY,
    mark            INTEGER NOT NULL,
    entry           TEXT NOT NULL,
    input_key       TEXT NOT NULL,
    state           TEXT NOT NULL CHECK (state IN ('found', 'acknowledged', 'settled')),
    task_id         INTEGER,
    acknowledged_by TEXT,
    acknowledged_at TIMESTAMP
);
CREATE INDEX lost_delivery_task ON lost_delivery (state, task_id);
CREATE INDEX lost_delivery_input ON lost_delivery (state, input_key);
