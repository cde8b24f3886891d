package ops

import (
	"context"

	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// DaemonAlive reports whether any node takes tasks.
func (o *Ops) DaemonAlive(ctx context.Context) (bool, error) {
	return cluster.DaemonAlive(ctx, o.Store, o.Config().Settings.Home)
}

// Nodes returns the nodes that have joined, each with its state.
func (o *Ops) Nodes(ctx context.Context) ([]cluster.NodeState, error) {
	return cluster.Nodes(ctx, o.Store, o.Config().Settings.Home)
}

// Task returns a task, which says what it waits for also when no daemon is there to write that.
func (o *Ops) Task(ctx context.Context, id int64) (task.Task, error) {
	t, err := o.Store.Task(ctx, id)
	if err != nil {
		return t, err
	}
	tasks := []task.Task{t}
	err = o.noteMissingDaemon(ctx, tasks)
	return tasks[0], err
}

// Tasks returns the newest tasks as Task would, newest first.
func (o *Ops) Tasks(ctx context.Context, f store.Filter) ([]task.Task, error) {
	tasks, err := o.Store.Tasks(ctx, f)
	if err != nil {
		return nil, err
	}
	return tasks, o.noteMissingDaemon(ctx, tasks)
}

func (o *Ops) noteMissingDaemon(ctx context.Context, tasks []task.Task) error {
	// A note that this account cannot read must not keep it from seeing the tasks.
	if wentBack, _ := o.Store.WentBack(ctx); wentBack {
		for i, t := range tasks {
			if !t.AtRest() {
				tasks[i].WaitingFor = task.WaitRestored
			}
		}
		return nil
	}
	if alive, err := o.DaemonAlive(ctx); alive || err != nil {
		return err
	}
	nodes, err := o.Nodes(ctx)
	// A command that runs its own task is a node, and so is a daemon that drains.
	working := map[string]bool{}
	for _, n := range nodes {
		working[n.Name] = !n.Silent() && n.State != cluster.Dead
	}
	for i, t := range tasks {
		if !t.AtRest() && (!t.Active || !working[t.Node]) {
			tasks[i].WaitingFor = "a daemon: start one with `mdmbatch serve`"
		}
	}
	return err
}
