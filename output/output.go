// Package output writes records as files and reports, with a file for each format. Writers know
// nothing of restarts: a file is written whole, from records that can be read again.
package output

import (
	"io"
	"iter"
	"time"

	"mdmbatch/copybook"
	"mdmbatch/option"
	"mdmbatch/record"
	"mdmbatch/template"
)

// A Writer writes records of one schema in one format. A record may have more values than the schema
// has fields; those are not the writer's.
type Writer interface {
	// Check returns a *record.Reject for a record that the format cannot hold exactly. It is called
	// before any record has had an effect, and Write gets only records that passed.
	Check(rec *record.Record) error
	// Write writes a file. The same records give the same bytes.
	Write(w io.Writer, records Records, at Place) error
}

// An AppendChecker is a Writer that can tell whether its records fit after those of an existing file.
type AppendChecker interface {
	CheckAppend(old io.Reader) error
}

// Records may be ranged over more than once. Each record is valid until the next.
type Records = iter.Seq2[*record.Record, error]

// A Place says where in a file the writing starts.
type Place int

// At the Start a writer puts its title line or byte-order mark; AfterOthers it does not.
const (
	Start Place = iota
	AfterOthers
)

// A Type makes a Writer, or says what is wrong with its options. Its name in a map of types is the
// writer's name in a job file.
type Type func(Spec) (Writer, error)

// A Spec is all that a writer is made from.
type Spec struct {
	Options
	// Sources holds the schema, and what else a placeholder can stand for.
	Sources template.Sources
	// Time is the task's start, for a format that has a date in it.
	Time time.Time
}

// Options are what a job file says of a writer.
type Options struct {
	// Columns chooses and orders the fields; none means all. Those of a fixed file have places.
	Columns []record.Column
	// Format is printf-style for a fixed or csv file, and pdf, xlsx, html, csv or txt for a report.
	Format string
	// Encoding is an IANA name; empty means UTF-8.
	Encoding string
	// Delimiter is 0 for a comma.
	Delimiter rune
	Append    bool
	// Header, Record and Footer are the templates of a text file.
	Header, Record, Footer string
	Sheet                  string
	// Title and Totals belong to a report. The title may hold placeholders.
	Title  string
	Totals []string
	// Copybook lays out a mainframe file, for which an empty Encoding means cp037.
	Copybook *copybook.Options
	// Values holds what was given for the options of the writer, as in myOption.In(spec.Values).
	Values option.Values
}
