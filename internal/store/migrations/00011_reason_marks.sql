-- +goose Up
-- The marks of a reason say which of its words anyone may see, which quote a record, and which are a remedy.
-- They hold none of its text. Those of taskinstance.reason lie in the task's private row.
ALTER TABLE task_run ADD COLUMN reason_marks TEXT NOT NULL DEFAULT '';
ALTER TABLE task_failure ADD COLUMN reason_marks TEXT NOT NULL DEFAULT '';
