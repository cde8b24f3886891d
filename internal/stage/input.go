package stage

import (
	"context"
	"errors"
	"fmt"

	"mdmbatch/internal/plan"
	"mdmbatch/record"
)

// An Input yields the numbered and checked records of a plan. It stores nothing.
type Input struct {
	*plan.Reading
	// Requests is nil for an input with no title and no record.
	Requests *plan.Requests
	fields   int
	count    int64
}

// Open opens the input, and checks that it has all that the requests need.
func Open(ctx context.Context, p *plan.Plan) (*Input, error) {
	reading, err := p.Input.Open(ctx)
	if err != nil {
		return nil, err
	}
	in := &Input{Reading: reading, fields: len(reading.Schema())}
	if in.fields > 0 {
		if in.Requests, err = p.Submit.Bind(reading.Schema(), p.Input.Name); err != nil {
			_ = reading.Close()
			return nil, err
		}
	}
	return in, nil
}

// Next reads a record, and says why it is rejected if it is. After the last it returns io.EOF.
func (in *Input) Next(rec *record.Record) (*record.Reject, error) {
	err := in.Read(rec)
	reject, isReject := errors.AsType[*record.Reject](err)
	if err != nil && !isReject {
		return nil, err
	}
	in.count++
	rec.No = in.count
	if len(rec.Values) != in.fields || in.fields == 0 {
		return nil, fmt.Errorf("the input type gave %d values for record %d, and its schema has %d fields", len(rec.Values), rec.No, in.fields)
	}
	if !isReject {
		reject, _ = errors.AsType[*record.Reject](in.Requests.Check(rec))
	}
	return reject, nil
}
