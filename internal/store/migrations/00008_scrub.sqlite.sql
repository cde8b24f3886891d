-- +goose Up
-- A row says that records were deleted, whose bytes may still be in the file.
CREATE TABLE scrub_due (id INTEGER PRIMARY KEY AUTOINCREMENT);
-- Zeros that take up the free pages for a moment, and so overwrite them.
CREATE TABLE scrub_filler (
    id    INTEGER PRIMARY KEY,
    zeros BLOB NOT NULL
);

-- Earlier formats left in the file what they deleted.
INSERT INTO scrub_due (id) SELECT 1 FROM sqlite_sequence WHERE name = 'taskinstance' AND seq > 0;

-- +goose StatementBegin
CREATE TRIGGER task_run_purged AFTER UPDATE OF purge ON task_run WHEN NEW.purge = 2 BEGIN
    INSERT INTO scrub_due (id) VALUES (NULL);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER task_step_discarded AFTER DELETE ON task_step WHEN NOT OLD.staged BEGIN
    INSERT INTO scrub_due (id) VALUES (NULL);
END;
-- +goose StatementEnd

-- A user's connection may not overwrite what it deletes. SQLite writes a value of the same length in
-- place, and runs this trigger before the older taskinstance_delete, which removes the rows.
-- +goose StatementBegin
CREATE TRIGGER taskinstance_scrub BEFORE DELETE ON taskinstance BEGIN
    UPDATE task_block SET data = zeroblob(length(data)) WHERE task_id = OLD.task_id;
    UPDATE task_capture SET data = zeroblob(length(data)), warnings = iif(warnings IS NULL, NULL, zeroblob(length(warnings)))
    WHERE task_id = OLD.task_id;
    UPDATE task_failure SET record = zeroblob(length(CAST(record AS BLOB))), reason = zeroblob(length(CAST(reason AS BLOB)))
    WHERE task_id = OLD.task_id;
    UPDATE task_run SET ticket = zeroblob(length(CAST(ticket AS BLOB))) WHERE task_id = OLD.task_id AND ticket IS NOT NULL;
    INSERT INTO scrub_due (id) VALUES (NULL);
END;
-- +goose StatementEnd
