package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
	"mdmbatch/problem"
)

func (a *app) defineCommand() *cobra.Command {
	var d ops.Define
	cmd := &cobra.Command{
		Use:   "define {NAME --template FILE | --import FILE}",
		Short: "Add or change a definition",
		Long: `Add a definition, or change the one of that name. The template is an XML or JSON request with
<<NAME>> placeholders. It is checked and copied into the database, so define it again after an edit.

--import takes the definitions of a CSV export of IBM's TASKDEFINITION, all or none. It needs the columns
TASK_DEFINITION_ID, TASK_NAME, TASK_LAUNCH_ACTION_DATA and METADATA_KEY.`,
		Example: "  mdmbatch define AddParty --template add-party.xml --key CUSTOMER_NO\n  mdmbatch define --import taskdefinition.csv",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("import") {
				return takes(0, 0)(cmd, args)
			}
			return takes(1, 1)(cmd, args)
		},
	}
	cmd.Flags().StringVar(&d.TemplateFile, "template", "", "the `FILE` that holds the request")
	key := cmd.Flags().String("key", "", "the `FIELDS` that identify a record, as A,B (default: those it has; '' for none)")
	group := cmd.Flags().String("group", "", "its process `GROUP`, by which status can filter (default: the one it has; '' for none)")
	cmd.Flags().Int64Var(&d.ID, "id", 0, "the id `N` of a new definition (default: the next from 1000)")
	var export string
	cmd.Flags().StringVar(&export, "import", "", "a CSV `FILE` of definitions")
	for _, name := range []string{"key", "group"} {
		_ = cmd.Flags().SetAnnotation(name, emptyClears, nil)
	}
	cmd.MarkFlagsOneRequired("template", "import")
	for _, name := range []string{"template", "key", "group", "id"} {
		cmd.MarkFlagsMutuallyExclusive("import", name)
	}
	cmd.RunE = a.withOps(func(ctx context.Context, o *ops.Ops, args []string) error {
		if export != "" {
			return a.importDefinitions(ctx, o, export)
		}
		d.Name = args[0]
		if cmd.Flags().Changed("key") {
			d.Key = key
		}
		if cmd.Flags().Changed("group") {
			d.Group = group
		}
		if cmd.Flags().Changed("id") && d.ID < 1 {
			return problem.WrongCall.Errorf("--id is %d. Give a number from 1, or leave it out", d.ID)
		}
		done, err := o.Define(ctx, d)
		if err != nil {
			return err
		}
		return a.show(done, func() {
			a.printf("Defined %s with the id %d.\n", done.Name, done.ID)
			a.printTable("  ", table{{"Key", cmp.Or(done.Key, "none")}, {"Placeholders", cmp.Or(strings.Join(done.Placeholders, ", "), "none")}})
		})
	})
	return cmd
}
