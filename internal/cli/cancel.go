package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "End a task for good, and the rest of its chain",
		Long:    "End a task for good, and the rest of its chain with it. What has been sent stays sent.",
		Example: "  mdmbatch cancel 12",
		Args:    takes(1, 1),
		RunE: a.withTask(func(ctx context.Context, o *ops.Ops, id int64) error {
			t, err := o.Cancel(ctx, id)
			if err != nil {
				return err
			}
			return a.show(t, func() { a.printf("Task %d is %s.\n", id, t.Status) })
		}),
	}
}
