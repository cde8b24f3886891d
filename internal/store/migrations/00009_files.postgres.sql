-- +goose Up
-- The file that a task named when it was submitted, and the checksum of what it held then.
ALTER TABLE task_run ADD COLUMN given_path text;
ALTER TABLE task_run ADD COLUMN given_sha256 text;

-- A row of task_input now says that a step takes the task's own file to a target. variables and target
-- hold digests, and are NULL in a row of format 4. A recordless step is a script or a command.
ALTER TABLE task_input ADD COLUMN task_definition_id bigint;
ALTER TABLE task_input ADD COLUMN variables text;
ALTER TABLE task_input ADD COLUMN target text;
ALTER TABLE task_input ADD COLUMN recordless boolean NOT NULL DEFAULT FALSE;
-- on_failure marks a step whose onSkip writers give a failed record an effect too.
ALTER TABLE task_input ADD COLUMN on_failure boolean NOT NULL DEFAULT FALSE;
-- under_way holds from the claim until the task comes to rest, when its counts are final.
ALTER TABLE task_input ADD COLUMN under_way boolean NOT NULL DEFAULT TRUE;
UPDATE task_input SET under_way = FALSE WHERE task_id IN (SELECT task_id FROM task_run WHERE NOT active);
UPDATE task_input SET task_definition_id = (SELECT task_definition_id FROM taskinstance t WHERE t.task_id = task_input.task_id);

-- A rehearsal has sent its file nowhere.
DELETE FROM task_input WHERE EXISTS (SELECT 1 FROM task_step_facts f WHERE f.task_id = task_input.task_id AND f.step = task_input.step
    AND CAST(f.facts AS text) LIKE '%"submits":true%"key":"Submitter.url","value":"sandbox:%');

-- A target still has a file when the task that sent it has been deleted.
CREATE TABLE deleted_input (
    task_id            bigint NOT NULL,
    task_definition_id bigint,
    sha256             text NOT NULL,
    variables          text,
    target             text
);
CREATE INDEX deleted_input_sum ON deleted_input (sha256);

-- Deleting a task deletes its steps before its rows of task_input.
-- +goose StatementBegin
CREATE FUNCTION task_step_keep_input() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO deleted_input (task_id, task_definition_id, sha256, variables, target)
    SELECT task_id, task_definition_id, sha256, variables, target FROM task_input
    WHERE task_id = OLD.task_id AND step = OLD.step AND (recordless OR OLD.succeeded + OLD.in_doubt > 0 OR on_failure AND OLD.failed > 0);
    RETURN OLD;
END $$;
-- +goose StatementEnd
CREATE TRIGGER task_step_keep_input BEFORE DELETE ON task_step FOR EACH ROW EXECUTE FUNCTION task_step_keep_input();
