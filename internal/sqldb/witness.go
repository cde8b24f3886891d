package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"mdmbatch/problem"
)

// A witness is the first marker that a Target has committed. A later connection may reach another of
// the URL's hosts, or whatever a name or a pooler leads to by then. If that has the marker, it is the same database.
type witness struct {
	marker atomic.Pointer[Marker]
	// seenBy holds the driver's connections that have found the marker, so that each looks only once.
	seenBy sync.Map
}

// checkSameDatabase refuses a connection that does not see what the Target has written so far.
func (t *Target) checkSameDatabase(ctx context.Context, conn *sql.Conn) error {
	m := t.witness.marker.Load()
	if m == nil {
		return nil
	}
	var key any
	err := conn.Raw(func(driverConn any) error {
		key = driverConn
		return nil
	})
	if _, seen := t.witness.seenBy.Load(key); seen || err != nil {
		return t.explain(ctx, err)
	}
	query := "SELECT 1 FROM " + t.markerTable + t.withParameters(whereMarker)
	err = conn.QueryRowContext(ctx, query, m.Run, m.Step, m.Block, m.Pass).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return problem.Errorf("datasource %s: a new connection has reached a database that lacks what was written before, so nothing more was written. "+
			"Have the datasource lead to the first one again, and restart the task", t.settings.Name)
	}
	if err == nil {
		t.witness.seenBy.Store(key, true)
	}
	return t.explain(ctx, err)
}
