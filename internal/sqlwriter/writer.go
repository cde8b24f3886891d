package sqlwriter

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// A Writer gives records to the SQL writers of one step. It is safe for concurrent use.
type Writer struct {
	target *Target
	layout *block.Layout
	sinks  []*sink
	// linked says that one record may need another of its block, as when a table refers to itself.
	linked bool
	// stride is what the last block learned of the gaps between faults.
	stride atomic.Pointer[stride]
}

// A sink is one entry of a step's `write`.
type sink struct {
	at       taskdef.At
	position int
	// sql takes one record.
	sql    string
	params []param
	// table is nil for a statement.
	table *table
	// copySQL is not empty if COPY can stand in for sql.
	copySQL  string
	needsRow bool
	// byName marks a table with no `columns`.
	byName bool
}

// A param is an operand and the place that it goes to.
type param struct {
	taskdef.Operand
	column
}

// value returns null for an empty value too, unless it goes into text.
func (p *param) value(rec *record.Record) (text string, null bool) {
	text, null = p.Value(rec)
	return text, null || text == "" && !p.text
}

// A Guard lets the caller stop a block. Either function may be nil. On SQLite they run while the
// file is locked for writing, so they must not write to it.
type Guard struct {
	// Reject is called once for each reject found. False means that the skip limit is reached.
	Reject func() bool
	// Commit is called just before COMMIT. Its error rolls back, and is returned as it is.
	Commit func() error
}

// ErrSkipLimit means that a Guard refused a reject, and that the block was rolled back.
var ErrSkipLimit = errors.New("the skip limit is reached")

// Prepare checks the tables and statements among writes against the database. It changes nothing.
func (t *Target) Prepare(ctx context.Context, writes []taskdef.Write, layout *block.Layout, src template.Sources) (*Writer, error) {
	w := &Writer{target: t, layout: layout}
	w.stride.Store(&stride{})
	for i, write := range writes {
		if write.Table == nil && write.Statement == nil {
			continue
		}
		s := &sink{at: write.At, position: i}
		if err := t.prepareSink(ctx, s, write, src); err != nil {
			return nil, write.Errorf("%w", err)
		}
		w.sinks = append(w.sinks, s)
		w.linked = len(w.sinks) > 1 || s.table == nil || s.table.linked
	}
	for _, s := range w.sinks {
		if err := w.checkNothingLost(s); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (t *Target) prepareSink(ctx context.Context, s *sink, write taskdef.Write, src template.Sources) error {
	if !t.exists() {
		return t.explain(ctx, errors.New("its SQLite file does not exist. Correct the path, or create the tables in a script step"))
	}
	conn, err := t.db.Conn(ctx)
	if err != nil {
		return t.explain(ctx, err)
	}
	defer conn.Close()
	if write.Table != nil {
		if s.table, err = t.describe(ctx, conn, write.Table.Name); err != nil {
			return t.explain(ctx, err)
		}
		if err := s.fillTable(write.Table, src); err != nil {
			return err
		}
	} else {
		bound, err := taskdef.BindStatement(write.Statement.SQL, src)
		if err != nil {
			return err
		}
		s.sql, s.needsRow = bound.SQL, !write.Statement.AnyRows
		for _, o := range bound.Operands {
			s.params = append(s.params, param{Operand: o})
		}
	}
	return t.explain(ctx, t.compile(ctx, conn, s))
}

// Write commits m and the Ready entries in one transaction, and returns the records that it left out,
// in order. If m is there already, it writes nothing, calls no guard, and returns the rejects that m holds.
// Of the errors, only ErrSkipLimit comes with rejects.
func (w *Writer) Write(ctx context.Context, m Marker, entries []block.Entry, g Guard) (rejects []Reject, err error) {
	t := w.target
	if err := t.ensureMarkerTable(ctx); err != nil {
		return nil, err
	}
	notReady := func(e block.Entry) bool { return e.State != block.Ready }
	if slices.ContainsFunc(entries, notReady) {
		entries = slices.DeleteFunc(slices.Clone(entries), notReady)
	}
	err = t.transact(ctx, true, func(conn *sql.Conn) error {
		fresh, err := t.claim(ctx, conn, m)
		if err != nil {
			return err
		}
		if !fresh {
			rejects, err = loadRejects(ctx, conn, m)
			return cmp.Or(t.explain(ctx, err), errCommittedBefore)
		}
		if rejects, err = w.sift(ctx, conn, entries, g); errors.Is(err, ErrSkipLimit) {
			return err
		}
		if err == nil {
			err = storeRejects(ctx, conn, m, rejects)
		}
		if err == nil {
			err = t.checkDurable(ctx, conn)
		}
		if err != nil || g.Commit == nil {
			return t.explain(ctx, err)
		}
		return g.Commit()
	})
	if err != nil && !errors.Is(err, ErrSkipLimit) {
		return nil, err
	}
	return rejects, err
}

func (w *Writer) sift(ctx context.Context, conn *sql.Conn, entries []block.Entry, g Guard) ([]Reject, error) {
	b, err := w.target.batcher(ctx, conn, w)
	if err != nil {
		return nil, err
	}
	defer b.close()
	s := sieve{batcher: b, stride: *w.stride.Load(), linked: w.linked, allow: g.Reject}
	err = s.run(ctx, entries)
	w.stride.Store(new(s.stride))
	slices.SortFunc(s.rejects, func(a, b Reject) int { return cmp.Compare(a.No, b.No) })
	return s.rejects, err
}
