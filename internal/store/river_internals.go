package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
)

// This file holds all that relies on River beyond its client's API: one message and two statements.
// Each has a test in river_internals_test.go that fails when River changes it.

// RiverDriverFor returns the driver for a River client that works the given queue. A call of fetchNow
// makes that client look for the queue's jobs at once.
//
// The client's API has no such call for a job that is inserted in a transaction, as every run is. River
// would find it by notifications, which it reads every 50 ms on SQLite and cannot receive through
// lib/pq, or else at its next poll. Each slot then starts one task per poll: with River's own driver,
// the benchmark's scenario "tasks" fell to 15 a second on PostgreSQL, against a goal of 100. Polling often
// enough would cost an idle daemon hundreds of statements a second.
func (s *Store) RiverDriverFor(queue string) (driver riverdriver.Driver[*sql.Tx], fetchNow func()) {
	listener := &localListener{queue: queue, inserted: make(chan struct{}, 1)}
	return localDriver{Driver: s.riverDriver(), listener: listener}, listener.notify
}

// A localDriver sends no notifications through the database, and takes them only from its own process.
type localDriver struct {
	riverdriver.Driver[*sql.Tx]
	listener *localListener
}

func (localDriver) SupportsListener() bool     { return true }
func (localDriver) SupportsListenNotify() bool { return false }

func (d localDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.listener
}

// A localListener hands River the notification that River itself sends when a queue has a new job.
type localListener struct {
	queue    string
	inserted chan struct{}
}

func (l *localListener) notify() {
	select {
	case l.inserted <- struct{}{}:
	default: // One is waiting already, and a fetch takes all the jobs that there are.
	}
}

func (l *localListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.inserted:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue":%q}`, l.queue)}, nil
	}
}

// A localListener has no connection and one topic, which leaves the rest of River's interface nothing to do.

func (*localListener) Close(context.Context) error            { return nil }
func (*localListener) Connect(context.Context) error          { return nil }
func (*localListener) Listen(context.Context, string) error   { return nil }
func (*localListener) Unlisten(context.Context, string) error { return nil }
func (*localListener) Ping(context.Context) error             { return nil }
func (*localListener) Schema() string                         { return "" }
func (*localListener) SetAfterConnectExec(string)             {}

// deleteQueue removes the row that River keeps for a queue. The client has no call for that, and leaves
// it to River's leader. A home in which only commands run has no leader, and would gain a row for each command.
func (t *tx) deleteQueue(name string) error {
	return t.exec(`DELETE FROM river_queue WHERE name = $1`, name)
}

// riverVersion returns the last of River's migrations that the database has had. River's migrator answers
// a version that it does not know with an error like any other, so that we could not tell the user to upgrade.
func (s *Store) riverVersion(ctx context.Context) (version int64, err error) {
	err = s.writer.QueryRowContext(ctx, `SELECT max(version) FROM river_migration WHERE line = 'main'`).Scan(&version)
	return version, err
}
