package submitter

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"
)

// escapes matches those of URLs, XML, HTML and JSON. It also matches what only interrupts a text: the
// line breaks of wrapped base64, and the zero bytes of UTF-16.
var escapes = regexp.MustCompile(`(?i)%[0-9a-f]{2}|&#?\w{1,10};|\\ud[89ab][0-9a-f]{2}\\u[0-9a-f]{4}|\\u[0-9a-f]{4}|\\[\\/"nr]|[\r\n\x00]`)

// unescape undoes one round of escaping. origin gives, for each byte of the result and for its end,
// the place in text that it comes from. It is nil if text has no escape.
func unescape(text string) (plain string, origin []int) {
	if !strings.ContainsAny(text, "%&\\\r\n\x00") {
		return text, nil
	}
	var out strings.Builder
	done := 0
	copyUpTo := func(end int) {
		out.WriteString(text[done:end])
		for ; done < end; done++ {
			origin = append(origin, done)
		}
	}
	for _, match := range escapes.FindAllStringIndex(text, -1) {
		copyUpTo(match[0])
		meaning := meaningOf(text[match[0]:match[1]])
		out.WriteString(meaning)
		for range len(meaning) {
			origin = append(origin, match[0])
		}
		done = match[1]
	}
	if done == 0 {
		return text, nil
	}
	copyUpTo(len(text))
	return out.String(), append(origin, len(text))
}

// meaningOf returns what one escape stands for. One that is not valid stands for nothing.
func meaningOf(escape string) (meaning string) {
	switch escape[0] {
	case '%':
		meaning, _ = url.PathUnescape(escape)
	case '&':
		meaning = html.UnescapeString(escape)
	case '\\':
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &meaning)
	}
	return meaning
}
