package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
	"mdmbatch/runtimeoverride"
)

func (a *app) setCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set ID KEY=VALUE...",
		Short: "Change settings of one task",
		Long: `Change settings of one task, with the rights of its RuntimeOverride. A running task follows
Submitter.number and Submitter.rate within 2 s. Other settings count from its next restart.`,
		Example: "  mdmbatch set 12 Submitter.number=32\n  mdmbatch set 12 Submitter.rate=100",
		Args:    takes(2, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			changes, err := parseSettings("set", args[1:])
			if err != nil {
				return err
			}
			return a.withTask(func(ctx context.Context, o *ops.Ops, id int64) error {
				t, err := o.Set(ctx, id, changes)
				if err != nil {
					return err
				}
				return a.show(t, func() { a.printf("Task %d now has %s.\n", id, runtimeoverride.Format(changes)) })
			})(cmd, args)
		},
	}
}
