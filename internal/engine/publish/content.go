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

// packed has write fill a file or, for a .gz, one member of it. Readers take members as one text.
func packed(w io.Writer, f plan.File, write func(io.Writer) error) error {
	if !f.Gzip {
		return write(w)
	}
	member := gzip.NewWriter(w)
	if err := write(member); err != nil {
		return err
	}
	return member.Close()
}

// unpacked returns what a file holds, from its start.
func unpacked(old *os.File, f plan.File) (io.Reader, error) {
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
	content, err := unpacked(old, f)
	if checker, ok := f.Writer.(output.AppendChecker); ok && err == nil {
		return checker.CheckAppend(content)
	}
	return err
}

// A tail keeps the last byte written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*t = append((*t)[:0], p[len(p)-1])
	}
	return len(p), nil
}

// lastByte returns the end of what a file of a size holds, which is empty if that is nothing.
func lastByte(old *os.File, size int64, f plan.File) (last tail, err error) {
	var content io.Reader = io.NewSectionReader(old, max(size-1, 0), 1)
	if f.Gzip {
		if content, err = unpacked(old, f); err != nil {
			return nil, err
		}
	}
	_, err = io.Copy(&last, content)
	return last, err
}
