package store

import (
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
)

// Facts is what a step has read, with which settings, and how far it has come apart from its records.
// It is stored as JSON, and holds no secret.
type Facts struct {
	Layout block.Layout `json:"layout"`
	Input  string       `json:"input,omitempty"`
	SHA256 string       `json:"sha256,omitempty"`
	// Stamp is a checksum of the staged records, by which a result file that comes back is known.
	Stamp string         `json:"stamp,omitempty"`
	Query *taskdef.Query `json:"query,omitempty"`
	// Submits marks a step that sends requests, and Folder is where its result files go, below the task's.
	Submits bool   `json:"submits,omitempty"`
	Folder  string `json:"folder,omitempty"`
	// Systems is where the step has its effects.
	Systems Systems `json:"systems,omitzero"`
	// Losses holds the tokens of the lost deliveries that the step has taken into account.
	Losses []string `json:"losses,omitempty"`
	// Captured names what any run has captured. It only grows, so that stored positions hold.
	Captured []string `json:"captured,omitempty"`
	// Unmatched names the captures that no reply had a value for, and Warned counts the records that
	// succeeded with a warning. Both are as of the last writing of the step's files.
	Unmatched []string                `json:"unmatched,omitempty"`
	Warned    int64                   `json:"warned,omitempty"`
	Settings  []runtimeoverride.Value `json:"settings"`

	// Context is the job's and the step's context as the step's writers see it.
	Context record.Context `json:"context,omitempty"`
	// ColumnTotals holds the sums of the numeric columns of a step that was Validated and names no `totals`.
	ColumnTotals map[string]string `json:"column_totals,omitempty"`
	// SucceededTotals holds the same sums as Totals over the records that succeeded, if any of them differs.
	SucceededTotals map[string]string `json:"succeeded_totals,omitempty"`
	Command         CommandState      `json:"command,omitempty"`
	// Done is set once the step has led on to another, or to the end.
	Done *Done `json:"done,omitempty"`
	// Round counts the earlier runs of the step, each of which was set aside for being out of date.
	Round int `json:"round,omitempty"`
	// Seen holds, by name, how far the earlier steps had come when this one began. See Steps.Missed.
	Seen map[string]Mark `json:"seen,omitempty"`
	// Published is the step's Version when its files were last written.
	Published string `json:"published,omitempty"`
	// Written holds the paths of the files that its writers have written.
	Written []string `json:"written,omitempty"`
	// Appends is keyed by the path of a file that the step appends to.
	Appends map[string]*Append `json:"appends,omitempty"`
}

// Totals returns the step's sums by field, over the records that passed Stage.
func (f *Facts) Totals() map[string]string {
	if len(f.ColumnTotals) > 0 {
		return f.ColumnTotals
	}
	return f.Context.Totals()
}

// Done is how a step ended.
type Done struct {
	Result int `json:"result"`
	// Succeeded is the count that the step ended with. It is noted with the marks of Seen, and nil until then.
	Succeeded *int64 `json:"succeeded,omitempty"`
	// Next is the name of a step, or empty at the end.
	Next string `json:"next,omitempty"`
	// Context is the job's context, for the next step.
	Context record.Context `json:"context,omitempty"`
}

// A CommandState is empty for a command that has not run, or is to run again.
type CommandState string

// A command that is found Started has met a crash, and may or may not have done its work.
const (
	CommandStarted   CommandState = "started"
	CommandSucceeded CommandState = "succeeded"
)

// An Append is what a step has added to a file that others add to as well.
type Append struct {
	// Records holds those that are known to be in the file.
	Records ledger.Set `json:"records,omitempty"`
	// Once is true when anything, if only a header, is known to be in it.
	Once bool `json:"once,omitempty"`
	// Intent is the last addition, noted before it was made.
	Intent *Addition `json:"intent,omitempty"`
}

// An Addition is bytes at a place in a file, and the records that are in the file with them.
type Addition struct {
	Offset  int64      `json:"offset"`
	Length  int64      `json:"length"`
	SHA256  string     `json:"sha256"`
	Records ledger.Set `json:"records,omitempty"`
}
