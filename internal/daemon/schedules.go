package daemon

import (
	"context"
	"errors"
	"strconv"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/daemon/notify"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

const (
	// scheduleInterval is how soon a daemon sees a schedule that was added or resumed. A tick that it
	// knows of is made on time.
	scheduleInterval = 500 * time.Millisecond
	// tickRetry is the wait for a tick that another node may hold, and brokenRetry that for one with a fault.
	tickRetry   = 100 * time.Millisecond
	brokenRetry = 30 * time.Second
)

// keepSchedules makes the tasks of ticks until ctx ends. Every daemon does, and the first one wins.
func (n *Node) keepSchedules(ctx context.Context, d cluster.Daemon, logs *logging.Logs) {
	started, broken := time.Now(), map[int64]time.Time{}
	complain := logging.Throttled(logs.Logger, "cannot work the schedules; trying again", "database.waiting")
	for {
		wait := scheduleInterval
		coming, err := n.home.Store.ComingTicks(ctx, wait)
		if err != nil && ctx.Err() == nil {
			complain(err)
		}
		looked := time.Now()
		for _, c := range coming {
			if c.InMs > 0 {
				wait = min(wait, time.Duration(c.InMs)*time.Millisecond)
				break
			}
			if time.Since(broken[c.ScheduleID]) < brokenRetry {
				continue
			}
			switch err := n.tick(ctx, c.ScheduleID, time.Since(started), d, logs); {
			case ctx.Err() != nil:
				return
			case err == nil:
				wait = tickRetry
			case n.home.Store.Transient(err):
				complain(err)
			default:
				broken[c.ScheduleID] = time.Now()
				logs.Error("the schedule cannot make its task; trying again", logging.Event("schedule.broken"), zap.Int64("schedule_id", c.ScheduleID), zap.Error(err))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait - time.Since(looked)):
		}
	}
}

func (n *Node) tick(ctx context.Context, id int64, up time.Duration, d cluster.Daemon, logs *logging.Logs) error {
	announce, err := n.announceMissed(ctx, id, d.Announce)
	if err != nil {
		return err
	}
	done, err := n.home.Store.Tick(ctx, id, up, announce)
	for _, taskID := range done.Tasks {
		d.Wake()
		logs.Info("a tick made a task", logging.Event("schedule.ticked"), zap.Int64("schedule_id", id), zap.Int64("task_id", taskID))
	}
	if done.Unmade != "" {
		logs.Warn(done.Unmade, logging.Event("schedule.missed"), zap.Int64("schedule_id", id))
	}
	return err
}

// announceMissed follows the notify settings of the schedule's definition.
func (n *Node) announceMissed(ctx context.Context, id int64, to store.Announce) (store.Announce, error) {
	s, err := n.home.Store.Schedule(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // it has just been removed
	} else if err != nil {
		return nil, err
	}
	def, err := n.home.Store.Definition(ctx, strconv.FormatInt(s.DefinitionID, 10))
	if err != nil {
		return nil, err
	}
	return notify.Filter(plan.Notify(n.home.Config(), task.Order{Definition: def}, n.home.Parts), to), nil
}
