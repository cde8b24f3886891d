package record

// A Scalar is a value that carries its kind, because it belongs to no record.
type Scalar struct {
	Kind Kind   `json:"kind,omitempty"`
	Text string `json:"text"`
	Null bool   `json:"null,omitempty"`
}

// A Context holds the named values of a job that are not fields: its params, job.x, step.x and
// totals.X. It is keyed by the Fold of the whole name.
type Context map[string]Scalar

// The starts of the names in a Context, other than those of params.
const (
	JobPrefix    = "JOB."
	StepPrefix   = "STEP."
	TotalsPrefix = "TOTALS."
)
