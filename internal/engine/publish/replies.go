package publish

import (
	"context"
	"slices"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/record"
)

// replies gives what the target said of the records that succeeded: captures and warnings. It holds
// those of one block at a time.
type replies struct {
	run  *store.Run
	step *store.Step
	// hasWarnings is true if any record of the step has one. Only then is there a column for them.
	hasWarnings bool

	// blockNo is the block whose captures and warnings are held, by record number.
	blockNo            int64
	captures, warnings map[int64]block.Entry
	row                []string
	scratch            record.Record

	// sought and matched say, for each capture, whether any reply was searched for it, and whether any had it.
	sought, matched []bool
	warned          int64
}

func newReplies(ctx context.Context, run *store.Run, step *store.Step) (r *replies, err error) {
	captures := len(step.Facts.Captured)
	r = &replies{run: run, step: step, sought: make([]bool, captures), matched: make([]bool, captures)}
	if step.Facts.Submits && step.Ledger.Succeeded > 0 {
		r.hasWarnings, err = run.HasWarnings(ctx, step.Name)
	}
	return r, err
}

// addTitles appends the titles of the columns that cells fills.
func (r *replies) addTitles(titles []string) []string {
	for _, name := range r.step.Facts.Captured {
		// Planning refuses such a clash, but a step may have been staged with a capture that was renamed since.
		for slices.ContainsFunc(titles, func(title string) bool { return record.Fold(title) == record.Fold(name) }) {
			name = "_" + name
		}
		titles = append(titles, name)
	}
	if r.hasWarnings {
		titles = append(titles, record.WarningColumn)
	}
	return titles
}

// cells returns a cell for each captured name, and one for the warning, until the next call. A record
// that an earlier run sent, or that an operator resolved, may have fewer values.
func (r *replies) cells(ctx context.Context, blockNo, recordNo int64) ([]string, error) {
	if r.blockNo != blockNo {
		if err := r.load(ctx, blockNo); err != nil {
			return nil, err
		}
	}
	r.row = r.row[:0]
	captured := r.captures[recordNo]
	captured.Decode(&r.scratch)
	for i := range r.matched {
		text := record.Path{i}.Get(r.scratch.Values).Text
		r.sought[i] = r.sought[i] || i < len(r.scratch.Values)
		r.matched[i] = r.matched[i] || text != ""
		r.row = append(r.row, text)
	}
	if !r.hasWarnings {
		return r.row, nil
	}
	warning, warned := r.warnings[recordNo]
	if warned {
		r.warned++
	}
	warning.Decode(&r.scratch)
	r.row = append(r.row, record.Path{0}.Get(r.scratch.Values).Text)
	return r.row, nil
}

func (r *replies) load(ctx context.Context, blockNo int64) (err error) {
	r.blockNo = blockNo
	if len(r.matched) > 0 {
		if r.captures, err = byRecord(r.run.Captures(ctx, r.step.Name, blockNo)); err != nil {
			return err
		}
	}
	if r.hasWarnings {
		r.warnings, err = byRecord(r.run.Warnings(ctx, r.step.Name, blockNo))
	}
	return err
}

func byRecord(stored [][]byte, err error) (map[int64]block.Entry, error) {
	if err != nil {
		return nil, err
	}
	return block.UnpackCaptures(stored)
}

// sumUp puts into the step's facts what the replies of all its records come to.
func (r *replies) sumUp() {
	facts := &r.step.Facts
	facts.Warned = r.warned
	facts.Unmatched = nil
	for i, name := range facts.Captured {
		if r.sought[i] && !r.matched[i] {
			facts.Unmatched = append(facts.Unmatched, name)
		}
	}
}
