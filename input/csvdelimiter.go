package input

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
)

// sepLine matches Excel's first line that names the delimiter. Saving the file again may quote or pad it.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([^"])"?[,;\t ]*$`)

// delimiters returns those that the file may use, and skips its sep= line. l is a preview.
func delimiters(l *lines, src Source, d dialect) ([]string, error) {
	given := DelimiterOption.In(src.Values)
	if src.Delimiter != 0 {
		given = string(src.Delimiter)
	}
	ahead := *l
	if first, err := ahead.next(); err == nil {
		if m := sepLine.FindSubmatch(first); m != nil {
			*l = ahead
			given = cmp.Or(given, string(m[1]))
		}
	}
	if given != "" {
		return []string{given}, d.check(given)
	}
	var usual []string
	for _, delim := range []string{",", ";", "\t", "|"} {
		usual = append(usual, widened(l.buf[l.pos:], delim))
	}
	return slices.DeleteFunc(usual, func(delim string) bool { return d.check(delim) != nil }), nil
}

// widened returns a delimiter such as ~|~ or |~|, if the text has delim nowhere but within that one.
// Otherwise it returns delim.
func widened(text []byte, delim string) string {
	first := bytes.Index(text, []byte(delim))
	if first < 1 || first+1 == len(text) {
		return delim
	}
	sign := text[first+1 : first+2]
	// A sign that starts the text encloses the values, as in ~a~|~b~, or belongs to them.
	if !bytes.ContainsAny(sign, "~^*#@!$") || bytes.HasPrefix(text, sign) {
		return delim
	}
	total := bytes.Count(text, []byte(delim))
	if around := string(sign) + delim + string(sign); bytes.Count(text, []byte(around)) == total {
		return around
	}
	if within := delim + string(sign) + delim; delim == "|" && 2*bytes.Count(text, []byte(within)) == total {
		return within
	}
	return delim
}
