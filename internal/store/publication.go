package store

import "mdmbatch/internal/store/ledger"

// Publication is the part of a step's facts that says which files were written, and what writing them has
// added up. Package publish owns it.
type Publication struct {
	// Published is the step's Version when its files were last written.
	Published string `json:"published,omitempty"`
	// Written holds the paths of the files that its writers have written.
	Written []string `json:"written,omitempty"`
	// Files is keyed by the path of a file that the step replaces, and that nothing else is meant to change.
	// It outlasts a round, so that a step which runs again still knows its files.
	Files map[string]WrittenFile `json:"files,omitempty"`
	// Appends is keyed by the path of a file that the step appends to.
	Appends map[string]*Append `json:"appends,omitempty"`
	// Unmatched names the captures that no reply had a value for.
	Unmatched []string `json:"unmatched,omitempty"`
	// Warned counts the records that succeeded with a warning.
	Warned int64 `json:"warned,omitempty"`
	// ColumnTotals holds the sums of the numeric columns of a step that was Validated and names no `totals`.
	ColumnTotals map[string]string `json:"column_totals,omitempty"`
	// SucceededTotals holds the same sums as Facts.Totals over the records that succeeded, if any of them differs.
	SucceededTotals map[string]string `json:"succeeded_totals,omitempty"`
}

// IsPublished reports whether the step's files show the outcomes as they now stand.
func (s *Step) IsPublished() bool { return s.Facts.Published == s.Version() }

// A WrittenFile is what a writer of a step has last made for a path.
type WrittenFile struct {
	SHA256 string `json:"sha256"`
	// Instead is empty if the file was put at its path. If another file had taken that place, it says where
	// this one is, below the task's folder.
	Instead string `json:"instead,omitempty"`
}

// An Append is what a step has added to a file that others add to as well.
type Append struct {
	// Records holds those that are known to be in the file.
	Records ledger.Set `json:"records,omitempty"`
	// Once is true when anything, if only a header, is known to be in it.
	Once bool `json:"once,omitempty"`
	// Doubted holds the records that a task which the database has lost may have added.
	Doubted ledger.Set `json:"doubted,omitempty"`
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
