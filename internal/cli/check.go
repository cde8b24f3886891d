package cli

import (
	"github.com/spf13/cobra"

	"mdmbatch/config"
	"mdmbatch/internal/inspect"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Try the settings, databases, definitions and target",
		Long: `Read the settings, reach the database and each datasource, check and list the definitions, and
connect to the target without sending a request. Exit with 1 on a fault.`,
		Example: "  mdmbatch check --config /srv/mdmbatch/Batch.properties",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := inspect.Check(cmd.Context(), config.Locate(a.configFlag), a.parts)
			err := a.show(report, func() {
				var rows table
				for _, f := range report.Findings {
					rows.add(string(f.Verdict), f.Part, f.Detail)
				}
				a.printTable("", rows)
			})
			if err == nil && !report.OK {
				return exitFailed
			}
			return err
		},
	}
}
