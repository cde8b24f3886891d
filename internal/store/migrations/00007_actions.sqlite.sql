-- +goose Up
-- task_action says who did what to a task. logged is set once the task's log has the line.
CREATE TABLE task_action (
    action_id INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id   INTEGER NOT NULL,
    acted_at  TIMESTAMP NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    who       TEXT NOT NULL,
    via       TEXT NOT NULL,
    verb      TEXT NOT NULL,
    detail    TEXT NOT NULL,
    logged    BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX task_action_task ON task_action (task_id, action_id);
CREATE INDEX task_action_unlogged ON task_action (action_id) WHERE NOT logged;

-- numbers is a list of ranges, such as 3,7-9.
CREATE TABLE task_action_records (
    action_id    INTEGER NOT NULL,
    step         TEXT NOT NULL,
    effect       TEXT NOT NULL,
    record_count INTEGER NOT NULL,
    numbers      TEXT NOT NULL,
    PRIMARY KEY (action_id, step, effect)
);

-- +goose StatementBegin
CREATE TRIGGER taskinstance_deleted_actions AFTER DELETE ON taskinstance BEGIN
    DELETE FROM task_action_records WHERE action_id IN (SELECT action_id FROM task_action WHERE task_id = OLD.task_id);
    DELETE FROM task_action WHERE task_id = OLD.task_id;
END;
-- +goose StatementEnd

-- mdmbatch notes in task_run.status the status that it is about to set; that tells its changes from a user's.
-- The note is good for one change. A task that is cancelled with its chain has its action already.
DROP TRIGGER taskinstance_status;
-- +goose StatementBegin
CREATE TRIGGER taskinstance_status BEFORE UPDATE OF status ON taskinstance WHEN NEW.status <> OLD.status BEGIN
    SELECT RAISE(ABORT, 'this change of status makes no sense. Set Stopping to stop a task, New to resume a Stopped or Failed one, or Terminated to cancel one that has not completed')
    WHERE NOT EXISTS (SELECT 1 FROM task_transition WHERE old_status = OLD.status AND new_status = NEW.status
        AND (by_user OR NEW.status = (SELECT status FROM task_run WHERE task_id = OLD.task_id)));
    INSERT INTO task_action (task_id, who, via, verb, detail)
    SELECT OLD.task_id, '', 'SQL', CASE NEW.status WHEN 'Stopping' THEN 'stop' WHEN 'New' THEN 'restart' ELSE 'cancel' END, ''
    WHERE NOT EXISTS (SELECT 1 FROM task_run WHERE task_id = OLD.task_id AND status = NEW.status)
      AND NOT EXISTS (SELECT 1 FROM task_action WHERE task_id = OLD.task_id AND verb = 'cancel');
    UPDATE task_run SET status = NULL WHERE task_id = OLD.task_id;
END;
-- +goose StatementEnd

-- Cancelling a task cancels the unfinished tasks that come after it in its chain, in the name of the same
-- operator. The task that is running comes first, whatever has been added to the chain since it started.
DROP TRIGGER taskinstance_cancel;
-- +goose StatementBegin
CREATE TRIGGER taskinstance_cancel AFTER UPDATE OF status ON taskinstance
WHEN NEW.status = 'Terminated' AND OLD.status <> 'Terminated' BEGIN
    INSERT INTO task_action (task_id, who, via, verb, detail)
    SELECT later.task_id, cause.who, cause.via, 'cancel', 'task ' || NEW.task_id || ' of its chain was cancelled'
    FROM task_action cause CROSS JOIN taskinstance later
    WHERE cause.action_id = (SELECT max(action_id) FROM task_action WHERE task_id = NEW.task_id)
      AND later.process_id = NEW.process_id AND later.status NOT IN ('Completed', 'Completed With Errors', 'Terminated')
      AND NOT EXISTS (SELECT 1 FROM task_action WHERE task_id = later.task_id AND verb = 'cancel')
      AND (later.started_at IS NULL OR later.status NOT IN ('Pending', 'In Progress'), later.priority, later.task_definition_id, later.task_id)
        > (OLD.started_at IS NULL OR OLD.status NOT IN ('Pending', 'In Progress'), NEW.priority, NEW.task_definition_id, NEW.task_id)
    ORDER BY later.task_id;
    -- A task that has run has counts and files to put right.
    UPDATE task_run SET active = TRUE WHERE task_id IN (
        SELECT NEW.task_id WHERE NEW.total > 0
        UNION SELECT task_id FROM taskinstance later
        WHERE process_id = NEW.process_id AND status NOT IN ('Completed', 'Completed With Errors', 'Terminated') AND total > 0
          AND EXISTS (SELECT 1 FROM task_action WHERE task_id = later.task_id AND verb = 'cancel'));
    UPDATE taskinstance SET waiting_for = NULL, updated_at = strftime('%Y-%m-%d %H:%M:%f'), ended_at = strftime('%Y-%m-%d %H:%M:%f')
    WHERE task_id = NEW.task_id;
    UPDATE taskinstance SET waiting_for = NULL, updated_at = strftime('%Y-%m-%d %H:%M:%f'), ended_at = strftime('%Y-%m-%d %H:%M:%f'),
        status = 'Terminated', reason = 'task ' || NEW.task_id || ' of its chain was cancelled'
    WHERE task_id IN (
        SELECT task_id FROM taskinstance later
        WHERE process_id = NEW.process_id AND status NOT IN ('Completed', 'Completed With Errors', 'Terminated')
          AND EXISTS (SELECT 1 FROM task_action WHERE task_id = later.task_id AND verb = 'cancel'));
END;
-- +goose StatementEnd
