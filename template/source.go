package template

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/record"
)

// A Variable is a task's VariableParameter.
type Variable struct{ Name, Value string }

// Builtins holds what the built-in placeholders are made from.
type Builtins struct {
	TaskID        int64
	ProcessID     string
	RequesterName string
	// RequestBase plus a record's number is its <<requestId>>.
	RequestBase int64
}

// Sources is all that a name can take its value from.
type Sources struct {
	Schema record.Schema
	// Input is what messages call the input, such as its file name.
	Input     string
	Variables []Variable
	Builtins  Builtins
}

// A Source gives the value of one name for any record.
type Source struct {
	kind   sourceKind
	label  string // what messages call it
	text   string // of a constant
	column int    // of a field
	base   int64  // of a counter
}

type sourceKind uint8

const (
	constant sourceKind = iota
	field
	counter // the record's number plus a base
)

// Text returns the value for rec. NULL is empty.
func (s Source) Text(rec *record.Record) string {
	switch s.kind {
	case field:
		return rec.Values[s.column].Text
	case counter:
		return strconv.FormatInt(s.base+rec.No, 10)
	default:
		return s.text
	}
}

// IsBuiltin reports whether name, in any letter case, is that of a built-in placeholder.
func IsBuiltin(name string) bool {
	_, ok := Builtins{}.source(name)
	return ok
}

func (b Builtins) source(name string) (Source, bool) {
	s := Source{label: "the built-in " + name}
	switch record.Fold(name) {
	case "TASKID":
		s.text = strconv.FormatInt(b.TaskID, 10)
	case "PROCESSID":
		s.text = b.ProcessID
	case "REQUESTERNAME":
		s.text = b.RequesterName
	case "RECORDNO":
		s.kind = counter
	case "REQUESTID":
		s.kind, s.base = counter, b.RequestBase
	default:
		return Source{}, false
	}
	return s, true
}

// Resolve finds the one column, variable or built-in that answers to name. Its error starts with
// the name, so that the caller can put the name's role before it.
func (s Sources) Resolve(name string) (Source, error) {
	source, err := s.resolve(name)
	if err != nil {
		return Source{}, fmt.Errorf("%s %w", name, err)
	}
	return source, nil
}

// resolve returns errors that lack their subject.
func (s Sources) resolve(name string) (Source, error) {
	column, err := s.Schema.Find(name)
	if err != nil {
		return Source{}, fmt.Errorf("is ambiguous: %w", err)
	}
	var variables record.Schema
	for _, v := range s.Variables {
		variables = append(variables, record.Field{Name: v.Name})
	}
	variable, err := variables.Find(name)
	if err != nil {
		return Source{}, errors.New("is ambiguous: more than one VariableParameter answers to that name. Keep one of them")
	}
	builtin, isBuiltin := s.Builtins.source(name)
	switch {
	case isBuiltin && variable >= 0:
		return Source{}, errors.New("is a built-in, which a VariableParameter cannot set. Rename or remove the variable")
	case isBuiltin && column >= 0:
		return Source{}, fmt.Errorf("has two values: it is a built-in, and %s has the column %s. Rename the column",
			s.input(), s.Schema[column].Name)
	case isBuiltin:
		return builtin, nil
	case column >= 0 && variable >= 0:
		return Source{}, fmt.Errorf("has two values: %s has the column %s, and the task has the VariableParameter %s. Remove one of them",
			s.input(), s.Schema[column].Name, variables[variable].Name)
	case column >= 0:
		return Source{kind: field, label: "the field " + s.Schema[column].Name, column: column}, nil
	case variable >= 0:
		return Source{label: "the VariableParameter " + variables[variable].Name, text: s.Variables[variable].Value}, nil
	}
	return Source{}, fmt.Errorf("has no value: %s has %s. Add the column, or <VariableParameter>%s=…</VariableParameter>",
		s.input(), s.columns(), name)
}

func (s Sources) checkVariables() error {
	if i := slices.IndexFunc(s.Variables, func(v Variable) bool { return IsBuiltin(v.Name) }); i >= 0 {
		return fmt.Errorf("the VariableParameter %s has the name of a built-in, which cannot be set. Rename or remove it", s.Variables[i].Name)
	}
	return nil
}

func (s Sources) input() string {
	if s.Input == "" {
		return "the input"
	}
	return s.Input
}

func (s Sources) columns() string {
	const shown = 40
	switch names := s.Schema.Names(); {
	case len(names) == 0:
		return "no columns"
	case len(names) == 1:
		return "the column " + names[0]
	case len(names) > shown:
		return fmt.Sprintf("the columns %s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	default:
		return "the columns " + strings.Join(names, ", ")
	}
}
