// Package stage reads an input once, in order, checks each record, and stores the values as blocks.
// It has no effect outside the database, so after a crash or a bad input it simply starts again.
package stage

import (
	"cmp"
	"context"
	"errors"
	"io"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// Checks may refuse an input, which is then not staged. Either may be nil.
type Checks struct {
	// Layout is called before any record is read.
	Layout func(*store.Facts) error
	// File is called after the last record of a file, when the facts have its checksums.
	File func(*store.Facts) error
}

// Run stages a step, and changes values, the job's context, as its rules say. It stops reading when
// stop ends; ctx governs the database.
func Run(ctx, stop context.Context, run *store.Run, step *plan.Step, values record.Context, checks Checks) (*store.Step, error) {
	w := &writer{run: run, stop: stop, next: store.Staging{Step: step.Spec.Name, First: true}, blockSize: step.Settings.CommitInterval}
	facts, err := read(ctx, stop, step, values, w, checks)
	if err = cmp.Or(w.wait(), err); err != nil {
		return nil, cmp.Or(run.Discard(ctx), context.Cause(stop), err)
	}
	return &store.Step{Name: w.next.Step, Pass: 1, Ledger: ledger.Start(w.next.Counts), Facts: *facts}, nil
}

func read(ctx, stop context.Context, step *plan.Step, values record.Context, w *writer, checks Checks) (*store.Facts, error) {
	in, err := Open(stop, step, values)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	facts := &store.Facts{
		Setup:  store.Setup{Settings: step.Settings.Values, Context: values},
		Staged: store.Staged{Layout: in.Layout, Input: in.Source.Name, Query: in.Source.Query, Submits: step.Submit != nil, Folder: step.Folder},
	}
	facts.BindTo(step.Systems())
	if facts.Submits {
		facts.AddCaptures(step.Settings.Submitter.CaptureColumns)
	}
	if checks.Layout != nil {
		if err := checks.Layout(facts); err != nil {
			return nil, err
		}
	}
	var rec record.Record
	for {
		state, reject, err := in.Next(&rec)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if rec.No%256 == 0 && stop.Err() != nil {
			return nil, stop.Err()
		}
		if err := w.add(ctx, &in.Layout, &rec, state, reject); err != nil {
			return nil, err
		}
	}
	if facts.SHA256, err = in.Finish(); err != nil {
		return nil, err
	}
	if checks.File != nil {
		facts.Unpacked = unpackedChecksum(in.reading.file)
		if err := checks.File(facts); err != nil {
			return nil, err
		}
	}
	w.next.Facts = facts
	return facts, w.flush(ctx)
}

// A writer stores one block while the next is being read.
type writer struct {
	// stop ends the wait for a database that cannot take a block.
	stop      context.Context
	run       *store.Run
	blockSize int
	builder   block.Builder
	next      store.Staging
	storing   chan error
	stamp     string
}

func (w *writer) add(ctx context.Context, layout *block.Layout, rec *record.Record, state block.State, reject *record.Reject) error {
	if w.builder.Len() >= w.blockSize || w.builder.Full() {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	w.builder.Add(state, rec)
	switch state {
	case block.Ready:
		w.next.Counts.Add(task.RecordPending, 1)
	case block.Filtered:
		w.next.Counts.Add(task.RecordFiltered, 1)
	case block.Rejected, block.Broken:
		w.next.Counts.Add(task.RecordFailed, 1)
		w.next.Rejects = append(w.next.Rejects, rejected(w.next.Step, layout, rec, reject))
	}
	return nil
}

func rejected(step string, layout *block.Layout, rec *record.Record, reject *record.Reject) task.Failure {
	f := task.Failure{Step: step, RecordNo: rec.No, Line: rec.Line, Outcome: task.RecordFailed, Code: reject.Code, Reason: reject.Reason, Record: reject.Text}
	if f.Record == "" {
		f.Record = layout.Describe(rec.Values)
	}
	return f
}

func (w *writer) flush(ctx context.Context) error {
	s := w.next
	if w.builder.Len() > 0 {
		s.Block = store.Block{No: s.Block.No + 1, First: s.Block.Last + 1, Last: s.Counts.Total, Data: w.builder.Pack()}
		w.stamp = record.Digest([]string{w.stamp, s.Step, string(block.Checksum(s.Block.Data))})
	}
	if s.Facts != nil {
		s.Facts.Stamp = w.stamp
	}
	w.next.First, w.next.Rejects, w.next.Block = false, nil, store.Block{No: s.Block.No, Last: s.Block.Last}
	if err := w.wait(); err != nil {
		return err
	}
	done := make(chan error, 1)
	w.storing = done
	go func() { done <- w.run.StageUntil(ctx, w.stop, s) }()
	return nil
}

func (w *writer) wait() error {
	done := w.storing
	if done == nil {
		return nil
	}
	w.storing = nil
	return <-done
}
