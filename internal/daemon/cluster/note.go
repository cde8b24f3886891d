package cluster

import (
	"context"
	"time"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store/task"
)

// noteInterval is how soon a node notices a database that has gone back in time, and learns what the
// nodes of other homes have delivered. No delivery relies on it: each compares for itself.
const noteInterval = time.Second

// A noteKeeper compares the database with the home's note.
type noteKeeper struct {
	*node
	held bool
}

// keep compares until ctx ends, and once more then, so that the note of a node that stops is complete.
func (k *noteKeeper) keep(ctx context.Context) {
	complain := logging.Throttled(k.Logs.Logger, "cannot compare the database with the home's note; trying again", "database.waiting")
	for pause(ctx, noteInterval) {
		if err := k.compare(ctx); err != nil && ctx.Err() == nil {
			complain(err)
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteInterval)
	defer cancel()
	_ = k.compare(last)
}

func (k *noteKeeper) compare(ctx context.Context) error {
	held, err := k.Store.HoldIfWentBack(ctx)
	if err != nil {
		return err
	}
	if held && !k.held {
		k.Logs.Error("nothing is delivered; every task waits for "+task.WaitRestored.Error(), logging.Event("database.went_back"))
	} else if k.held && !held {
		k.Logs.Info("the losses of the database were acknowledged; tasks go on", logging.Event("database.acknowledged"))
	}
	k.held = held
	if held {
		return nil
	}
	return k.Store.NoteOtherHomes(ctx)
}
