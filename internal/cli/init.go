package cli

import (
	"github.com/spf13/cobra"

	"mdmbatch/config"
	"mdmbatch/internal/ops"
	"mdmbatch/problem"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a home: settings, folders and database",
		Long: `Write an annotated Batch.properties, the folders and the database, in DIR or else where the other
commands look for them. What is already there stays as it is.`,
		Example: "  mdmbatch init /srv/mdmbatch",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := config.Locate(a.configFlag)
			if len(args) > 0 {
				if a.configFlag != "" {
					return problem.WrongCall.Errorf("both DIR and --config say where the home is. Give one of them")
				}
				path = ops.ConfigIn(args[0])
			}
			home, err := ops.Init(cmd.Context(), path, a.parts)
			if err != nil {
				return err
			}
			return a.show(home, func() {
				if !home.Written {
					a.printf("%s was already there, and is unchanged.\n", home.Config)
				}
				a.printf("The home %s is ready.\n\nNext, in that folder:\n", home.Dir)
				a.printTable("  ", table{
					{"edit Batch.properties", "set Submitter.url to your server, or to sandbox: to rehearse"},
					{"mdmbatch check", "try the settings, the database and the target"},
					{"mdmbatch define NAME --template FILE", "add the request that your records go into"},
					{"mdmbatch run NAME --file FILE", "send a file; `mdmbatch serve` runs the daemon"},
				})
			})
		},
	}
}
