package submitter

import (
	"compress/gzip"
	"io"
	"strings"
)

// gzipOf compresses text. fasthttp's own function would leave its workers running.
func gzipOf(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	// Writing to memory cannot fail.
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}
