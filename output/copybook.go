package output

import (
	"bufio"
	"io"

	"mdmbatch/copybook"
	"mdmbatch/record"
)

// Copybook writes a mainframe file by the layout in Options.Copybook. An empty Options.Encoding means cp037.
func Copybook(spec Spec) (Writer, error) {
	if err := spec.onlyOf("copybook"); err != nil {
		return nil, err
	}
	e, err := copybook.NewEncoder(spec.Sources.Schema, spec.Encoding, spec.Copybook)
	if err != nil {
		return nil, err
	}
	return &copybookWriter{lines{append: func(b []byte, rec *record.Record) ([]byte, error) { return e.Append(b, rec.Values) }}}, nil
}

// A copybookWriter's records are bytes already, and pass through no charset.
type copybookWriter struct{ lines }

func (c *copybookWriter) Write(w io.Writer, records Records, at Place) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	if err := c.fill(buffered, records, at); err != nil {
		return err
	}
	return buffered.Flush()
}
