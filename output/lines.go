package output

import (
	"bufio"
	"io"
	"strings"
	"sync"

	"mdmbatch/record"
)

// lines is the Writer of a format that is a title and then a piece of text for each record.
// Check and Write share one function, so that they cannot disagree.
type lines struct {
	charset
	title  []byte
	append func(b []byte, rec *record.Record) ([]byte, error)
}

// scratch spares Check an allocation for each record, on any number of goroutines.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (l *lines) Check(rec *record.Record) (err error) {
	b, _ := scratch.Get().(*[]byte)
	*b, err = l.append((*b)[:0], rec)
	scratch.Put(b)
	return err
}

func (l *lines) Write(w io.Writer, records Records, at Place) error {
	return l.write(w, at, func(w *bufio.Writer) error { return l.fill(w, records, at) })
}

func (l *lines) fill(w *bufio.Writer, records Records, at Place) error {
	if at == Start {
		if _, err := w.Write(l.title); err != nil {
			return err
		}
	}
	var b []byte
	return each(records, func(rec *record.Record) (err error) {
		if b, err = l.append(b[:0], rec); err == nil {
			_, err = w.Write(b)
		}
		return err
	})
}

// each stops at the first error, whether from records or from do.
func each(records Records, do func(*record.Record) error) error {
	for rec, err := range records {
		if err == nil {
			err = do(rec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var lineBreak = &misfit{codeCharacter, "has a line break, which would split the record's line. Remove it, or write csv or jsonl"}

// checkLine is check for text that must stay on one line. U+0085 ends a line in EBCDIC.
func (c charset) checkLine(text string) *misfit {
	if strings.IndexByte(text, '\n') >= 0 || strings.IndexByte(text, '\r') >= 0 || strings.Contains(text, "\u0085") {
		return lineBreak
	}
	return c.check(text)
}
