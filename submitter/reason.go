package submitter

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxReasonLength is the most bytes in the Reason of a Reply from HTTP.
const MaxReasonLength = 4000

const (
	maxCodeLength  = 64
	maxQuoteLength = 500
)

// tidy makes a target's text fit for a database, a log and a terminal: one line of valid UTF-8,
// without control characters, of at most limit bytes.
func tidy(text string, limit int) string {
	const ellipsis = "…"
	var out []byte
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if len(out) > 0 {
			out = append(out, ' ')
		}
		out = append(out, strings.ToValidUTF8(word, "\uFFFD")...)
		if len(out) > limit {
			end := limit - len(ellipsis)
			for !utf8.RuneStart(out[end]) {
				end--
			}
			return string(out[:end]) + ellipsis
		}
	}
	return string(out)
}
