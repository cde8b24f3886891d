package publish

import (
	"compress/gzip"
	"errors"
	"io"
	"math"
	"os"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/output"
	"mdmbatch/problem"
)

// writeContent calls write with w or, for a .gz file, with a compressor in front of w. Each call adds a gzip
// member to the file, and readers take all its members as one text.
func writeContent(w io.Writer, f plan.File, write func(io.Writer) error) error {
	if !f.Gzip {
		return write(w)
	}
	member := gzip.NewWriter(w)
	if err := write(member); err != nil {
		return err
	}
	return member.Close()
}

// readContent returns what a file holds, from its start and uncompressed.
func readContent(old *os.File, f plan.File) (io.Reader, error) {
	raw := io.NewSectionReader(old, 0, math.MaxInt64)
	if !f.Gzip {
		return raw, nil
	}
	content, err := gzip.NewReader(raw)
	if errors.Is(err, io.EOF) {
		return raw, nil
	} else if err != nil {
		return nil, problem.Errorf("its name ends in .gz, but it is not compressed with gzip. Compress it, or name another file")
	}
	return content, nil
}

// checkOld refuses a file that the writer's records do not fit after.
func checkOld(old *os.File, f plan.File) error {
	content, err := readContent(old, f)
	if err != nil {
		return err
	}
	if checker, ok := f.Writer.(output.AppendChecker); ok {
		return checker.CheckAppend(content)
	}
	return nil
}

// A tail keeps the last byte written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*t = append((*t)[:0], p[len(p)-1])
	}
	return len(p), nil
}

// lastByte returns the last byte of a file's content, or nothing if that is empty. A compressed file has to be
// read to its end for that.
func lastByte(old *os.File, size int64, f plan.File) (last tail, err error) {
	var content io.Reader = io.NewSectionReader(old, max(size-1, 0), 1)
	if f.Gzip {
		if content, err = readContent(old, f); err != nil {
			return nil, err
		}
	}
	_, err = io.Copy(&last, content)
	return last, err
}
