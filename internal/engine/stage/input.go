package stage

import (
	"cmp"
	"context"
	"errors"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/block"
	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// An Input yields the numbered and checked records of a step. It stores nothing.
type Input struct {
	*checker
	Source    *plan.Input
	reading   *Reading
	read      func(*record.Record) error
	cancel    context.CancelFunc
	count     int64
	spec      *taskdef.Step
	values    record.Context
	functions transform.Functions
}

// Open opens the step's input, and checks that it has all that the step needs. The step's rules
// change values, the job's context, as records are read.
func Open(ctx context.Context, step *plan.Step, values record.Context) (in *Input, err error) {
	in = &Input{spec: step.Spec, values: values, functions: step.Functions()}
	if in.Source, err = step.Input(values); err != nil {
		return nil, err
	}
	ctx, in.cancel = context.WithCancel(ctx)
	if in.reading, err = StartReading(ctx, withTableColumns(ctx, step, in.Source)); err != nil {
		in.cancel()
		return nil, err
	}
	if err := in.prepareChecks(step); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// prepareChecks sets up all that a row goes through between the reader and its block.
func (in *Input) prepareChecks(step *plan.Step) (err error) {
	schema := in.reading.Schema()
	in.read = refuseGuesses(schema, in.checkedRead(len(schema)))
	// A ticket is one record, with no header or trailer around it.
	if step.Spec.Control != nil && in.Source.Type != plan.TicketType {
		control, err := transform.NewControl(step.Spec, schema, in.read, in.values, in.Source.Name)
		if err != nil {
			return err
		}
		schema = control.Schema()
		in.read = control.Read
	}
	if in.checker, err = newChecker(step, in.values, schema, in.Source.Name); err != nil {
		return cmp.Or(missingTitles(in.Source, in.reading.Schema()), err)
	}
	return nil
}

// checkedRead returns the reader's Read, held to giving one value for each field. A program's own reader may not.
func (in *Input) checkedRead(fields int) func(*record.Record) error {
	return func(row *record.Record) error {
		err := in.reading.Read(row)
		if fields > 0 && len(row.Values) == fields {
			return err
		}
		if _, isReject := errors.AsType[*record.Reject](err); err != nil && !isReject {
			return err
		}
		return problem.Errorf("the input type %s gave %d values for a record, and its schema has %d fields", in.Source.Type, len(row.Values), fields)
	}
}

// Next reads a record, and says why it is rejected if it is. After the last it returns io.EOF.
func (in *Input) Next(rec *record.Record) (block.State, *record.Reject, error) {
	if in.pipeline == nil {
		// An input with no fields has no record, so this gives io.EOF or another error.
		return block.Rejected, nil, in.read(rec)
	}
	in.count++
	rec.No = in.count
	state, reject, err := in.next(in.read, rec)
	rec.No = in.count // The reader may have written over it.
	return state, reject, err
}

// Finish is called after the last record. It completes the context, and returns the SHA-256 of a file.
func (in *Input) Finish() (string, error) {
	if in.pipeline != nil {
		in.pipeline.Finish()
	} else {
		for _, name := range in.spec.Totals {
			in.values[record.TotalsPrefix+record.Fold(name.Value)] = record.Scalar{Kind: record.Decimal, Text: "0"}
		}
	}
	return in.reading.Finish()
}

// Close frees the input. It does not wait for the rest of a query's rows.
func (in *Input) Close() {
	in.cancel()
	_ = in.reading.Close()
}
