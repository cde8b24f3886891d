package template

import (
	"encoding/xml"
	"fmt"
	"strings"
	"unicode/utf8"
)

// appendVerbatim adds a ready request. Only what would make it unreadable changes: white space
// before the XML declaration, and a declared encoding other than the one it is sent in.
func appendVerbatim(dst []byte, text string) []byte {
	text = strings.TrimLeft(text, space)
	if start, end, found := foreignEncoding(text); found {
		dst = append(dst, text[:start]...)
		dst = append(dst, utf8Label...)
		text = text[end:]
	}
	return append(dst, text...)
}

// measureVerbatim parses a ready request, and returns the bytes that appendVerbatim adds.
func measureVerbatim(text string) (int, *flaw) {
	body := strings.TrimLeft(text, space)
	var f *fault
	format := "XML"
	switch {
	case !utf8.ValidString(body):
		return 0, notUTF8
	case strings.HasPrefix(body, "<"):
		f = walkXML(body, func(xml.Token, int, int) *fault { return nil })
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["):
		format = "JSON"
		f = checkJSON([]byte(body))
	default:
		return 0, &flaw{codeMalformed, "is neither XML nor JSON. Put one whole request on each line"}
	}
	if f != nil {
		// The parser's reason would quote the record, so only the position is given.
		at := utf8.RuneCountInString(text[:len(text)-len(body)+f.offset]) + 1
		return 0, &flaw{codeMalformed, fmt.Sprintf("is not well-formed %s at character %d. Put one whole request on each line", format, at)}
	}
	return len(labelUTF8(body)), nil
}
