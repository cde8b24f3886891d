package deliver

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
)

// A Loading is one run of the SQL writers of one step. It needs no reservations: each unit commits in
// the target together with a marker, and a unit that finds its marker only reads what became of it.
type Loading struct {
	Run  *store.Run
	Step *store.Step
	// Writer is nil for a step that writes only files. Its records succeed as they are.
	Writer *sqldb.Writer
	// Writers is how many units are written at once, or config.Auto.
	Writers  int
	Settings *config.Settings
	// Key is the task's part of each marker.
	Key   string
	Owned func(time.Time) bool
	Log   *zap.Logger
	Meter Meter
}

// A unit is the pending records of one block that are in one pass. That set never changes until all
// of it is settled, which is what makes its marker mean something.
type unit struct {
	marker  sqldb.Marker
	records []*stagedRecord
	rejects []sqldb.Reject
	err     error
	took    time.Duration
}

type loader struct {
	Loading
	journal journal
	// failuresLeft is shared by the units that are being written.
	failuresLeft atomic.Int64
	write        func(ctx context.Context, u *unit) ([]sqldb.Reject, error)
}

// errPassedOver leaves a unit pending.
var errPassedOver = errors.New("passed over")

// Load writes every pending record. When stop ends, the open transactions are rolled back.
func Load(ctx, stop context.Context, l Loading) error {
	ld := newLoader(l)
	if ld.failuresLeft.Load() <= 0 {
		return failureLimitReached(l.Settings)
	}
	ld.write = ld.writeUnit
	return ld.run(ctx, stop)
}

// Reconcile settles the units that the target has committed and the ledger does not know of. It
// writes nothing to the target.
func Reconcile(ctx, stop context.Context, l Loading, target *sqldb.Target) error {
	markers, err := target.Committed(stop, l.Key, l.Step.Name)
	if err != nil || len(markers) == 0 {
		return err
	}
	committed := map[sqldb.Marker]bool{}
	for _, m := range markers {
		committed[m] = true
	}
	ld := newLoader(l)
	ld.write = func(ctx context.Context, u *unit) ([]sqldb.Reject, error) {
		if !committed[u.marker] {
			return nil, errPassedOver
		}
		return target.Rejects(ctx, u.marker)
	}
	return ld.run(ctx, stop)
}

func newLoader(l Loading) *loader {
	ld := &loader{Loading: l, journal: newJournal(l.Run, l.Step, nil, l.Meter)}
	ld.failuresLeft.Store(failuresLeft(l.Step, l.Settings))
	return ld
}

func (ld *loader) run(ctx, stop context.Context) (halt error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop, rollBack := context.WithCancelCause(stop)
	defer rollBack(nil)
	blocks := newFeeder(ld.Run, ld.Step).feed(ctx)
	done := make(chan *unit)
	crew := newCrew(ld.Writers)
	var waiting []*unit
	for working := 0; ; {
		for halt = cmp.Or(halt, context.Cause(stop)); halt == nil && working < crew.size && (len(waiting) > 0 || blocks != nil); {
			if len(waiting) == 0 {
				select {
				case b := <-blocks:
					if waiting, halt = ld.units(b.records), b.err; len(b.records) == 0 {
						blocks = nil
					}
				case <-stop.Done():
					halt = context.Cause(stop)
				}
				continue
			}
			u := waiting[0]
			waiting, working = waiting[1:], working+1
			go func() {
				start := time.Now()
				u.rejects, u.err = ld.write(stop, u)
				u.took = time.Since(start)
				done <- u
			}()
		}
		ld.journal.sampler.setInFlight(working)
		// The next units are under way, so the target does not wait for this commit.
		if ld.journal.dirty {
			if err := ld.Run.Commit(ctx, ld.journal.take()); err != nil {
				halt = err
			}
		}
		if halt != nil {
			rollBack(halt)
		}
		if working == 0 {
			return halt
		}
		u := <-done
		working--
		if ld.Writer != nil {
			ld.journal.sampler.observe(u.took)
		}
		if err := ld.settle(u); stop.Err() == nil {
			halt = cmp.Or(halt, err)
		}
		crew.observe(time.Now(), len(u.records), ld.Log)
	}
}

// units splits the records of a block by pass.
func (ld *loader) units(records []stagedRecord) (units []*unit) {
	byPass := map[int]*unit{}
	for i := range records {
		rec := &records[i]
		if !rec.send {
			ld.Step.Ledger.Skip(rec.No)
			continue
		}
		if byPass[rec.pass] == nil {
			byPass[rec.pass] = &unit{marker: sqldb.Marker{Run: ld.Key, Step: ld.Step.Name, Block: rec.block, Pass: rec.pass}}
		}
		byPass[rec.pass].records = append(byPass[rec.pass].records, rec)
	}
	for _, pass := range slices.Sorted(maps.Keys(byPass)) {
		units = append(units, byPass[pass])
	}
	return units
}

func (ld *loader) writeUnit(ctx context.Context, u *unit) (rejects []sqldb.Reject, err error) {
	if ld.Writer == nil {
		return nil, nil
	}
	entries := make([]block.Entry, len(u.records))
	for i, rec := range u.records {
		entries[i] = rec.Entry
	}
	err = Persist(ctx, ld.Run, ld.Settings, ld.Log, func() (err error) {
		var counted int64
		rejects, err = ld.Writer.Write(ctx, u.marker, entries, sqldb.Guard{
			Reject: func() bool {
				counted++
				return ld.failuresLeft.Add(-1) > 0
			},
			Commit: CommitGuard(ld.Owned),
		})
		// A unit that found its marker has counted none of its rejects, and one that is repeated all of them.
		if err == nil || errors.Is(err, sqldb.ErrSkipLimit) {
			counted -= int64(len(rejects))
		}
		ld.failuresLeft.Add(counted)
		return err
	})
	return rejects, err
}

// settle notes what became of a unit, and returns why the step cannot go on, if it cannot.
func (ld *loader) settle(u *unit) error {
	rolledBack := errors.Is(u.err, sqldb.ErrSkipLimit)
	if errors.Is(u.err, errPassedOver) {
		return nil
	} else if u.err != nil && !rolledBack {
		return u.err
	}
	rejects := make(map[int64]sqldb.Reject, len(u.rejects))
	for _, r := range u.rejects {
		rejects[r.No] = r
	}
	for _, rec := range u.records {
		if r, ok := rejects[rec.No]; ok {
			ld.journal.fail(rec, task.RecordFailed, r.Code, r.Reason)
		} else if !rolledBack {
			ld.journal.succeed(rec, nil)
		}
	}
	if len(rejects) > 0 {
		ld.Log.Warn("the database rejected records", logging.Event("block.rejects"),
			zap.Int64("block", u.marker.Block), zap.Int("failed", len(rejects)), zap.String("reason_code", u.rejects[0].Code))
	}
	if rolledBack {
		return failureLimitReached(ld.Settings)
	}
	return nil
}
