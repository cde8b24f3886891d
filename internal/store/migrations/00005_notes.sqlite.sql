-- +goose Up
-- A JSON array of the notes on a task's result.
ALTER TABLE task_run ADD COLUMN notes TEXT;
-- The warnings that came with successes, in the form of the captures. It is NULL where there were none.
ALTER TABLE task_capture ADD COLUMN warnings BLOB;
