-- +goose Up
-- Times are UTC, as text of one form, so that they compare as text.
-- The sqlite3 shell enforces no foreign keys, so triggers do that work here.

CREATE TABLE taskdefinition (
    task_definition_id      INTEGER PRIMARY KEY,
    task_name               TEXT NOT NULL UNIQUE COLLATE NOCASE,
    task_launch_action_data TEXT,
    metadata_key            TEXT,
    process_group           TEXT
);

CREATE TABLE task_transition (
    old_status TEXT NOT NULL,
    new_status TEXT NOT NULL,
    by_user    BOOLEAN NOT NULL,
    PRIMARY KEY (old_status, new_status)
) WITHOUT ROWID;

CREATE TABLE taskinstance (
    task_id            INTEGER PRIMARY KEY AUTOINCREMENT,
    task_definition_id INTEGER NOT NULL,
    process_id         TEXT CONSTRAINT process_id_is_letters_digits_dot_dash_underscore CHECK (
        process_id GLOB '[A-Za-z0-9_]*' AND process_id NOT GLOB '*[^A-Za-z0-9_.-]*' AND length(process_id) <= 100),
    priority           INTEGER NOT NULL DEFAULT 100 CONSTRAINT priority_is_a_whole_number CHECK (typeof(priority) = 'integer'),
    due_at             TIMESTAMP NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f'))
        CONSTRAINT due_at_is_like_2030_01_31_23_59_00 CHECK (typeof(due_at) = 'text' AND due_at GLOB '[0-9][0-9][0-9][0-9]-*' AND julianday(due_at) IS NOT NULL
            AND date(substr(due_at, 1, 10), '+0 days') = substr(due_at, 1, 10)),
    status             TEXT NOT NULL DEFAULT 'New',
    total              INTEGER NOT NULL DEFAULT 0,
    succeeded          INTEGER NOT NULL DEFAULT 0,
    failed             INTEGER NOT NULL DEFAULT 0,
    filtered           INTEGER NOT NULL DEFAULT 0,
    in_doubt           INTEGER NOT NULL DEFAULT 0,
    pending            INTEGER NOT NULL DEFAULT 0,
    reason             TEXT,
    waiting_for        TEXT,
    node               TEXT,
    created_by         TEXT NOT NULL DEFAULT 'sql',
    started_at         TIMESTAMP,
    updated_at         TIMESTAMP NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    ended_at           TIMESTAMP,
    confirmed_by       TEXT,
    confirmed_at       TIMESTAMP,
    is_ticket          BOOLEAN NOT NULL DEFAULT FALSE,
    schedule_id        INTEGER,
    time_zone          TEXT,
    -- web_user is apart from created_by, where an account of the host or the database may have the same name.
    web_user           TEXT,
    request_key        TEXT,
    -- upload is the task's folder in input/uploads, until retention removes it.
    upload             TEXT,
    CONSTRAINT counts_add_up CHECK (total = succeeded + failed + filtered + in_doubt + pending)
);
CREATE INDEX taskinstance_queue ON taskinstance (status, is_ticket, priority, task_id);
CREATE UNIQUE INDEX taskinstance_tick ON taskinstance (schedule_id, due_at) WHERE schedule_id IS NOT NULL;
CREATE INDEX taskinstance_chain ON taskinstance (process_id, priority, task_definition_id, task_id)
    WHERE status NOT IN ('Completed', 'Completed With Errors', 'Terminated');

CREATE TABLE alert (
    alert_id    INTEGER PRIMARY KEY AUTOINCREMENT,
    instance_pk INTEGER NOT NULL,
    description TEXT
);
CREATE INDEX alert_task ON alert (instance_pk, alert_id);

