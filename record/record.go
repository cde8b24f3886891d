// Package record holds a record, its schema and its exact values. Readers, templates and writers all
// build on it, so of mdmbatch it imports only the package problem.
package record

// A Value is one field of a record. A scalar is kept as text, so that no digit is lost on the way
// from a reader to a writer; its field's Kind says how that text is spelled.
type Value struct {
	Text string
	// Null marks SQL's NULL. Text is then empty.
	Null bool
	// Origin is what the source knew about this value beyond its field's Kind.
	Origin Origin
	// Items holds a Group's value for each of its fields, or the items of a List.
	Items []Value
}

// A Record is one unit of work: a row of a query or a line of a file.
type Record struct {
	// No counts the records of an input from 1, rejected ones included. Readers do not set it.
	No int64
	// Line is where the record starts in its file, from 1. It is 0 for an input without lines.
	Line int64
	// Values holds one value for each field of the schema.
	Values []Value
}

// A Reject is an error that concerns one record alone. The task records it and goes on.
type Reject struct {
	// Code groups rejects of one kind, such as FIELD_COUNT.
	Code string
	// Reason names the cause and the way out.
	Reason string
	// Text is the record as it stood in the input, where its values cannot show that.
	Text string
}

func (r *Reject) Error() string { return r.Reason }

// MaxSize is the most bytes that one record may take in its input.
const MaxSize = 4 << 20
