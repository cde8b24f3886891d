package deliver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/problem"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
)

// askTimeout bounds a question to a datasource that the run can do without.
const askTimeout = 10 * time.Second

var errNotOwned = errors.New("this node is not sure that the task is still its own")

// sqlWriters is a list of SQL writers, with the connection to their datasource.
type sqlWriters struct {
	*Assignment
	// target and writer are nil until they are prepared.
	target *sqldb.Target
	writer *sqldb.Writer
}

// prepare checks the writers against the datasource and binds them to the input, anew at each call.
func (w *sqlWriters) prepare(stop context.Context, ds *config.Datasource, writes []taskdef.Write, in Input) error {
	if w.target == nil {
		target, err := w.openDatasource(ds)
		if err != nil {
			return err
		}
		w.target = target
	}
	sources := w.Plan.Sources(in.Context, in.Layout.Fields, in.Name)
	return w.keepTrying(stop, func() (err error) {
		w.writer, err = w.target.Prepare(stop, writes, in.Layout, sources)
		return err
	})
}

func (w *sqlWriters) close() {
	if w.target != nil {
		_ = w.target.Close()
	}
}

func (a *Assignment) openDatasource(ds *config.Datasource) (*sqldb.Target, error) {
	return sqldb.OpenTarget(*ds, a.NodeTimeout)
}

// HasNoMarker reports whether the step's datasource says that it has committed nothing of the step. The
// ledger cannot tell that, since a run may have died between the two commits.
func (a *Assignment) HasNoMarker(ctx context.Context, step *store.Step) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	target, err := a.openDatasource(a.Plan.Datasource)
	if err != nil {
		return false
	}
	defer target.Close()
	guard := a.guardSite(step, target)
	found, err := guard.locate(ctx)
	return err == nil && len(found.Markers) == 0 && guard.change(found, false) == ""
}

// checkOwned is the check before a commit in a datasource. The marker makes a stale node's commit
// harmless; this keeps it from writing for a task that has since been cancelled.
func (a *Assignment) checkOwned() error {
	if !a.Owned(time.Now()) {
		return errNotOwned
	}
	return nil
}

// keepTrying repeats work on a datasource after a lost connection or a deadlock, for up to
// Submitter.outageLimit. If the outage lasts, the task shows that it waits for the datasource.
func (a *Assignment) keepTrying(stop context.Context, work func() error) error {
	limit := a.Plan.Settings.Submitter.OutageLimit
	complain := logging.Throttled(a.Log, "the datasource did not take the work; trying again", "target.paused")
	var firstFailure time.Time
	paused := false
	for attempt := 1; ; attempt++ {
		err := work()
		switch {
		case err == nil:
			if paused {
				_ = a.Run.Pause(stop, "") // the work is done, and must be settled whatever becomes of this
			}
			return nil
		case stop.Err() != nil:
			return context.Cause(stop)
		case !errors.Is(err, errNotOwned) && !sqldb.Transient(err):
			return err
		case attempt == 1:
			firstFailure = time.Now()
		case time.Since(firstFailure) > limit:
			return problem.Errorf("the datasource has taken nothing for %s (Submitter.outageLimit): %w. Restart the task when it is back", limit, err)
		}
		complain(err)
		if !paused && time.Since(firstFailure) >= outageAfter {
			paused = true
			if err := a.Run.Pause(stop, "the datasource: "+err.Error()); err != nil {
				return cmp.Or(context.Cause(stop), err)
			}
		}
		select {
		case <-stop.Done():
			return context.Cause(stop)
		case <-time.After(submitter.Backoff(attempt)):
		}
	}
}
