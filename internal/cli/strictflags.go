package cli

import (
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// strictFlags refuses a flag of any command that is blank, or that is given twice with different values.
// A blank is most likely an unset shell variable: taken as no flag, --file "$F" would send a whole table,
// and --records "$R" would resolve every record.
//
// The faults are collected, and not returned to the flag parser, whose errors quote the value. That may be a secret.
type strictFlags struct{ faults []error }

// These annotations of a flag say which blank values mean something.
const (
	emptyClears  = "an empty value clears what is stored"
	spaceIsValue = "a space or a tab is a value"
)

func (s *strictFlags) err() error { return errors.Join(s.faults...) }

// watch covers the flags of a command and of all below it, except those that are meant to be repeated.
func (s *strictFlags) watch(cmd *cobra.Command) {
	watchOne := func(f *pflag.Flag) {
		if _, repeatable := f.Value.(pflag.SliceValue); repeatable {
			return
		}
		// The help leaves out a default of zero, but knows a duration only by its type.
		if f.DefValue == "0s" {
			f.DefValue = "0"
		}
		f.Value = &strictValue{Value: f.Value, strict: s, name: "--" + f.Name, kind: f.Value.Type(), annotations: f.Annotations}
	}
	cmd.Flags().VisitAll(watchOne)
	cmd.PersistentFlags().VisitAll(watchOne)
	for _, sub := range cmd.Commands() {
		s.watch(sub)
	}
}

// watchClassic covers flags that are written with one dash.
func (s *strictFlags) watchClassic(flags *flag.FlagSet) {
	flags.VisitAll(func(f *flag.Flag) {
		value := &strictValue{Value: f.Value, strict: s, name: "-" + f.Name}
		if _, isSwitch := f.Value.(interface{ IsBoolFlag() bool }); isSwitch {
			value.kind = "bool"
		}
		f.Value = value
	})
}

type strictValue struct {
	flag.Value
	strict      *strictFlags
	name, kind  string
	annotations map[string][]string
	// given is nil until the flag has a value.
	given *string
}

func (v *strictValue) Type() string     { return v.kind }
func (v *strictValue) IsBoolFlag() bool { return v.kind == "bool" }

func (v *strictValue) Set(text string) error {
	switch {
	case v.isBlank(text):
		v.strict.faults = append(v.strict.faults, fmt.Errorf("%s is empty. Give it a value, or leave it out", v.name))
	case v.given == nil:
		v.given = &text
		return v.Value.Set(text)
	case *v.given != text:
		v.strict.faults = append(v.strict.faults, givenTwice(v.name))
	}
	return nil
}

func (v *strictValue) isBlank(text string) bool {
	meaning := spaceIsValue
	if text == "" {
		meaning = emptyClears
	}
	_, hasMeaning := v.annotations[meaning]
	return strings.TrimSpace(text) == "" && !hasMeaning
}

func givenTwice(what string) error {
	return fmt.Errorf("%s is given twice, and one of the two would be ignored. Give it once", what)
}
