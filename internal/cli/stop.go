package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop ID",
		Short:   "Stop a task, so that restart can take it up again",
		Long:    "Have a task finish the requests in flight and stop. Its other records stay pending.",
		Example: "  mdmbatch stop 12\n  mdmbatch status 12 --watch",
		Args:    takes(1, 1),
		RunE: a.withTask(func(ctx context.Context, o *ops.Ops, id int64) error {
			t, err := o.Stop(ctx, id)
			if err != nil {
				return err
			}
			return a.show(t, func() {
				a.printf("Task %d is %s. Once it has stopped, `mdmbatch restart %[1]d` has it go on.\n", id, t.Status)
			})
		}),
	}
}
