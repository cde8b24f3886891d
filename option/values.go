package option

import (
	"maps"
	"slices"
	"strings"
)

// A Value is what was written for an option. A setting or a flag gives Text. A job file gives Text
// for one value, and Items for a list or a mapping, so that an item may hold a comma.
type Value struct {
	Text  string
	Items []Item
	// Secret marks a setting's Text that nothing may show or store.
	Secret bool
}

// An Item is a name of a list, or an entry of a mapping with its Text.
type Item struct{ Name, Text string }

// Values holds what was given, by the names of the options. It is shared, and so never changed.
type Values map[string]Value

// Has reports whether the option of that name was given.
func (v Values) Has(name string) bool {
	_, given := v[name]
	return given
}

// With returns a copy in which the values of over have replaced those of the same names.
func (v Values) With(over Values) Values {
	merged := Values{}
	maps.Copy(merged, v)
	maps.Copy(merged, over)
	return merged
}

// Without returns a copy that lacks one value.
func (v Values) Without(name string) Values {
	rest := maps.Clone(v)
	delete(rest, name)
	return rest
}

// A List holds the options of one reader, writer or submitter.
type List []Declared

// Find returns the option of a name in any letter case, or nil.
func (l List) Find(name string) Declared {
	for _, o := range l {
		if strings.EqualFold(o.Spec().Name, name) {
			return o
		}
	}
	return nil
}

// Names returns the names of the options, in order.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i, o := range l {
		names[i] = o.Spec().Name
	}
	return names
}

// Union returns the options of l, and then those of other that l lacks.
func (l List) Union(other List) List {
	all := slices.Clone(l)
	for _, o := range other {
		if !all.Has(o) {
			all = append(all, o)
		}
	}
	return all
}

// Has reports whether that very option is in the list.
func (l List) Has(o Declared) bool { return slices.Contains(l, o) }

// Settable returns the options that are also settings.
func (l List) Settable() List {
	return slices.DeleteFunc(slices.Clone(l), func(o Declared) bool { return o.Spec().JobOnly })
}

// Pick returns those of the values that belong to the options.
func (l List) Pick(values Values) Values {
	picked := Values{}
	for _, name := range l.Names() {
		if value, given := values[name]; given {
			picked[name] = value
		}
	}
	return picked
}

// Missing returns the first Required option that has no value, or nil.
func (l List) Missing(values Values) Declared {
	for _, o := range l {
		if o.Spec().Required && !values.Has(o.Spec().Name) {
			return o
		}
	}
	return nil
}

// ByPart holds the options of each reader, writer or submitter, by its name in lower case.
type ByPart map[string]List

// All returns the options of all the parts. One that several parts share is there once.
func (parts ByPart) All() List {
	var all List
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		all = all.Union(parts[name])
	}
	return all
}

// Own holds the options that a program has declared for its own parts. The zero value holds none.
type Own struct{ Readers, Writers, Submitters ByPart }
