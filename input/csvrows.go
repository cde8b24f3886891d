package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"mdmbatch/record"
)

// rows splits lines into fields. Unlike encoding/csv it keeps CRLF within quotes, allows a quote in
// a bare field without allowing broken quoting, and keeps the text of a bad row.
type rows struct {
	lines *lines
	delim []byte
	// spaced is set when a space after a delimiter belongs to the delimiter.
	spaced bool

	// The current row, valid until the next. text holds its values with a delimiter between each two,
	// and ends says where each one ends. raw is the row as it stands in the file.
	line      int64
	text, raw []byte
	ends      []int32
	// badQuote is the first field, from 1, that goes on after its closing quote, or 0.
	badQuote int

	textBuf, rawBuf []byte
}

// next moves to the next row that is not empty.
func (r *rows) next() error {
	for {
		line, err := r.lines.next()
		if err != nil {
			return err
		}
		r.line, r.raw, r.ends, r.badQuote = r.lines.no, line, r.ends[:0], 0
		if len(r.delim) == 1 && !r.spaced && bytes.IndexByte(line, '"') < 0 {
			r.splitPlain(line)
		} else if err := r.split(line); err != nil {
			return err
		}
		for i := range r.ends {
			if !blank(r.field(i)) {
				return nil
			}
		}
	}
}

func (r *rows) start(i int) int {
	if i == 0 {
		return 0
	}
	return int(r.ends[i-1]) + len(r.delim)
}

func (r *rows) field(i int) []byte { return r.text[r.start(i):r.ends[i]] }

// width counts the fields up to the last one that is not blank.
func (r *rows) width() int {
	n := len(r.ends)
	for n > 0 && blank(r.field(n-1)) {
		n--
	}
	return n
}

func (r *rows) splitPlain(line []byte) {
	ends, delim := r.ends, r.delim[0]
	for at := 0; ; at++ {
		i := bytes.IndexByte(line[at:], delim)
		if i < 0 {
			break
		}
		at += i
		ends = append(ends, int32(at))
	}
	r.text, r.ends = line, append(ends, int32(len(line)))
}

func (r *rows) split(rest []byte) (err error) {
	text := r.textBuf[:0]
	for {
		quoted := len(rest) > 0 && rest[0] == '"'
		if quoted {
			if text, rest, err = r.unquote(text, rest[1:]); err != nil {
				return err
			}
		}
		bare, more := rest, false
		if len(r.delim) == 1 && len(rest) > 0 && rest[0] == r.delim[0] {
			bare, rest, more = nil, rest[1:], true
		} else {
			bare, rest, more = bytes.Cut(rest, r.delim)
		}
		switch {
		case !quoted:
			text = append(text, bare...)
		case !blank(bare):
			text = append(append(text, '"'), bare...)
			if r.badQuote == 0 {
				r.badQuote = len(r.ends) + 1
			}
		}
		r.ends = append(r.ends, int32(len(text)))
		if !more {
			r.text, r.textBuf = text, text
			return nil
		}
		if len(r.delim) == 1 {
			text = append(text, r.delim[0])
		} else {
			text = append(text, r.delim...)
		}
		if r.spaced {
			rest = bytes.TrimPrefix(rest, []byte(" "))
		}
	}
}

// unquote appends a quoted value to text, reading more lines as needed, and returns what follows
// the closing quote.
func (r *rows) unquote(text, rest []byte) (_, after []byte, err error) {
	opened := r.lines.no
	for {
		if i := bytes.IndexByte(rest, '"'); i >= 0 {
			text, rest = append(text, rest[:i]...), rest[i+1:]
			if len(rest) == 0 || rest[0] != '"' {
				return text, rest, nil
			}
			text, rest = append(text, '"'), rest[1:]
			continue
		}
		text = append(append(text, rest...), r.lines.end...)
		if r.lines.no == r.line {
			r.rawBuf = append(r.rawBuf[:0], r.raw...)
		}
		r.rawBuf = append(r.rawBuf, r.lines.end...)
		if rest, err = r.lines.next(); errors.Is(err, io.EOF) {
			return nil, nil, r.unclosed(opened, "never closes")
		} else if err != nil {
			return nil, nil, err
		}
		r.rawBuf = append(r.rawBuf, rest...)
		if r.raw = r.rawBuf; len(r.raw) > record.MaxSize {
			return nil, nil, r.unclosed(opened, fmt.Sprintf("does not close within %d MiB, the limit for a record", record.MaxSize>>20))
		}
	}
}

func (r *rows) unclosed(line int64, how string) error {
	return fmt.Errorf(`line %d of %s opens a quote that %s. Close the quote, and write a quote within a quoted value as ""`, line, r.lines.name, how)
}
