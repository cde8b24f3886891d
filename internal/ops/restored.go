package ops

import (
	"context"
	"errors"

	"mdmbatch/internal/store"
)

// ErrWentBack says that nothing is delivered, because the database has gone back in time.
var ErrWentBack = errors.New("the task database has gone back in time, or is not the one that this home has worked with, so nothing is delivered. " +
	"`mdmbatch restored` shows which tasks were lost or set back, and the way on")

// RefuseIfWentBack returns ErrWentBack until an operator has acknowledged what the database has lost.
func (o *Ops) RefuseIfWentBack(ctx context.Context) error { return refuseIfWentBack(ctx, o.Store) }

func refuseIfWentBack(ctx context.Context, db *store.Store) error {
	wentBack, err := db.WentBack(ctx)
	if wentBack {
		return ErrWentBack
	}
	return err
}

// LostTasks returns the tasks that the database has lost or set back, unless that has been acknowledged.
func (o *Ops) LostTasks(ctx context.Context) ([]store.LostTask, error) { return o.Store.LostTasks(ctx) }

// AcknowledgeLosses has the nodes deliver again, with all that may have gone in doubt. It returns the
// tasks that were lost or set back.
func (o *Ops) AcknowledgeLosses(ctx context.Context) ([]store.LostTask, error) {
	return o.Store.AcknowledgeLosses(ctx, operatorOf(ctx))
}
