package config

import (
	"fmt"
	"strings"
	"unicode"
)

// A Pair is one name=value of an override.
type Pair struct{ Name, Value string }

// maxPairs is far above the number of settings.
const maxPairs = 1000

// ParsePairs reads name=value;name=value. Space around names and values is dropped. A value in
// double quotes is taken as it stands, with "" for a quote.
func ParsePairs(list string) ([]Pair, error) {
	var pairs []Pair
	for {
		list = strings.TrimLeftFunc(list, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
		if list == "" {
			return pairs, nil
		}
		if len(pairs) == maxPairs {
			return nil, fmt.Errorf("there are more than %d settings: give each one once", maxPairs)
		}
		end := strings.IndexAny(list, "=;")
		if end <= 0 || list[end] == ';' {
			return nil, notAPair(pairs)
		}
		p := Pair{Name: strings.TrimSpace(list[:end])}
		var ok bool
		if p.Value, list, ok = cutValue(list[end+1:]); !ok {
			return nil, fmt.Errorf(`the value of %s opens with a quote and does not end with one: close it, and write a quote inside it as ""`, clip(p.Name))
		}
		pairs = append(pairs, p)
	}
}

// notAPair does not quote the item, which may be the tail of a password that holds a semicolon.
func notAPair(before []Pair) error {
	which := "the first item"
	if n := len(before); n > 0 {
		which = "the item after " + clip(before[n-1].Name)
	}
	return fmt.Errorf("%s is not name=value: write name=value;name=value, with double quotes around a value that holds a semicolon", which)
}

// cutValue reads the value that s starts with. ok is false if a quoted value is not closed, or more follows it.
func cutValue(s string) (value, rest string, ok bool) {
	s, quoted := strings.CutPrefix(strings.TrimLeftFunc(s, unicode.IsSpace), `"`)
	if !quoted {
		value, rest, _ = strings.Cut(s, ";")
		return strings.TrimSpace(value), rest, true
	}
	var b strings.Builder
	for {
		part, after, closed := strings.Cut(s, `"`)
		if !closed {
			return "", "", false
		}
		b.WriteString(part)
		var doubled bool
		s, doubled = strings.CutPrefix(after, `"`)
		if !doubled {
			extra, rest, _ := strings.Cut(after, ";")
			return b.String(), rest, strings.TrimSpace(extra) == ""
		}
		b.WriteByte('"')
	}
}
