package ledger

import (
	"strconv"
	"strings"
)

// Format writes the set as ParseSet reads it, such as 3,7-9.
func (s Set) Format() string {
	var text strings.Builder
	for i, r := range s {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteString(strconv.FormatInt(r.First, 10))
		if r.Last > r.First {
			text.WriteByte('-')
			text.WriteString(strconv.FormatInt(r.Last, 10))
		}
	}
	return text.String()
}
