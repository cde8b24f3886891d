package cluster

import (
	"context"
	"slices"
	"time"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

const (
	// roundSize is how many New tasks one round of admission looks at.
	roundSize = 8
	// A survey looks at all waiting tasks. The next one comes after surveyRest times as long as it took,
	// so that a long backlog costs an idle daemon at most a hundredth of a core.
	surveyRest = 100
	// notesAtOnce is for how many tasks one transaction writes what they wait for.
	notesAtOnce = 200
	// retryInterval is how soon a node tries again to look for tasks, however long poll.interval is.
	retryInterval = time.Second
)

// A dispatcher admits tasks, and keeps waiting_for current for those that it cannot admit.
type dispatcher struct {
	*node
	queue      *queue
	nextSurvey time.Time
}

// dispatch polls for tasks until ctx ends. The end of a task starts a round at once.
func (n *node) dispatch(ctx context.Context, q *queue) {
	d := dispatcher{node: n, queue: q}
	complain := logging.Throttled(n.Logs.Logger, "cannot look for tasks; trying again", "database.waiting")
	poll := time.NewTimer(0)
	defer poll.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-n.wake:
			err = d.admit(ctx)
		case <-poll.C:
			err = d.poll(ctx)
			poll.Reset(n.Config().Settings.PollInterval)
		}
		if err != nil && ctx.Err() == nil {
			complain(err)
			poll.Reset(min(retryInterval, n.Config().Settings.PollInterval))
		}
	}
}

// admission describes a round that looks at up to limit New tasks, or at all of them if limit is 0.
func (d *dispatcher) admission(limit int) store.Admission {
	return store.Admission{
		Self: task.Host{ID: d.id, Name: d.name, Slots: 1, Tickets: 1}, Only: d.Only, Limit: limit,
		Exclusive: d.Config().Settings.Exclusive, Enqueue: d.queue.enqueue,
	}
}

// poll looks without the lock first, so that an idle daemon writes nothing.
func (d *dispatcher) poll(ctx context.Context) error {
	start, limit := time.Now(), roundSize
	if start.After(d.nextSurvey) {
		limit = 0
	}
	verdicts, err := d.Store.Survey(ctx, d.admission(limit))
	if err != nil {
		return err
	}
	cost := time.Since(start)
	if slices.ContainsFunc(verdicts, task.Verdict.Acts) {
		if err := d.admit(ctx); err != nil {
			return err
		}
	}
	changed := slices.DeleteFunc(verdicts, func(v task.Verdict) bool { return v.Acts() || v.Wait == v.WaitingFor })
	noting := time.Now()
	for some := range slices.Chunk(changed, notesAtOnce) {
		if err := d.Store.NoteWaits(ctx, some); err != nil {
			return err
		}
	}
	if limit == 0 {
		// Each time a coexistence group passes to another task, waiting_for changes for all the tasks behind
		// it. Where writing that takes more than one commit, it counts towards the cost of the survey.
		if len(changed) > notesAtOnce {
			cost += time.Since(noting)
		}
		d.nextSurvey = start.Add(min(surveyRest*cost, time.Minute))
	}
	return nil
}

// admit runs rounds until the slots are full or no task is left.
func (d *dispatcher) admit(ctx context.Context) error {
	for limit := roundSize; ; limit *= 4 {
		verdicts, err := d.Store.Admit(ctx, d.admission(limit))
		if slices.ContainsFunc(verdicts, task.Verdict.Acts) {
			d.queue.fetchNow()
		}
		slotsFull := slices.ContainsFunc(verdicts, func(v task.Verdict) bool { return v.Wait == task.WaitSlot })
		if err != nil || len(verdicts) < limit || slotsFull {
			return err
		}
	}
}
