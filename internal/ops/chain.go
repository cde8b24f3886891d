package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// FindChain returns the process id of the newest chain of a name.
func (o *Ops) FindChain(ctx context.Context, name string) (string, error) {
	return o.store.FindChain(ctx, chainName(name))
}

// Chain returns the tasks of a chain, in the order in which they run.
func (o *Ops) Chain(ctx context.Context, processID string) ([]task.Task, error) {
	return o.store.Chain(ctx, processID)
}

// NameOfChain returns a name by which FindChain finds this very chain. That is its process id, unless the
// id is a bare name which has passed to a later chain.
func (o *Ops) NameOfChain(ctx context.Context, processID string) string {
	newest, err := o.FindChain(ctx, processID)
	if err == nil && newest != processID && !strings.Contains(processID, store.RunMark) {
		return processID + store.RunMark + "1"
	}
	return processID
}

// StopChain stops every task of a chain, and returns once the requests in flight have ended.
func (o *Ops) StopChain(ctx context.Context, processID string) error {
	if err := o.haltChain(ctx, processID); err != nil {
		return err
	}
	_, err := o.drainChain(ctx, processID)
	return err
}

// haltChain asks each task of a chain to stop. It goes backwards, since a task that completes while it is stopping lets the next one start.
func (o *Ops) haltChain(ctx context.Context, processID string) error {
	tasks, err := o.store.Chain(ctx, processID)
	for _, t := range slices.Backward(tasks) {
		if !t.Status.WantsWork() {
			continue
		}
		if _, err := o.Stop(ctx, t.ID); err != nil {
			if now, readErr := o.store.Task(ctx, t.ID); readErr != nil || now.Status.WantsWork() {
				return err
			}
		}
	}
	return err
}

// drainChain waits for the tasks that are being wound down, and returns the chain.
func (o *Ops) drainChain(ctx context.Context, processID string) (tasks []task.Task, err error) {
	tasks, err = o.store.Chain(ctx, processID)
	for i, t := range tasks {
		if !t.Status.WantsWork() && !t.AtRest() {
			tasks[i], err = o.Wait(ctx, t.ID, func(task.Task) {})
			if err != nil {
				return nil, err
			}
		}
	}
	return tasks, err
}

// RestartChain has the Stopped and Failed tasks of a chain go on and, withErrors, sends failed records
// again. The notes say what it has left as it was.
func (o *Ops) RestartChain(ctx context.Context, processID string, withErrors bool) (notes []string, err error) {
	tasks, err := o.drainChain(ctx, processID)
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		resend := withErrors && t.Failed > 0
		switch {
		case t.Status == task.Terminated:
			return append(notes, fmt.Sprintf("task %d was cancelled, so the chain ends there", t.ID)), nil
		case t.Status.WantsWork() && resend:
			notes = append(notes, fmt.Sprintf("task %d is %s, so its failed records stay as they are. Give -restartWithErrors again once it has ended", t.ID, t.Status))
		case t.Status == task.Stopped, t.Status == task.Failed, t.Status == task.CompletedWithErrors && resend:
			_, err := o.Restart(ctx, t.ID, Restart{Failed: resend})
			if err != nil && (!t.Status.Completed() || o.store.Transient(err)) {
				return notes, err
			} else if err != nil {
				notes = append(notes, err.Error()) // records that need a correction do not hold up the rest
			}
		}
	}
	return notes, nil
}

// WaitInChain is Wait for a task of a chain. It stops the whole chain when interrupt ends, or when an
// earlier task has been restarted and has come to a halt, behind which this one would wait for ever.
func (o *Ops) WaitInChain(interrupt context.Context, t task.Task, watch func(task.Task)) (task.Task, error) {
	ctx := context.WithoutCancel(interrupt)
	halted, looked := false, time.Now()
	return o.Wait(ctx, t.ID, func(now task.Task) {
		watch(now)
		halt := interrupt.Err() != nil
		if !halt && now.Status == task.New && time.Since(looked) > time.Second {
			looked, halt = time.Now(), o.blocked(ctx, now)
		}
		if halt && !halted {
			halted = o.haltChain(ctx, t.ProcessID) == nil // or else it is tried again at the next look
		}
	})
}

// blocked reports whether an earlier task of the chain has come to a halt, so that this one cannot start.
func (o *Ops) blocked(ctx context.Context, t task.Task) bool {
	tasks, _ := o.store.Chain(ctx, t.ProcessID) // Wait reports a database that stays away
	i := slices.IndexFunc(tasks, func(c task.Task) bool { return !c.Status.Completed() && c.Status != task.Terminated })
	return i >= 0 && tasks[i].ID != t.ID && tasks[i].AtRest()
}
