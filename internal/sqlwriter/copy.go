package sqlwriter

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
)

// copyLinePattern finds the line in an error's context. A server that speaks another language gives
// no hint, and its faults are found by halving.
var copyLinePattern = regexp.MustCompile(`(?m)^COPY [^\n]*?, line (\d+)`)

func (b *postgresBatcher) copy(ctx context.Context, c *pgconn.PgConn, entries []block.Entry) (*fault, error) {
	for i, s := range b.sinks {
		statement := s.copySQL
		if i == len(b.sinks)-1 {
			statement += "; " + checkSQL
		}
		text := &copyText{sink: s, layout: b.layout, rest: entries}
		_, err := c.CopyFrom(ctx, text, statement)
		f := postgresFault(err, b.entryOf(err, s, entries))
		switch {
		case err != nil && f == nil:
			return nil, err
		case text.fault != nil && (f == nil || f.at == late):
			return text.fault, nil
		case f != nil:
			return f, nil
		}
	}
	return nil, nil
}

// entryOf returns the position of the entry whose line err names.
func (b *postgresBatcher) entryOf(err error, s *sink, entries []block.Entry) int {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return late
	}
	match := copyLinePattern.FindStringSubmatch(e.Where)
	if match == nil {
		return late
	}
	line, _ := strconv.Atoi(match[1])
	var rec record.Record
	for at := range entries {
		if entries[at].Decode(&rec); b.layout.Takes(s.position, rec.Values) {
			if line--; line == 0 {
				return at
			}
		}
	}
	return late
}

// copyText spells records as COPY's text while the server works on those before them.
type copyText struct {
	sink   *sink
	layout *block.Layout
	rest   []block.Entry
	rec    record.Record
	line   []byte
	unread []byte
	// started is false until the first piece is out.
	started bool
	// taken counts the entries so far. The text ends before one that has a fault.
	taken int
	fault *fault
}

func (c *copyText) Read(p []byte) (n int, err error) {
	if !c.started {
		// A small first piece sets the server to work at once.
		p, c.started = p[:min(len(p), 8<<10)], true
	}
	for n < len(p) {
		if len(c.unread) == 0 {
			if len(c.rest) == 0 {
				return n, io.EOF
			}
			c.next()
		}
		copied := copy(p[n:], c.unread)
		n, c.unread = n+copied, c.unread[copied:]
	}
	return n, nil
}

func (c *copyText) next() {
	c.rest[0].Decode(&c.rec)
	c.taken++
	if c.rest = c.rest[1:]; !c.layout.Takes(c.sink.position, c.rec.Values) {
		return
	}
	line := c.line[:0]
	for i := range c.sink.params {
		text, null, f := c.sink.params[i].postgresValue(&c.rec)
		if f != nil {
			f.at, c.fault, c.rest = c.taken-1, f, nil
			return
		}
		if null {
			line = append(line, '\\', 'N', '\t')
		} else {
			line = append(appendEscaped(line, text), '\t')
		}
	}
	line[len(line)-1] = '\n'
	c.line, c.unread = line, line
}

// A NUL is escaped too, so that the server refuses it as part of its own line.
var copyEscapes = [256]string{'\\': `\\`, '\t': `\t`, '\n': `\n`, '\r': `\r`, 0: `\000`}

func appendEscaped(b []byte, text string) []byte {
	from := 0
	for i := range len(text) {
		if escape := copyEscapes[text[i]]; escape != "" {
			b, from = append(append(b, text[from:i]...), escape...), i+1
		}
	}
	return append(b, text[from:]...)
}
