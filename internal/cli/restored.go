package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

func (a *app) restoredCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restored",
		Short: "Show what a database that went back in time has lost, and let tasks go on",
		Long: `After a restore from a backup, a failover to a standby that lagged, or a change to another database,
nothing is delivered. This lists the tasks that were lost or set back, and exits 1 if there are any.
With --acknowledge the nodes deliver again, and whatever may have gone is in doubt.`,
		Example: "  mdmbatch restored\n  mdmbatch restored --acknowledge",
		Args:    takes(0, 0),
	}
	acknowledge := cmd.Flags().Bool("acknowledge", false, "accept the losses, and let tasks go on")
	cmd.RunE = a.withOps(func(ctx context.Context, o *ops.Ops, _ []string) (err error) {
		var tasks []task.LostTask
		if *acknowledge {
			tasks, err = o.AcknowledgeLosses(ctx)
		} else {
			tasks, err = o.LostTasks(ctx)
		}
		if err != nil {
			return err
		}
		if err := a.show(orEmpty(tasks), func() { a.printLostTasks(tasks, *acknowledge) }); err != nil || len(tasks) == 0 {
			return err
		}
		if !*acknowledge {
			return exitFailed
		}
		a.noteMissingDaemon(ctx, o)
		return nil
	})
	return cmd
}

func (a *app) printLostTasks(tasks []task.LostTask, acknowledged bool) {
	if len(tasks) == 0 {
		a.printf("The database has all that this home knows of. There is nothing to acknowledge.\n")
		return
	}
	a.printf("The database has lost work on %s:\n\n", plural(int64(len(tasks)), "task"))
	rows := table{{"ID", "DEFINITION", "NOW", "LOST WORK BEGAN", "STEPS", "INPUT"}}
	for _, t := range tasks {
		now := "lost"
		if t.Status != "" {
			now = "set back to " + string(t.Status)
		}
		rows.add(plain(t.ID), t.Name, now, clock(t.Began), strings.Join(t.Steps, ", "), strings.Join(t.Inputs, ", "))
	}
	a.printTable("", rows)
	a.printf(`
A task that was set back gets in doubt whatever may have gone, and sends none of that by itself.
A lost task does not come back. Its result files still say what became of its records. The next task with
its file or query, variables and target gets in doubt the records, scripts and commands that may have gone.

`)
	if acknowledged {
		a.printf("This is acknowledged, and tasks go on.\n")
		return
	}
	a.printf("If database.url is wrong, or there is a later backup, put that right instead. Otherwise cancel again\n" +
		"any task that was cancelled since the backup, and run `mdmbatch restored --acknowledge`.\n")
}

// heedRestore tells whoever gives a command that nothing is being delivered. A command that would add a
// task and wait for it is refused, so that it leaves no task to run later.
func (a *app) heedRestore(cmd *cobra.Command, o *ops.Ops) error {
	if cmd.Name() == "restored" || cmd.Name() == "serve" {
		return nil // they say it themselves
	}
	err := o.RefuseIfWentBack(cmd.Context())
	if problem.KindOf(err) != problem.Conflict {
		return nil // any other fault shows where it matters
	}
	if cmd.Name() == "run" || cmd.Name() == "runbatch" {
		return err
	}
	a.notef("Warning: %v.\n", err)
	return nil
}
