package cluster

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/engine"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func options(t *testing.T, url string) Options {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Batch.properties")
	must(t, os.WriteFile(path, nil, 0o600))
	file, err := config.Load(path)
	must(t, err)
	s, err := store.Open(t.Context(), url, time.Minute)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	logs, err := logging.New(config.Log{Level: "error"}, io.Discard, "test")
	must(t, err)
	return Options{Store: s, Config: func() *config.File { return file }, Logs: logs}
}

// River leaves a job running when the reply to its fetch is lost, or its end cannot be stored.
func TestAnEventLeftRunningIsPostedAgain(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	o := options(t, url)
	_, err := testdb.Open(t, url).ExecContext(t.Context(), `INSERT INTO river_job (kind, queue, args, max_attempts, state, attempt, attempted_at)
		VALUES ('post_event', $1, '{}', 14, 'running', 1, now() - interval '5 minutes')`, store.EventQueue)
	must(t, err)

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	o.Post = func(context.Context, task.Event) error { stop(); return nil }
	must(t, Run(ctx, o))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Error("the event was not posted")
	}
}

// Only River's leader cleans up, and the node of a command is never that.
func TestACommandLeavesNothingInRiversTables(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) {
		o := options(t, url)
		db := testdb.Open(t, url)
		_, err := db.ExecContext(t.Context(), `INSERT INTO river_job (kind, queue, args, max_attempts, state, finalized_at)
			VALUES ('post_event', $1, '{}', 14, 'completed', CURRENT_TIMESTAMP)`, store.EventQueue)
		must(t, err)
		o.Only, err = o.Store.Insert(t.Context(), store.NewTask{DefinitionID: 80, Comment: "c", CreatedBy: "test"})
		must(t, err)

		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		o.Work = func(context.Context, engine.Job) { stop() }
		must(t, Run(ctx, o))
		var jobs, queues int
		must(t, db.QueryRowContext(t.Context(), `SELECT (SELECT count(*) FROM river_job), (SELECT count(*) FROM river_queue WHERE name <> $1)`, store.EventQueue).Scan(&jobs, &queues))
		if jobs != 0 || queues != 0 {
			t.Errorf("%d jobs and %d queues are left", jobs, queues)
		}
	})
}
