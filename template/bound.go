package template

import (
	"fmt"
	"strconv"
	"strings"

	"mdmbatch/record"
)

// A Bound is a template whose placeholders all have a source. It takes records of the schema it was
// bound to, from any number of goroutines at once.
type Bound struct {
	ops   []op
	limit int
}

// An op writes its constant text, and then does what its kind says.
type op struct {
	before  string
	kind    opKind
	place   place  // of writeField
	column  int    // of writeField
	label   string // of writeField
	base    int64  // of writeCounter
	comma   string // of writeComma
	columns []int  // of skipIfEmpty
	skip    int    // of skipIfEmpty: how many ops
}

type opKind uint8

const (
	writeNothing opKind = iota
	writeField
	writeCounter
	writeComma
	skipIfEmpty
)

// Append adds the request for rec to dst, and allocates only to grow dst. Its error is a
// *record.Reject, and dst then comes back at its old length.
//
// A Verbatim request is copied without being parsed again: Check it first.
func (b *Bound) Append(dst []byte, rec *record.Record) ([]byte, error) {
	start := len(dst)
	for i := 0; i < len(b.ops); i++ {
		o := &b.ops[i]
		dst = append(dst, o.before...)
		switch o.kind {
		case writeField:
			var f *flaw
			if dst, f = o.place.append(dst, rec.Values[o.column]); f != nil {
				return dst[:start], o.reject(f)
			}
		case writeCounter:
			dst = strconv.AppendInt(dst, o.base+rec.No, 10)
		case writeComma:
			if dst[len(dst)-1] != '{' {
				dst = append(dst, o.comma...)
			}
		case skipIfEmpty:
			i += o.skipped(rec)
		case writeNothing:
		}
		if len(dst)-start > b.limit {
			return dst[:start], tooLarge(b.limit)
		}
	}
	return dst, nil
}

// Check returns the *record.Reject that Append would, without writing the request. It also rejects
// a Verbatim request that is not well formed.
func (b *Bound) Check(rec *record.Record) error {
	size := 0
	last := "" // the latest constant text; a JSON member's value never ends in {
	for i := 0; i < len(b.ops); i++ {
		o := &b.ops[i]
		if o.before != "" {
			size, last = size+len(o.before), o.before
		}
		switch o.kind {
		case writeField:
			n, f := o.place.measure(rec.Values[o.column])
			if f != nil {
				return o.reject(f)
			}
			size += n
		case writeCounter:
			var digits [20]byte
			size += len(strconv.AppendInt(digits[:0], o.base+rec.No, 10))
		case writeComma:
			if !strings.HasSuffix(last, "{") {
				size += len(o.comma)
			}
		case skipIfEmpty:
			i += o.skipped(rec)
		case writeNothing:
		}
		if size > b.limit {
			return tooLarge(b.limit)
		}
	}
	return nil
}

func (o *op) skipped(rec *record.Record) int {
	for _, column := range o.columns {
		if rec.Values[column].Text != "" {
			return 0
		}
	}
	return o.skip
}

func (o *op) reject(f *flaw) *record.Reject {
	subject := o.label
	if o.place == wholeRequest {
		subject = "the request"
	}
	return &record.Reject{Code: f.code, Reason: subject + " " + f.reason}
}

func tooLarge(limit int) *record.Reject {
	what := "request"
	if limit == MaxURLSize {
		what = "URL"
	}
	return &record.Reject{
		Code:   codeTooLarge,
		Reason: fmt.Sprintf("the %s for this record is over the limit of %s. Make its values shorter", what, sizeText(limit)),
	}
}

func sizeText(size int) string {
	if size < 1<<20 {
		return fmt.Sprintf("%d KiB", size>>10)
	}
	return fmt.Sprintf("%d MiB", size>>20)
}
