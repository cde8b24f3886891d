package deliver

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/taskdef"
)

// tables is the destination of a step with SQL writers. It needs no reservations and leaves no doubt: each
// unit commits in the datasource together with a marker, and a unit that finds its marker only reads it.
type tables struct{ sqlWriters }

func (t *tables) check(stop context.Context, in Input) error {
	if len(in.Layout.Fields) == 0 {
		return nil // the input is empty, and has no fields to hold against the tables
	}
	if err := t.prepare(stop, t.Plan.Datasource, t.Plan.Spec.Write, in); err != nil {
		return err
	}
	return t.writer.CheckSet(transform.Unused(t.Plan.Spec))
}

// deliver rolls the open transactions back when stop ends.
func (t *tables) deliver(ctx, stop context.Context, step *store.Step, writers *plan.Writers) error {
	if t.writer == nil {
		return (&nowhere{t.Assignment}).deliver(ctx, stop, step, writers)
	}
	l := newLoader(t.Assignment, step, t.concurrency())
	if l.failuresLeft.Load() <= 0 {
		return failureLimitReached(l.settings())
	}
	l.timed = true
	write := func(stop context.Context, u *unit) ([]sqldb.Reject, error) { return t.write(stop, l, u) }
	if step.Ledger.Pending == 0 {
		return l.run(ctx, stop, write)
	}
	// After a loss, an operator may have resolved records as succeeded, and those have no marker.
	hasWritten := step.Ledger.Succeeded > 0 && len(step.Facts.Losses) == 0
	guard := t.guardSite(step, t.target)
	if err := guard.enter(ctx, stop, hasWritten); err != nil {
		return err
	}
	err := l.run(ctx, stop, write)
	switch {
	case step.Ledger.Succeeded > 0:
	case err != nil:
		guard.leaveIfUnused(ctx, stop)
	default:
		// The database has refused every record, so they may all go to another.
		step.Facts.Site = store.Site{}
		err = t.Run.Save(ctx, step)
	}
	return err
}

// concurrency returns how many units are written at once, or config.Auto.
func (t *tables) concurrency() int {
	if sqldb.SingleWriter(*t.Plan.Datasource) {
		return 1
	}
	// Several writers commit blocks in any order, which auto risks only for plain inserts.
	orderMatters := slices.ContainsFunc(t.Plan.Spec.Write, func(w taskdef.Write) bool {
		return w.Statement != nil || w.Table != nil && len(w.Table.Key) > 0
	})
	number := t.Plan.Settings.WriterNumber
	if number == config.Auto && orderMatters {
		return 1
	}
	return number
}

// write commits one unit, and takes its rejects from the failures that the step has left.
func (t *tables) write(stop context.Context, l *loader, u *unit) (rejects []sqldb.Reject, err error) {
	entries := make([]block.Entry, len(u.records))
	for i, rec := range u.records {
		entries[i] = rec.Entry
	}
	err = t.keepTrying(stop, func() (err error) {
		// Rejects are taken as they are found, so that all units together stop at the limit.
		var taken int64
		mayReject := func() bool {
			taken++
			return l.failuresLeft.Add(-1) > 0
		}
		rejects, err = t.writer.Write(stop, u.marker, entries, sqldb.Guard{Reject: mayReject, Commit: t.checkOwned})

		// What was taken is then put right. An attempt that failed gives all back, and one that found its
		// marker has taken nothing yet for the rejects that the marker lists.
		var standing int64
		if err == nil || errors.Is(err, sqldb.ErrSkipLimit) {
			standing = int64(len(rejects))
		}
		l.failuresLeft.Add(taken - standing)
		return err
	})
	return rejects, err
}

// recover settles the units that the datasource has committed and the ledger does not know of. If the
// datasource cannot be asked, their records stay pending, and a restart finds their markers.
func (t *tables) recover(ctx context.Context, step *store.Step) error {
	if step.Ledger.Pending == 0 {
		return nil
	}
	if err := t.settleCommitted(ctx, step); err != nil {
		t.Log.Warn("the datasource could not be asked what it has committed; some pending records may be written", logging.Event("step.unreconciled"), zap.Error(err))
	}
	return nil
}

func (t *tables) settleCommitted(ctx context.Context, step *store.Step) error {
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	target, err := t.openDatasource(t.Plan.Datasource)
	if err != nil {
		return err
	}
	defer target.Close()
	found, err := t.guardSite(step, target).locate(asking)
	if err != nil || len(found.Markers) == 0 {
		return err
	}
	committed := map[sqldb.Marker]bool{}
	for _, m := range found.Markers {
		committed[m] = true
	}
	readMarker := func(stop context.Context, u *unit) ([]sqldb.Reject, error) {
		if !committed[u.marker] {
			return nil, errStaysPending
		}
		return target.Rejects(stop, u.marker)
	}
	return newLoader(t.Assignment, step, t.concurrency()).run(ctx, asking, readMarker)
}

func (t *tables) untouched(ctx context.Context, step *store.Step) bool {
	return step.Ledger.Succeeded == 0 && t.HasNoMarker(ctx, step)
}
