package stage

import (
	"errors"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/block"
	"mdmbatch/record"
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
	// A reject carries the text of its line only if the reader could not split that into fields.
	if reject != nil && reject.Text != "" {
		return block.Broken, reject, err
	}
	if err != nil || state != block.Ready {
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
