package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Insert a task and wait for it, with or without a daemon",
		Long: `Insert a task as submit does, show its progress, and exit as it ended. With no daemon alive, this
process does the task's work. Ctrl-C stops the task cleanly, and restart takes it up again.`,
		Example: `  mdmbatch run AddParty --file parties.csv
  mdmbatch run AddParty --file parties.csv --set Submitter.rate=200 --json`,
		Args: takes(1, 1),
	}
	flags := addSubmissionFlags(cmd)
	cmd.RunE = a.withOps(func(ctx context.Context, o *ops.Ops, args []string) error {
		s, err := flags.parse(args[0])
		if err != nil {
			return err
		}
		s.Attended = true
		// Signals are caught before the row exists, so that Ctrl-C never leaves a task that runs later.
		interrupt, stop := interruptible(ctx)
		defer stop()
		t, err := o.Submit(ctx, s)
		if err != nil {
			return err
		}
		return a.finish(interrupt, o, t.ID)
	})
	return cmd
}
