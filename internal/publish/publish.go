// Package publish writes a task's files from its staged records and its ledger. It needs nothing
// else, so it can be repeated at any time with the same result.
package publish

import (
	"context"
	"encoding/json"

	"mdmbatch/internal/plan"
	"mdmbatch/internal/store"
)

// The names of the result files.
const (
	SucceededFile = "succeeded.csv"
	FailedFile    = "failed.csv"
	InDoubtFile   = "in-doubt.csv"
	SummaryFile   = "summary.json"
)

// Write writes the result files of the steps, and then the summary.
func Write(ctx context.Context, run *store.Run, roots plan.Roots, out store.Output, steps []*store.Step, summary *Summary) (err error) {
	root, err := openDir(roots, out.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	f := &folder{root: root, prefix: out.Prefix}
	defer func() {
		if err != nil {
			f.discard()
		}
	}()
	for _, step := range steps {
		if err := writeResults(ctx, run, f, step); err != nil {
			return err
		}
	}
	if err := summary.complete(ctx, run, steps); err != nil {
		return err
	}
	d, err := f.create(SummaryFile)
	if err != nil {
		return err
	}
	enc := json.NewEncoder(d)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(summary); err != nil {
		return err
	}
	if err := f.sync(); err != nil {
		return err
	}
	// A node that has lost the task must not put older files over its successor's.
	if _, err := run.State(ctx); err != nil {
		return err
	}
	if err := f.rename(); err != nil {
		return err
	}
	f.sweep()
	return nil
}
