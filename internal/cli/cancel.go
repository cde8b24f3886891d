package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "End a task for good, and the rest of its chain",
		Long:    "End a task for good, and the rest of its chain with it. What has been sent stays sent.",
		Example: "  mdmbatch cancel 12",
		Args:    takes(1, 1),
		RunE:    a.withTask(a.cancel),
	}
}

func (a *app) cancel(ctx context.Context, o *ops.Ops, id int64) error {
	t, err := o.Task(ctx, id)
	if err != nil {
		return err
	}
	chain, err := o.Chain(ctx, t.ProcessID)
	if err != nil {
		return err
	}
	t, err = o.Cancel(ctx, id)
	if err != nil {
		return err
	}
	// No node takes up a task before the losses of a restored database are acknowledged.
	held := o.RefuseIfWentBack(ctx) != nil
	var later []int64
	for _, before := range chain {
		if before.Status == task.Terminated || before.Status.Completed() {
			continue
		}
		now, err := o.Task(ctx, before.ID)
		// The files of a task that was at rest follow at once, also with no daemon. One that runs may drain for long.
		if err == nil && !held && now.Status == task.Terminated && now.Active && !before.Active {
			now, err = o.Wait(ctx, now.ID, func(task.Task) {})
		}
		if err != nil {
			return err
		}
		if now.ID == id {
			t = now
		} else if now.Status == task.Terminated {
			later = append(later, now.ID)
		}
	}
	return a.show(t, func() {
		a.printf("Task %d is %s.\n", id, t.Status)
		for _, other := range later {
			a.printf("So is task %d, which comes after it in its chain.\n", other)
		}
	})
}
