package record

import (
	"maps"
	"strings"
)

// A Scalar is a value that carries its kind, because it belongs to no record.
type Scalar struct {
	Kind Kind   `json:"kind,omitempty"`
	Text string `json:"text"`
	Null bool   `json:"null,omitempty"`
}

// A Context holds the named values of a job that are not fields: its params, job.x, step.x,
// totals.X and header.X. It is keyed by the Fold of the whole name.
type Context map[string]Scalar

// The starts of the names in a Context, other than those of params.
const (
	JobPrefix    = "JOB."
	StepPrefix   = "STEP."
	TotalsPrefix = "TOTALS."
	HeaderPrefix = "HEADER."
)

// Job returns the part of a context that goes on from one step to the next.
func (c Context) Job() Context {
	job := maps.Clone(c)
	maps.DeleteFunc(job, func(name string, _ Scalar) bool { return !strings.HasPrefix(name, JobPrefix) })
	return job
}

// Totals returns the sums of a step's `totals`, by field.
func (c Context) Totals() map[string]string {
	totals := map[string]string{}
	for name, sum := range c {
		if field, ok := strings.CutPrefix(name, TotalsPrefix); ok {
			totals[field] = sum.Text
		}
	}
	return totals
}
