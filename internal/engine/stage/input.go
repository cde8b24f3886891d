package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/block"
	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// A checker turns rows as they were read into records as they are staged.
type checker struct {
	Layout  block.Layout
	Writers *plan.Writers
	// pipeline is nil for an input with no title and no record.
	pipeline *transform.Pipeline
}

func newChecker(step *plan.Step, values record.Context, schema record.Schema, inputName string) (c *checker, err error) {
	c = &checker{}
	if len(schema) > 0 {
		if c.pipeline, err = transform.Compile(step.Spec, schema, values, step.Functions()); err != nil {
			return nil, err
		}
		c.Layout = c.pipeline.Layout()
	}
	c.Writers, err = step.Bind(values, &c.Layout, inputName)
	return c, err
}

// next fills rec, whose No is set, from the rows that read gives.
func (c *checker) next(read func(*record.Record) error, rec *record.Record) (block.State, *record.Reject, error) {
	state, reject, err := c.pipeline.Next(read, rec)
	if reject != nil && reject.Text != "" {
		return block.Broken, reject, err
	} else if err != nil || state != block.Ready {
		return state, reject, err
	}
	if err = c.Writers.Check(rec); err == nil {
		c.pipeline.Accept(rec)
		return block.Ready, nil, nil
	}
	if reject, ok := errors.AsType[*record.Reject](err); ok {
		c.pipeline.Undo()
		return block.Rejected, reject, nil
	}
	return state, nil, err
}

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
	if in.reading, err = StartReading(ctx, in.Source); err != nil {
		in.cancel()
		return nil, err
	}
	fields := len(in.reading.Schema())
	in.read = func(row *record.Record) error {
		err := in.reading.Read(row)
		if _, isReject := errors.AsType[*record.Reject](err); (err == nil || isReject) && (len(row.Values) != fields || fields == 0) {
			return problem.Errorf("the input type %s gave %d values for a record, and its schema has %d fields", in.Source.Type, len(row.Values), fields)
		}
		return err
	}
	in.read = refuseGuesses(in.reading.Schema(), in.read)
	schema := in.reading.Schema()
	if step.Spec.Control != nil && in.Source.Type != plan.TicketType {
		control, err := transform.NewControl(step.Spec, schema, in.read, values, in.Source.Name)
		if err != nil {
			in.Close()
			return nil, err
		}
		schema, in.read = control.Schema(), control.Read
	}
	if in.checker, err = newChecker(step, values, schema, in.Source.Name); err != nil {
		in.Close()
		return nil, cmp.Or(missingTitles(in.Source, in.reading.Schema()), err)
	}
	return in, nil
}

// dataLike matches what is rare in a title and common in a record.
var dataLike = regexp.MustCompile(`^\d+$|\d{4}.|@`)

// missingTitles returns an error for a file whose first line seems to be a record. It takes the place of other
// errors about columns, which list the titles and so would put that record into the logs.
func missingTitles(in *plan.Input, schema record.Schema) error {
	wanted := in.Source.Wanted
	foundOne := slices.ContainsFunc(wanted, func(name string) bool {
		at, _ := schema.Find(name)
		return at >= 0
	})
	if foundOne || in.Path == "" || len(wanted) == 0 || !slices.ContainsFunc(schema.Names(), dataLike.MatchString) {
		return nil
	}
	return problem.Errorf("the first line of %s looks like a record, not like titles. Add a title line that names %s", in.Name, strings.Join(wanted, ", "))
}

// refuseGuesses guards a failed.csv that comes back as an input: the cells of a broken line are only a
// guess, and unedited they would pass for right.
func refuseGuesses(schema record.Schema, read func(*record.Record) error) func(*record.Record) error {
	reason, _ := schema.Find(record.ReasonColumn)
	if reason < 0 {
		return read
	}
	return func(row *record.Record) error {
		if err := read(row); err != nil {
			return err
		}
		stamp := record.ParseStamp(row.Values[reason].Text)
		if stamp.Guessed == "" {
			return nil
		}
		var cells []string
		for i, f := range schema {
			if !record.IsResultColumn(f.Name) {
				cells = append(cells, row.Values[i].Text)
			}
		}
		if record.Digest(cells) != stamp.Guessed {
			return nil
		}
		return &record.Reject{Code: "NOT_CORRECTED", Text: strings.Join(cells, ","), Reason: fmt.Sprintf(
			"line %d is an earlier task's guess at a broken line. Correct it or, if it is right as it is, empty its %s", row.Line, record.ReasonColumn)}
	}
}

// Next reads a record, and says why it is rejected if it is. After the last it returns io.EOF.
func (in *Input) Next(rec *record.Record) (block.State, *record.Reject, error) {
	if in.pipeline == nil {
		return block.Rejected, nil, in.read(rec)
	}
	in.count++
	rec.No = in.count
	state, reject, err := in.next(in.read, rec)
	rec.No = in.count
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
