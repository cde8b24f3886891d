package deliver

import (
	"context"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
)

// nowhere is the destination of a step that writes only files. Its records succeed as they are, and
// the files are written when the step is published.
type nowhere struct{ *Assignment }

func (n *nowhere) deliver(ctx, stop context.Context, step *store.Step, _ *plan.Writers) error {
	l := newLoader(n.Assignment, step, 1)
	if l.failuresLeft.Load() <= 0 {
		return failureLimitReached(l.settings())
	}
	return l.run(ctx, stop, func(context.Context, *unit) ([]sqldb.Reject, error) { return nil, nil })
}

func (*nowhere) check(context.Context, Input) error          { return nil }
func (*nowhere) recover(context.Context, *store.Step) error  { return nil }
func (*nowhere) untouched(context.Context, *store.Step) bool { return true }
func (*nowhere) close()                                      {}
