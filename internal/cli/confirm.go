package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) confirmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "confirm ID",
		Short: "Deliver the records of a task that is Validated",
		Long: `Let a task that has stopped at Validated go on. It delivers the records of valid.csv as they were
read then, even if the file has changed since. Your name is recorded in confirmed_by.`,
		Example: "  mdmbatch confirm 12 --wait",
		Args:    takes(1, 1),
	}
	wait := cmd.Flags().Bool("wait", false, "wait for the task as run does")
	cmd.RunE = a.withTask(func(ctx context.Context, o *ops.Ops, id int64) error {
		interrupt, stop := interruptible(ctx)
		defer stop()
		t, err := o.Confirm(ctx, id)
		if err != nil {
			return err
		}
		if *wait {
			return a.finish(interrupt, o, id)
		}
		a.noteMissingDaemon(ctx, o)
		return a.show(t, func() { a.printf("Task %d is confirmed, with %s to deliver.\n", id, plural(t.Pending, "record")) })
	})
	return cmd
}
