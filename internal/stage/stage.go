// Package stage reads an input once, in order, checks each record, and stores the values as blocks.
// It has no effect outside the database, so after a crash or a bad input it simply starts again.
package stage

import (
	"cmp"
	"context"
	"errors"
	"io"

	"mdmbatch/internal/block"
	"mdmbatch/internal/ledger"
	"mdmbatch/internal/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
	"mdmbatch/record"
)

// Run stages the step of a plan. It stops reading when stop ends; ctx governs the database.
func Run(ctx, stop context.Context, run *store.Run, p *plan.Plan) (*store.Step, error) {
	w := &writer{run: run, next: store.Staging{Step: plan.SubmitStep, First: true}, blockSize: p.Settings.CommitInterval}
	facts, err := read(ctx, stop, p, w)
	if err = cmp.Or(w.wait(), err); err != nil {
		return nil, cmp.Or(run.Discard(ctx, w.next.Step), context.Cause(stop), err)
	}
	return &store.Step{Name: w.next.Step, Pass: 1, Ledger: ledger.Start(w.next.Counts), Facts: *facts}, nil
}

func read(ctx, stop context.Context, p *plan.Plan, w *writer) (*store.Facts, error) {
	in, err := Open(stop, p)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var rec record.Record
	for {
		reject, err := in.Next(&rec)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if rec.No%256 == 0 && stop.Err() != nil {
			return nil, stop.Err()
		}
		if err := w.add(ctx, in.Schema(), &rec, reject); err != nil {
			return nil, err
		}
	}
	facts := &store.Facts{
		Schema: in.Schema(), Input: p.Input.Name, Query: p.Input.Query,
		Captured: p.Settings.Submitter.Capture, Settings: p.Settings.Values,
	}
	if facts.SHA256, err = in.Finish(); err != nil {
		return nil, err
	}
	w.next.Facts = facts
	return facts, w.flush(ctx)
}

// A writer stores one block while the next is being read.
type writer struct {
	run       *store.Run
	blockSize int
	builder   block.Builder
	next      store.Staging
	storing   chan error
}

func (w *writer) add(ctx context.Context, schema record.Schema, rec *record.Record, reject *record.Reject) error {
	if w.builder.Len() >= w.blockSize || w.builder.Full() {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	if reject == nil {
		w.builder.Add(block.Ready, rec)
		w.next.Counts.Add(task.RecordPending, 1)
		return nil
	}
	w.builder.Add(block.Rejected, rec)
	w.next.Counts.Add(task.RecordFailed, 1)
	w.next.Rejects = append(w.next.Rejects, rejected(w.next.Step, schema, rec, reject))
	return nil
}

func rejected(step string, schema record.Schema, rec *record.Record, reject *record.Reject) task.Failure {
	f := task.Failure{Step: step, RecordNo: rec.No, Line: rec.Line, Outcome: task.RecordFailed, Code: reject.Code, Reason: reject.Reason, Record: reject.Text}
	if f.Record == "" {
		f.Record = schema.JSON(rec.Values)
	}
	return f
}

func (w *writer) flush(ctx context.Context) error {
	s := w.next
	if w.builder.Len() > 0 {
		s.Block = store.Block{No: s.Block.No + 1, First: s.Block.Last + 1, Last: s.Counts.Total, Data: w.builder.Pack()}
	}
	w.next.First, w.next.Rejects, w.next.Block = false, nil, store.Block{No: s.Block.No, Last: s.Block.Last}
	if err := w.wait(); err != nil {
		return err
	}
	done := make(chan error, 1)
	w.storing = done
	go func() { done <- w.run.Stage(ctx, s) }()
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
