package transform

import (
	"slices"
	"strings"

	"mdmbatch/record"
)

// Two kinds exist only while expressions are compiled. Outside the package both are record.Text.
const (
	// untyped is text that nobody declared as such, and that takes the kind of what it meets.
	untyped record.Kind = 100 + iota
	// nothing is the kind of nil.
	nothing
)

// isMoment reports whether a kind is a date or a timestamp. This package calls either a moment.
func isMoment(k record.Kind) bool { return k == record.Date || k == record.Timestamp }

func kindName(k record.Kind) string {
	switch k {
	case record.Integer:
		return "an integer"
	case record.Decimal:
		return "a decimal"
	case record.Boolean:
		return "a boolean"
	case record.Date:
		return "a date"
	case record.Timestamp:
		return "a timestamp"
	case record.Group:
		return "a group"
	case record.List:
		return "a list"
	case nothing:
		return "nil"
	}
	return "text"
}

// common returns the kind to which single values of both kinds can be converted.
func common(a, b record.Kind) (kind record.Kind, ok bool) {
	switch {
	case a == record.Group || a == record.List || b == record.Group || b == record.List:
		return nothing, false
	case a == b || b == nothing:
		return a, true
	case a == nothing:
		return b, true
	case a == untyped && b.Numeric(), a.Numeric() && (b == untyped || b.Numeric()):
		return record.Decimal, true
	case isMoment(a) && isMoment(b):
		return record.Timestamp, true
	case a == untyped:
		return b, true
	}
	return a, b == untyped
}

// innerKind gives a kind as expressions see it: the text of an input is untyped.
func innerKind(k record.Kind) record.Kind {
	if k == record.Text {
		return untyped
	}
	return k
}

// outerKind gives a kind as other packages see it.
func outerKind(k record.Kind) record.Kind {
	if k == untyped || k == nothing {
		return record.Text
	}
	return k
}

// withKinds returns a deep copy of a schema, with each kind mapped.
func withKinds(s record.Schema, kind func(record.Kind) record.Kind) record.Schema {
	s = slices.Clone(s)
	for i := range s {
		s[i].Kind, s[i].Fields = kind(s[i].Kind), withKinds(s[i].Fields, kind)
	}
	return s
}

func sameKind(k record.Kind) record.Kind { return k }

// columns lists a schema for an error.
func columns(s record.Schema) string {
	var names []string
	for _, m := range s.Leaves() {
		if m.Field.Kind == record.List && m.Field.Fields[0].Kind == record.Group {
			m.Name += " (a list of " + columns(m.Field.Fields[0].Fields) + ")"
		}
		names = append(names, m.Name)
	}
	return strings.Join(names, ", ")
}

// inList reports whether a path goes through a list.
func inList(s record.Schema, path record.Path) bool {
	for _, at := range path[:len(path)-1] {
		if s[at].Kind == record.List {
			return true
		}
		s = s[at].Fields
	}
	return false
}

// store puts v at the end of a path. It copies the groups on the way, which the input as read still shares.
func store(s record.Schema, values []record.Value, path record.Path, v record.Value) {
	for _, at := range path[:len(path)-1] {
		s = s[at].Fields
		items := make([]record.Value, len(s))
		copied := copy(items, values[at].Items)
		for i := copied; i < len(items); i++ {
			items[i].Null = true
			if values[at].Origin == record.Absent {
				items[i].Origin = record.Absent
			}
		}
		values[at] = record.Value{Items: items}
		values = items
	}
	values[path[len(path)-1]] = v
}
