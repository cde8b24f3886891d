package engine

import (
	"context"
	"fmt"
	"io"
	"testing"

	"mdmbatch/input"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

var errHungUp = fmt.Errorf("the next page: %w", io.EOF)

// A cutReader loses its server after so many records.
type cutReader struct {
	input.Reader
	left int
}

func (r *cutReader) Read(rec *record.Record) error {
	if r.left == 0 {
		return errHungUp
	}
	r.left--
	return r.Reader.Read(rec)
}

func TestAnErrorThatWrapsEOFIsNoEndOfTheInput(t *testing.T) {
	const onOpening = -1
	for _, records := range []int{onOpening, 0, 2} {
		t.Run(fmt.Sprint(records), func(t *testing.T) {
			onBoth(t, func(_ *testing.T, r *rig) {
				r.insert(sendStep)
				r.engine.Parts.Inputs["csv"] = func(ctx context.Context, src input.Source) (input.Reader, error) {
					if records == onOpening {
						return nil, errHungUp
					}
					whole, err := input.CSV(ctx, src)
					return &cutReader{Reader: whole, left: records}, err
				}
				r.work()
				r.wantStatus(task.Failed, "the next page: EOF")
				r.wantSent("")
			})
		})
	}
}
