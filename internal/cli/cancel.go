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
		RunE: a.withTask(func(ctx context.Context, o *ops.Ops, id int64) error {
			before, err := o.Store.Task(ctx, id)
			if err != nil {
				return err
			}
			t, err := o.Cancel(ctx, id)
			if err != nil {
				return err
			}
			// The files of a task that was at rest follow at once, also with no daemon. One that runs may drain for long.
			if t.Active && before.AtRest() {
				if t, err = o.Wait(ctx, id, func(task.Task) {}); err != nil {
					return err
				}
			}
			return a.show(t, func() { a.printf("Task %d is %s.\n", id, t.Status) })
		}),
	}
}
