package input_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"mdmbatch/copybook"
	"mdmbatch/input"
)

var copybookFormat = format{name: "copybook", open: openToFit, trims: true, file: eachLine(strings.NewReplacer("é", "\xe9").Replace)}

// openToFit reads lines by a layout of one field, as wide as the longest.
func openToFit(ctx context.Context, src input.Source) (input.Reader, error) {
	width := 1
	if src.Data != nil {
		data, err := io.ReadAll(src.Data)
		for line := range bytes.Lines(data) {
			width = max(width, len(line))
		}
		src.Data = io.MultiReader(bytes.NewReader(data), iotest.ErrReader(cmp.Or(err, io.EOF)))
	}
	layout, err := copybook.Parse("in.cpy", fmt.Sprintf("01 V PIC X(%d).", width))
	if err != nil {
		return nil, err
	}
	src.Copybook, src.Encoding = &copybook.Options{Layout: layout}, "latin1"
	return input.Copybook(ctx, src)
}

func TestCopybookFiles(t *testing.T) {
	layout, err := copybook.Parse("in.cpy", "01 R. 05 V PIC X(2).")
	if err != nil {
		t.Fatal(err)
	}
	read := func(open input.Type, name, data string) contents {
		return drain(t, open, input.Source{Name: name, Data: strings.NewReader(data), Copybook: &copybook.Options{Layout: layout}})
	}
	packed := gzipped(t, "\xc1\xc2\xc3\x40")
	wantValues(t, read(withFile(input.Copybook), "in.gz", packed), []string{"AB", "C"})
	for n := range len(packed) {
		wantMessage(t, read(input.Copybook, "in.gz", packed[:n]).err, "in.gz")
	}
	cut := read(withFile(input.Builtin()["copybook"]), "in.dat", "\xc1\xc2\xc3")
	wantMessage(t, cut.err, "3 bytes", "1 records of 2 bytes and 1 left over")
	wantSame(t, len(cut.rows), 0)
	wantMessage(t, drain(t, input.Copybook, fileOf("x")).err, "needs a layout")
}
