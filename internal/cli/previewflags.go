package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mdmbatch/option"
	"mdmbatch/problem"
)

// An optionFlag is the flag for one option of a reader.
type optionFlag struct {
	declared   option.Declared
	name, text string
	given      bool
}

func (f *optionFlag) String() string { return f.text }

func (f *optionFlag) Set(text string) error {
	f.text, f.given = text, true
	return nil
}

// Type is the word that the help shows after the flag. For bool it shows none.
func (f *optionFlag) Type() string {
	if f.declared.Syntax().Form == option.Switch {
		return "bool"
	}
	return f.declared.Syntax().Word
}

// everyCommandsFlags are not yet among a command's flags while it is being built.
var everyCommandsFlags = []string{"config", "json", "help"}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// addOptionFlags gives cmd a flag for each option: --record-format for recordFormat. Where the command
// has a flag of that name already, the option's starts with input-.
func addOptionFlags(cmd *cobra.Command, options option.List) (flags []*optionFlag) {
	for _, o := range options {
		f := &optionFlag{declared: o, name: strings.ToLower(wordStart.ReplaceAllString(o.Spec().Name, "$1-$2"))}
		for cmd.Flags().Lookup(f.name) != nil || slices.Contains(everyCommandsFlags, f.name) {
			f.name = "input-" + f.name
		}
		usage := o.Spec().Doc
		if syntax := o.Syntax(); syntax.Form != option.OneValue && syntax.Form != option.Switch {
			usage += " Takes " + syntax.Takes + "."
		}
		added := cmd.Flags().VarPF(f, f.name, "", usage)
		added.Annotations = map[string][]string{spaceIsValue: nil}
		if o.Syntax().Form == option.Switch {
			added.NoOptDefVal = "true"
		}
		flags = append(flags, f)
	}
	return flags
}

// optionValues checks the flags that were given. It does so only now, since the flag parser's own
// errors quote the value, which may be a secret.
func optionValues(flags []*optionFlag) (option.Values, error) {
	values := option.Values{}
	for _, f := range flags {
		if !f.given {
			continue
		}
		value := option.Value{Text: f.text}
		if !f.declared.Accepts(value) {
			return nil, problem.WrongCall.Errorf("--%s takes %s", f.name, f.declared.Syntax().Takes)
		}
		values[f.declared.Spec().Name] = value
	}
	return values, nil
}
