package taskdef

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mdmbatch/record"
	"mdmbatch/template"
)

const (
	// maxArgs lies below SQLite's limit of 32,766 parameters, the lower of the two databases'.
	maxArgs = 30000
	// maxArgBytes bounds what a long value, used many times, can grow to.
	maxArgBytes = 16 << 20
)

var errTooManyValues = errors.New("the SQL has more than 30,000 values, or more than 16 MiB of them. Put the list in a file or a table")

// A source is a name that a placeholder can use, with its values. A flag has none.
type source struct {
	// origin is what messages call it, such as TaskParameter.
	origin string
	name   string
	folded string
	values []string
	used   bool
}

func newSource(origin, name string, values ...string) *source {
	return &source{origin: origin, name: name, folded: record.Fold(name), values: values}
}

// groupParameters gathers the values of each name, in the order in which the names first appear.
func groupParameters(texts []string) ([]*source, error) {
	var sources []*source
	byName := map[string]*source{}
	for _, text := range texts {
		p, err := parseParameter(text)
		if err != nil {
			return nil, err
		}
		s, seen := byName[record.Fold(p.name)]
		if !seen {
			s = newSource(taskParameter, p.name)
			byName[s.folded] = s
			sources = append(sources, s)
		} else if (p.value == "") != (len(s.values) == 0) {
			return nil, fmt.Errorf("the TaskParameter %s is given both with and without a value. Keep one form", excerpt(p.name))
		}
		if p.value != "" {
			s.values = append(s.values, p.value)
		}
	}
	return sources, nil
}

// A binder turns placeholders into parameters, numbered across all the pieces of one query.
type binder struct {
	sources []*source
	// resolved remembers lookups, by folded name.
	resolved map[string]*source
	// value is what <<value>> means in the search clause at hand, if any.
	value *source
	args  []Arg
	bytes int
}

func newBinder(c Comment, builtins template.Builtins) *binder {
	b := &binder{resolved: map[string]*source{}, sources: []*source{
		newSource("built-in", "taskId", strconv.FormatInt(builtins.TaskID, 10)),
		newSource("built-in", "processId", builtins.ProcessID),
		newSource("built-in", "requesterName", builtins.RequesterName),
	}}
	if c.BatchProperties != "" {
		b.sources = append(b.sources, newSource("tag", "BatchProperties", c.BatchProperties))
	}
	if c.MDMInstance != "" {
		b.sources = append(b.sources, newSource("tag", "MDMInstance", c.MDMInstance))
	}
	for _, v := range c.Variables {
		b.sources = append(b.sources, newSource(variableParameter, v.Name, v.Value))
	}
	return b
}

// lookup matches names as record.Schema.Find does, and marks the source as used.
func (b *binder) lookup(name string) (*source, error) {
	want := record.Fold(name)
	if b.value != nil && want == b.value.folded {
		b.value.used = true
		return b.value, nil
	}
	if s, ok := b.resolved[want]; ok {
		return s, nil
	}
	var whole, partial []*source
	for _, s := range b.sources {
		if s.folded == want {
			whole = append(whole, s)
		} else if qualifies(s.folded, want) || qualifies(want, s.folded) {
			partial = append(partial, s)
		}
	}
	found := whole
	if len(found) == 0 {
		found = partial
	}
	name = excerpt(name)
	switch {
	case len(found) == 1:
		found[0].used = true
		b.resolved[want] = found[0]
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("<<%s>> could be the %s %s or the %s %s. Remove or rename one of them",
			name, found[0].origin, excerpt(found[0].name), found[1].origin, excerpt(found[1].name))
	case want == "RECORDNO" || want == "REQUESTID":
		return nil, fmt.Errorf("<<%s>> belongs to a record, and there is none before the query has run. Use it in the template", name)
	}
	return nil, fmt.Errorf("<<%s>> has no value. Add <VariableParameter>%[1]s=…</VariableParameter>", name)
}

// qualifies reports whether long is short with a table's name before it.
func qualifies(long, short string) bool {
	table, ok := strings.CutSuffix(long, short)
	return ok && strings.HasSuffix(table, ".")
}

// add binds values, and returns their parameters with commas between them.
func (b *binder) add(values []string, isNumber func(string) bool) (string, error) {
	marks := make([]string, len(values))
	for i, value := range values {
		b.args = append(b.args, Arg{Text: value, Number: isNumber(value)})
		b.bytes += len(value)
		if len(b.args) > maxArgs || b.bytes > maxArgBytes {
			return "", errTooManyValues
		}
		marks[i] = "$" + strconv.Itoa(len(b.args))
	}
	return strings.Join(marks, ", "), nil
}

// bind returns sql with a parameter for each placeholder.
func (b *binder) bind(sql string) (string, error) {
	ts, err := tokenize(sql)
	if err != nil {
		return "", err
	}
	return ts.bind(sql, func(s slot) (string, error) {
		values, err := b.fill(s.parts, s.inList)
		if err != nil {
			return "", err
		}
		return b.add(values, s.isNumber)
	})
}

// fill returns the values that parts stand for. A string with placeholders in it is one value as a
// whole, so '%<<NAME>>%' needs no SQL to join its pieces. Only an IN list takes several values.
func (b *binder) fill(parts []template.Part, inList bool) ([]string, error) {
	var text strings.Builder
	for _, part := range parts {
		if !part.Placeholder {
			text.WriteString(part.Text)
			continue
		}
		s, err := b.lookup(part.Text)
		if err != nil {
			return nil, err
		}
		if inList && len(parts) == 1 {
			return s.values, nil
		}
		if len(s.values) > 1 {
			return nil, fmt.Errorf("<<%s>> has %d values where one fits. Write IN (<<%[1]s>>), or give one value", excerpt(part.Text), len(s.values))
		}
		if text.WriteString(s.values[0]); text.Len() > maxArgBytes {
			return nil, errTooManyValues
		}
	}
	return []string{text.String()}, nil
}
