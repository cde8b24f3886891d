package input

import (
	"context"

	"mdmbatch/record"
)

// LineColumn is the one column of a flat file.
const LineColumn = "LINE"

// Flat is the Type that reads each line that is not blank as a record with the column LineColumn.
func Flat(ctx context.Context, src Source) (Reader, error) {
	l, err := openText(ctx, src, "flat")
	if err != nil {
		return nil, err
	}
	return &flatReader{lines: l}, nil
}

type flatReader struct{ lines *lines }

func (r *flatReader) Schema() record.Schema { return record.TextSchema(LineColumn) }

func (r *flatReader) Read(rec *record.Record) error {
	line, err := r.lines.nextFilled()
	if err != nil {
		return err
	}
	rec.Line = r.lines.no
	rec.Values = append(rec.Values[:0], record.Value{Text: string(line)})
	return nil
}

func (r *flatReader) Close() error { return nil }
