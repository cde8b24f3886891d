package daemon

import (
	"context"
	"errors"

	"mdmbatch/internal/daemon/notify"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// post tells the webhook of an event. It looks the URL up for each attempt, since that is a secret and is not stored.
func (n *Node) post(ctx context.Context, e task.Event) (err error) {
	var order task.Order
	if e.Task != nil {
		order, err = n.home.Store.Order(ctx, e.Task.ID)
	} else {
		order.Definition, err = n.home.Store.Definition(ctx, e.Name)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if to := plan.Notify(n.home.Config(), order, n.home.Parts).URL; to != "" {
		return notify.Post(ctx, to, e)
	}
	return nil
}