CREATE TABLE task_run (
    task_id       INTEGER PRIMARY KEY,
    run_key       TEXT NOT NULL,
    status        TEXT,
    active        BOOLEAN NOT NULL DEFAULT FALSE,
    job_id        INTEGER,
    node_id       TEXT,
    overrides     TEXT NOT NULL DEFAULT '',
    output_dir    TEXT,
    output_prefix TEXT,
    not_before    TIMESTAMP,
    vetting       BOOLEAN NOT NULL DEFAULT FALSE,
    ticket        TEXT,
    purge         INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX task_run_active ON task_run (task_id) WHERE active;
CREATE INDEX task_run_kept ON task_run (task_id) WHERE purge < 2;
CREATE UNIQUE INDEX task_run_output ON task_run (output_dir, output_prefix);

CREATE TABLE task_step (
    task_id   INTEGER NOT NULL,
    step      TEXT NOT NULL,
    position  INTEGER NOT NULL,
    staged    BOOLEAN NOT NULL DEFAULT FALSE,
    pass      INTEGER NOT NULL DEFAULT 1,
    forgiven  INTEGER NOT NULL DEFAULT 0,
    commit_no INTEGER NOT NULL DEFAULT 0,
    total     INTEGER NOT NULL DEFAULT 0,
    succeeded INTEGER NOT NULL DEFAULT 0,
    failed    INTEGER NOT NULL DEFAULT 0,
    filtered  INTEGER NOT NULL DEFAULT 0,
    in_doubt  INTEGER NOT NULL DEFAULT 0,
    pending   INTEGER NOT NULL DEFAULT 0,
    ledger    BLOB,
    PRIMARY KEY (task_id, step)
);

CREATE TABLE task_step_facts (
    task_id INTEGER NOT NULL,
    step    TEXT NOT NULL,
    facts   TEXT NOT NULL,
    PRIMARY KEY (task_id, step)
);

CREATE TABLE task_block (
    task_id      INTEGER NOT NULL,
    step         TEXT NOT NULL,
    block_no     INTEGER NOT NULL,
    first_record INTEGER NOT NULL,
    last_record  INTEGER NOT NULL,
    data         BLOB NOT NULL,
    PRIMARY KEY (task_id, step, block_no)
);

CREATE TABLE task_failure (
    task_id     INTEGER NOT NULL,
    step        TEXT NOT NULL,
    record_no   INTEGER NOT NULL,
    line        INTEGER,
    outcome     TEXT NOT NULL CHECK (outcome IN ('failed', 'in doubt')),
    reason_code TEXT NOT NULL,
    pass        INTEGER NOT NULL,
    queued      BOOLEAN NOT NULL DEFAULT FALSE,
    reason      TEXT NOT NULL,
    record      TEXT NOT NULL,
    PRIMARY KEY (task_id, step, record_no)
);

CREATE TABLE task_capture (
    task_id   INTEGER NOT NULL,
    step      TEXT NOT NULL,
    block_no  INTEGER NOT NULL,
    commit_no INTEGER NOT NULL,
    data      BLOB NOT NULL,
    PRIMARY KEY (task_id, step, block_no, commit_no)
);

CREATE TABLE task_input (
    task_id INTEGER NOT NULL,
    step    TEXT NOT NULL,
    sha256  TEXT NOT NULL,
    PRIMARY KEY (task_id, step)
);
CREATE INDEX task_input_sum ON task_input (sha256, task_id);

-- A row outlives its task, or the file, if still in taken/, would be delivered again.
CREATE TABLE task_drop (
    drop_key  TEXT PRIMARY KEY,
    task_id   INTEGER UNIQUE,
    dir       TEXT NOT NULL,
    path      TEXT NOT NULL,
    next_path TEXT
);
CREATE INDEX task_drop_next ON task_drop (next_path) WHERE next_path IS NOT NULL;
CREATE INDEX task_drop_path ON task_drop (path);

CREATE TABLE node (
    node_id    TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    slots      INTEGER NOT NULL,
    tickets    INTEGER NOT NULL,
    timeout_ms INTEGER NOT NULL,
    beat_ms    INTEGER NOT NULL,
    started_at TIMESTAMP NOT NULL
);

CREATE VIEW task_request AS
SELECT t.task_id, d.task_name,
       (SELECT description FROM alert WHERE instance_pk = t.task_id ORDER BY alert_id LIMIT 1) AS description,
       t.process_id, t.priority, t.due_at
FROM taskinstance t JOIN taskdefinition d USING (task_definition_id);

-- +goose StatementBegin
CREATE TRIGGER task_request_insert INSTEAD OF INSERT ON task_request BEGIN
    SELECT RAISE(ABORT, 'no definition has this task_name. See SELECT task_name FROM taskdefinition')
    WHERE NOT EXISTS (SELECT 1 FROM taskdefinition WHERE task_name = NEW.task_name);
    INSERT INTO taskinstance (task_definition_id, process_id, priority, due_at)
    SELECT task_definition_id, NEW.process_id, coalesce(NEW.priority, 100), coalesce(NEW.due_at, strftime('%Y-%m-%d %H:%M:%f'))
    FROM taskdefinition WHERE task_name = NEW.task_name;
    INSERT INTO alert (instance_pk, description) VALUES (last_insert_rowid(), NEW.description);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER taskinstance_insert AFTER INSERT ON taskinstance BEGIN
    SELECT RAISE(ABORT, 'no definition has this task_definition_id. See the table taskdefinition')
    WHERE NOT EXISTS (SELECT 1 FROM taskdefinition WHERE task_definition_id = NEW.task_definition_id);
    SELECT RAISE(ABORT, 'there is no such status. Leave it out, which means New')
    WHERE NOT EXISTS (SELECT 1 FROM task_transition WHERE new_status = NEW.status);
    UPDATE taskinstance SET process_id = coalesce(process_id, task_id), due_at = strftime('%Y-%m-%d %H:%M:%f', due_at)
    WHERE task_id = NEW.task_id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER taskinstance_edit AFTER UPDATE OF due_at, process_id ON taskinstance
WHEN NEW.due_at <> strftime('%Y-%m-%d %H:%M:%f', NEW.due_at) OR NEW.process_id IS NULL BEGIN
    UPDATE taskinstance SET process_id = coalesce(process_id, task_id), due_at = strftime('%Y-%m-%d %H:%M:%f', due_at)
    WHERE task_id = NEW.task_id;
END;
-- +goose StatementEnd

-- mdmbatch notes in task_run.status the status that it is about to set; that tells its changes from a user's.
-- The note is good for one change.
-- +goose StatementBegin
CREATE TRIGGER taskinstance_status BEFORE UPDATE OF status ON taskinstance WHEN NEW.status <> OLD.status BEGIN
    SELECT RAISE(ABORT, 'this change of status makes no sense. Set Stopping to stop a task, New to resume a Stopped or Failed one, or Terminated to cancel one that has not completed')
    WHERE NOT EXISTS (SELECT 1 FROM task_transition WHERE old_status = OLD.status AND new_status = NEW.status
        AND (by_user OR NEW.status = (SELECT status FROM task_run WHERE task_id = OLD.task_id)));
    UPDATE task_run SET status = NULL WHERE task_id = OLD.task_id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER taskinstance_cancel AFTER UPDATE OF status ON taskinstance
WHEN NEW.status = 'Terminated' AND OLD.status <> 'Terminated' BEGIN
    UPDATE taskinstance SET waiting_for = NULL, updated_at = strftime('%Y-%m-%d %H:%M:%f'), ended_at = strftime('%Y-%m-%d %H:%M:%f'),
        status = 'Terminated', reason = iif(task_id = NEW.task_id, reason, 'task ' || NEW.task_id || ' of its chain was cancelled')
    WHERE task_id = NEW.task_id OR task_id IN (
        SELECT task_id FROM taskinstance
        WHERE process_id = NEW.process_id AND status NOT IN ('Completed', 'Completed With Errors', 'Terminated')
          AND (OLD.status <> 'New' OR (priority, task_definition_id, task_id) > (NEW.priority, NEW.task_definition_id, NEW.task_id))
          AND +status = 'New');
    -- A task that has run has counts and files to put right.
    UPDATE task_run SET active = TRUE WHERE task_id = NEW.task_id AND NEW.total > 0;
END;
-- +goose StatementEnd

-- A dropped file has to be moved to failed/. A trigger of its own also fires for the rest of a chain.
-- +goose StatementBegin
CREATE TRIGGER taskinstance_cancel_drop AFTER UPDATE OF status ON taskinstance
WHEN NEW.status = 'Terminated' AND OLD.status <> 'Terminated' BEGIN
    UPDATE task_run SET active = TRUE WHERE task_id = (SELECT task_id FROM task_drop WHERE task_id = NEW.task_id);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER taskinstance_delete BEFORE DELETE ON taskinstance BEGIN
    SELECT RAISE(ABORT, 'this task is running. Cancel it first')
    WHERE EXISTS (SELECT 1 FROM task_run WHERE task_id = OLD.task_id AND active);
    SELECT RAISE(ABORT, 'the rest of this task''s chain waits for it, and would start. Cancel it first')
    WHERE OLD.status IN ('Stopped', 'Failed', 'Validated') AND EXISTS (SELECT 1 FROM taskinstance WHERE process_id = OLD.process_id
        AND status NOT IN ('Completed', 'Completed With Errors', 'Terminated') AND +status = 'New');
    DELETE FROM alert WHERE instance_pk = OLD.task_id;
    DELETE FROM task_run WHERE task_id = OLD.task_id;
    DELETE FROM task_step WHERE task_id = OLD.task_id;
    DELETE FROM task_step_facts WHERE task_id = OLD.task_id;
    DELETE FROM task_input WHERE task_id = OLD.task_id;
    UPDATE task_drop SET task_id = NULL WHERE task_id = OLD.task_id;
    DELETE FROM task_block WHERE task_id = OLD.task_id;
    DELETE FROM task_failure WHERE task_id = OLD.task_id;
    DELETE FROM task_capture WHERE task_id = OLD.task_id;
END;
-- +goose StatementEnd
