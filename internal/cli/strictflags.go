package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// strictFlags has every flag that the command has so far refuse a blank value, and a second value. A
// blank is most likely an unset shell variable, and taken as no flag it would mean all records.
func strictFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Value = &strictValue{Value: f.Value} })
}

type strictValue struct {
	pflag.Value
	given string
}

func (v *strictValue) Set(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty. Give it a value, or leave it out")
	case v.given != "" && v.given != text:
		return errors.New("it is given twice, and one of the two would be ignored. Give it once")
	}
	v.given = text
	return v.Value.Set(text)
}
