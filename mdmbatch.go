// Package mdmbatch is the whole program as a function, so that a main of a few lines can add its own
// input types, writers and submitters:
//
//	func main() { mdmbatch.Main(mdmbatch.WithInput("ldif", readLDIF)) }
package mdmbatch

import (
	"os"
	"strings"
	_ "time/tzdata" // TZ works on hosts and in images that have no zone files

	"mdmbatch/input"
	"mdmbatch/internal/cli"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/sandbox"
	"mdmbatch/output"
	"mdmbatch/submitter"
)

// An Option adds a part to the program, or replaces the built-in part of that name.
type Option func(*plan.Parts)

// WithInput adds an input type, which tasks name in <InputType>, in any letter case.
func WithInput(name string, t input.Type) Option {
	return func(p *plan.Parts) { p.Inputs[strings.ToLower(name)] = t }
}

// WithOutput adds a file writer, which job files name under `write`.
func WithOutput(name string, t output.Type) Option {
	return func(p *plan.Parts) { p.Outputs[strings.ToLower(name)] = t }
}

// WithSubmitter adds a submitter for each Submitter.url of the given scheme.
func WithSubmitter(scheme string, t submitter.Type) Option {
	return func(p *plan.Parts) { p.Submitters[strings.ToLower(scheme)] = t }
}

// Main runs the command that os.Args names, and exits with its code.
func Main(options ...Option) {
	parts := plan.Parts{
		Inputs:     input.Builtin(),
		Outputs:    output.Builtin(),
		Submitters: map[string]submitter.Type{"http": submitter.HTTP, "https": submitter.HTTP, "sandbox": sandbox.Submitter},
	}
	for _, option := range options {
		option(&parts)
	}
	os.Exit(cli.Run(parts, cli.Args(os.Args), os.Stdout, os.Stderr))
}
