-- +goose Up
-- A row says that records were deleted, whose bytes may still be in the file.
CREATE TABLE scrub_due (id INTEGER PRIMARY KEY AUTOINCREMENT);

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

-- +goose StatementBegin
CREATE TRIGGER taskinstance_scrub AFTER DELETE ON taskinstance BEGIN
    INSERT INTO scrub_due (id) VALUES (NULL);
END;
-- +goose StatementEnd
