// Package mdmbatch is the whole program as a function, so that a main of a few lines can add its own
// input types, writers, submitters and functions:
//
//	func main() { mdmbatch.Main(mdmbatch.WithInput("ldif", readLDIF)) }
package mdmbatch

import (
	"fmt"
	"os"
	"strings"
	_ "time/tzdata" // TZ works on hosts and in images that have no zone files

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/cli"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/sandbox"
	"mdmbatch/option"
	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
)

// An Option adds a part to the program. A reader, a writer or a submitter replaces the built-in one of its name.
type Option func(*plan.Parts) error

// WithInput adds an input type, which tasks name in <InputType>, in any letter case. Each of its options
// is a key in job files, a setting input.NAME and a flag of `preview`. If it declares none, it takes
// those that the built-in readers share, such as input.EncodingOption.
func WithInput(name string, t input.Type, options ...option.Declared) Option {
	return func(p *plan.Parts) error {
		p.Inputs[strings.ToLower(name)] = t
		p.Options.Readers[strings.ToLower(name)] = options
		return nil
	}
}

// WithOutput adds a file writer, which job files name under `write`. Each of its options is a key
// there, and a setting output.NAME. If it declares none, it takes those of the csv writer.
func WithOutput(name string, t output.Type, options ...option.Declared) Option {
	return func(p *plan.Parts) error {
		p.Outputs[strings.ToLower(name)] = t
		p.Options.Writers[strings.ToLower(name)] = options
		return nil
	}
}

// WithSubmitter adds a submitter for each Submitter.url of the given scheme. Each of its options is a
// setting Submitter.NAME, and a key of `submit` in job files. The target's secrets are masked in its replies.
func WithSubmitter(scheme string, t submitter.Type, options ...option.Declared) Option {
	return func(p *plan.Parts) error {
		p.Submitters[strings.ToLower(scheme)] = submitter.Masked(t)
		p.Options.Submitters[strings.ToLower(scheme)] = options
		return nil
	}
}

// WithFunction adds a function to the expressions of job files, which call it in any letter case. The
// name of a built-in function is refused.
func WithFunction(name string, f record.Function) Option {
	return func(p *plan.Parts) error { return p.Functions.Add(name, f) }
}

// Main runs the command that os.Args names, and exits with its code. If the options contradict each
// other or what is built in, it says so and exits with 1, whatever the command.
func Main(options ...Option) {
	parts, err := newParts(options)
	if err != nil {
		fmt.Fprintln(os.Stderr, "mdmbatch: this program cannot start:", err)
		os.Exit(1)
	}
	os.Exit(cli.Run(parts, cli.Args(os.Args), os.Stdout, os.Stderr))
}

func newParts(options []Option) (plan.Parts, error) {
	parts := plan.Parts{
		Inputs:     input.Builtin(),
		Outputs:    output.Builtin(),
		Submitters: map[string]submitter.Type{"http": submitter.HTTP, "https": submitter.HTTP, "sandbox": sandbox.Submitter},
		Options:    option.Own{Readers: option.ByPart{}, Writers: option.ByPart{}, Submitters: option.ByPart{}},
		Functions:  transform.Functions{},
	}
	for _, add := range options {
		if err := add(&parts); err != nil {
			return parts, err
		}
	}
	if err := config.CheckOwn(parts.Options); err != nil {
		return parts, err
	}
	return parts, taskdef.CheckOwn(parts.Options)
}
