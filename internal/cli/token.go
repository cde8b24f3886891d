package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"mdmbatch/config"
	"mdmbatch/internal/ops"
)

func (a *app) tokenCommand() *cobra.Command {
	var u config.User
	cmd := &cobra.Command{
		Use:   "token NAME --role viewer|submitter|operator",
		Short: "Make a token for the console and the API",
		Long: `Print a new token, and add its hash to Batch.properties as http.user.NAME. The token is shown only
this once. A second token for the same name replaces the first; deleting the line revokes it.`,
		Example: "  mdmbatch token ops --role operator\n  mdmbatch token branch --role submitter --definitions AddParty",
		Args:    takes(1, 1),
	}
	cmd.Flags().StringVar((*string)(&u.Role), "role", "", "the `ROLE`: viewer, submitter or operator")
	definitions := cmd.Flags().String("definitions", "", "the only `DEFINITIONS` that it is good for, as A,B (default: all)")
	_ = cmd.MarkFlagRequired("role")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		u.Name = args[0]
		if cmd.Flags().Changed("definitions") {
			for name := range strings.SplitSeq(*definitions, ",") {
				u.Definitions = append(u.Definitions, strings.TrimSpace(name))
			}
		}
		token, err := ops.AddToken(config.Locate(a.configFlag), u)
		if err != nil {
			return err
		}
		return a.show(struct {
			Name  string      `json:"name"`
			Role  config.Role `json:"role"`
			Token string      `json:"token"`
		}{u.Name, u.Role, token}, func() { a.printf("%s\n", token) })
	}
	return cmd
}
