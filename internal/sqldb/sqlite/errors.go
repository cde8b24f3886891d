package sqlite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	modernc "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/problem"
)

// primaryCode returns 0 for an error that is not SQLite's.
func primaryCode(err error) int {
	if e, ok := errors.AsType[*modernc.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// vouch makes an error's text public, unless it may quote a row: a function's complaint about its argument
// does, and so may what a trigger raises. A fault in a statement's own text has been vouched for by its conn.
func vouch(err error) error {
	e, ok := errors.AsType[*modernc.Error](err)
	if !ok {
		return problem.Vouch(err)
	}
	mayQuote := []int{sqlite3.SQLITE_CONSTRAINT_TRIGGER, sqlite3.SQLITE_CONSTRAINT_FUNCTION, sqlite3.SQLITE_CONSTRAINT_VTAB}
	if primaryCode(err) == sqlite3.SQLITE_ERROR || slices.Contains(mayQuote, e.Code()) {
		return err
	}
	return problem.Vouch(err)
}

func classify(err error) dialect.Failure {
	failure := dialect.Failure{Err: vouch(err)}
	switch primaryCode(err) {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL:
		failure.Transient = true
	case sqlite3.SQLITE_AUTH:
		failure.Advice = "mdmbatch's own tables hold the records of other tasks. Use only your own tables, taskdefinition, and the statuses and counts of taskinstance"
	}
	return failure
}

func (reader) Classify(err error) dialect.Failure { return classify(err) }

func (w writer) Classify(err error) dialect.Failure {
	if primaryCode(err) == sqlite3.SQLITE_CANTOPEN {
		return dialect.Failure{Err: w.cannotOpen()}
	}
	return classify(err)
}

func (w writer) cannotOpen() error {
	return problem.Errorf("%s cannot be opened. Check that its folder exists and may be written", w.path)
}

// faultCodes names the extended codes that the data of a record can cause.
var faultCodes = map[int]string{
	sqlite3.SQLITE_CONSTRAINT:            "SQLITE_CONSTRAINT",
	sqlite3.SQLITE_CONSTRAINT_CHECK:      "SQLITE_CONSTRAINT_CHECK",
	sqlite3.SQLITE_CONSTRAINT_DATATYPE:   "SQLITE_CONSTRAINT_DATATYPE",
	sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: "SQLITE_CONSTRAINT_FOREIGNKEY",
	sqlite3.SQLITE_CONSTRAINT_NOTNULL:    "SQLITE_CONSTRAINT_NOTNULL",
	sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY: "SQLITE_CONSTRAINT_PRIMARYKEY",
	sqlite3.SQLITE_CONSTRAINT_ROWID:      "SQLITE_CONSTRAINT_ROWID",
	sqlite3.SQLITE_CONSTRAINT_TRIGGER:    "SQLITE_CONSTRAINT_TRIGGER",
	sqlite3.SQLITE_CONSTRAINT_UNIQUE:     "SQLITE_CONSTRAINT_UNIQUE",
	sqlite3.SQLITE_MISMATCH:              "SQLITE_MISMATCH",
	sqlite3.SQLITE_TOOBIG:                "SQLITE_TOOBIG",
}

// faultOf returns nil unless a record's data can be the cause of err.
func faultOf(err error, at int) *dialect.Fault {
	e, ok := errors.AsType[*modernc.Error](err)
	if !ok {
		return nil
	}
	reason := strings.TrimSuffix(e.Error(), fmt.Sprintf(" (%d)", e.Code()))
	reason = strings.TrimPrefix(reason, "constraint failed: ")
	if code, ok := faultCodes[e.Code()]; ok {
		fault := &dialect.Fault{Code: code, Reason: reason, At: at}
		if e.Code() == sqlite3.SQLITE_CONSTRAINT_TRIGGER {
			fault.Marks = problem.Of(problem.Quote(reason)).Marks() // What a trigger raises may quote any row.
		}
		return fault
	}
	// These have no code of their own.
	if strings.HasSuffix(reason, ": malformed JSON") || strings.HasSuffix(reason, ": integer overflow") {
		return &dialect.Fault{Code: "SQLITE_ERROR", Reason: reason, At: at}
	}
	return nil
}
