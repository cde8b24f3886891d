package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) submitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit NAME",
		Short: "Insert a task for the daemon, and print its id",
		Long: `Insert a task of the definition NAME, and print its id. The daemon runs it when it is due.
The task sends what its file holds now, even if the file is replaced before it starts.`,
		Example: `  mdmbatch submit AddParty --file parties.csv --due 22:00
  mdmbatch submit PersistEntities --sql "SELECT id AS ENTITY_ID FROM org" \
    --var ENTITY_TYPE=mdmorg --var INSTANCE_PK=42 --set Submitter.number=16`,
		Args: takes(1, 1),
	}
	flags := addSubmissionFlags(cmd)
	cmd.RunE = a.withOps(func(ctx context.Context, o *ops.Ops, args []string) error {
		s, err := flags.parse(args[0])
		if err != nil {
			return err
		}
		t, err := o.Submit(ctx, s)
		if err != nil {
			return err
		}
		a.noteMissingDaemon(ctx, o)
		return a.show(t, func() { a.printf("%d\n", t.ID) })
	})
	return cmd
}

// noteMissingDaemon tells a person why nothing is going to happen.
func (a *app) noteMissingDaemon(ctx context.Context, o *ops.Ops) {
	if !isTerminal(a.stderr) {
		return
	}
	if alive, err := o.DaemonAlive(ctx); err == nil && !alive {
		a.notef("No daemon is running, so the task waits for `mdmbatch serve`.\n")
	}
}
