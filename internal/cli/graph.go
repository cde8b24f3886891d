package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) graphCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "graph NAME",
		Short:   "Print the flow of a job as a Mermaid chart",
		Example: "  mdmbatch graph payments\n  mdmbatch graph jobs/payments.yaml",
		Args:    takes(1, 1),
		RunE: a.withOps(func(ctx context.Context, o *ops.Ops, args []string) error {
			job, err := o.Job(ctx, args[0])
			if err != nil {
				return err
			}
			chart := job.Mermaid()
			return a.show(map[string]string{"mermaid": chart}, func() { a.printf("%s", chart) })
		}),
	}
}
