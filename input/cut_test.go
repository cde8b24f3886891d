package input

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"mdmbatch/record"
)

func TestDataThatFailsWithAWrappedEOFHasNotEnded(t *testing.T) {
	for _, start := range []string{"ID\n1\n", "ID\n1\n2\n3\n4\n5\n"} {
		hungUp := iotest.ErrReader(fmt.Errorf("the download: %w", io.EOF))
		r, err := CSV(t.Context(), Source{Name: "a.csv", Data: io.MultiReader(strings.NewReader(start), hungUp)})
		for err == nil {
			err = r.Read(&record.Record{})
		}
		if errors.Is(err, io.EOF) {
			t.Errorf("after %q, the error %q reads as the end", start, err)
		}
	}
}
