package cluster

import (
	"bytes"
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/engine"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/testdb"
)

// A logHook calls a function for each line of the log that has an event.
type logHook struct {
	event string
	call  func()
}

func (h logHook) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(h.event)) {
		h.call()
	}
	return len(line), nil
}

func (o *Options) onEvent(t *testing.T, event string, call func()) {
	t.Helper()
	var err error
	o.Logs, err = logging.New(config.Log{Level: "info"}, logHook{event, call}, "test")
	must(t, err)
}

// runWithoutPolls runs a daemon with one task, until Work has been called so many times.
func runWithoutPolls(t *testing.T, o Options, calls int) {
	t.Helper()
	o.Config().Settings.PollInterval = time.Hour
	_, err := o.Store.Insert(t.Context(), store.NewTask{DefinitionID: 80, Comment: "c", CreatedBy: "test"})
	must(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	o.Purged = func(context.Context) error { return nil }
	o.Work = func(context.Context, engine.Job) {
		calls--
		if calls == 0 {
			stop()
		}
	}
	must(t, Run(ctx, o))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Error("the task waits for the next poll")
	}
}

func TestADaemonCanBeWokenOnceItHasStarted(t *testing.T) {
	t.Parallel()
	o := options(t, testdb.SQLite(t))
	dialed := errors.New("the daemon has not logged its start")
	o.onEvent(t, "node.started", func() {
		nodes, err := o.Store.Nodes(t.Context())
		must(t, err)
		var conn net.Conn
		conn, dialed = new(net.Dialer).DialContext(t.Context(), "unix", wakeAddress(nodes[0].ID))
		if dialed == nil {
			_ = conn.Close()
		}
	})
	runWithoutPolls(t, o, 1)
	must(t, dialed)
}

func TestARoundThatFailsIsTriedAgainBeforeTheNextPoll(t *testing.T) {
	t.Parallel()
	url := testdb.SQLite(t)
	o := options(t, url)
	db := testdb.Open(t, url)
	_, err := db.ExecContext(t.Context(), `CREATE TRIGGER busy BEFORE INSERT ON task_run BEGIN SELECT RAISE(FAIL, 'not now'); END`)
	must(t, err)
	o.onEvent(t, "not now", func() {
		_, err := db.ExecContext(t.Context(), `DROP TRIGGER busy`)
		must(t, err)
	})
	runWithoutPolls(t, o, 1)
}

// Work stores nothing here, so to the heartbeat its job is one that River has never handed out.
func TestATaskThatIsFreedIsAdmittedBeforeTheNextPoll(t *testing.T) {
	t.Parallel()
	runWithoutPolls(t, options(t, testdb.SQLite(t)), 2)
}
