// Package taskdef reads what a task asks for: the tags of its definition comment, a job file, and the
// SQL in either. Values are bound to that SQL, never spliced into it.
package taskdef

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mdmbatch/record"
	"mdmbatch/template"
	"mdmbatch/usertext"
)

// MaxCommentSize is the most bytes that a definition comment may take.
const MaxCommentSize = 1 << 20

// A Comment holds the tags of a definition comment. Values have no space around them.
type Comment struct {
	File, InputURL, OutputURL, InputType string
	SQLOverride, SQLPrefix, SQLSuffix    string
	// RuntimeOverride holds all such tags, joined by semicolons.
	RuntimeOverride              string
	ExtProperties                string
	BatchProperties, MDMInstance string
	// TaskParameters holds NAME=value or FLAG, in the comment's order.
	TaskParameters []string
	Variables      []template.Variable
}

const (
	taskParameter     = "TaskParameter"
	variableParameter = "VariableParameter"
)

// A tag describes one of the comment's tags.
type tag struct {
	name string
	// field is where the value goes; it is nil for the two tags that make lists.
	field func(*Comment) *string
	// selects marks a tag that decides which records are sent. Left empty, say by a script's unset
	// variable, it would widen the selection.
	selects bool
	// oneLine marks a value that becomes a path, a name or a request header.
	oneLine bool
	// joins marks a tag that may be repeated, its values joined by semicolons.
	joins bool
}

var tags = []tag{
	{name: "File", field: func(c *Comment) *string { return &c.File }, selects: true, oneLine: true},
	{name: "InputURL", field: func(c *Comment) *string { return &c.InputURL }, selects: true, oneLine: true},
	{name: "OutputURL", field: func(c *Comment) *string { return &c.OutputURL }, oneLine: true},
	{name: "InputType", field: func(c *Comment) *string { return &c.InputType }, oneLine: true},
	{name: "SQLOverride", field: func(c *Comment) *string { return &c.SQLOverride }, selects: true},
	{name: "SQLPrefix", field: func(c *Comment) *string { return &c.SQLPrefix }, selects: true},
	{name: "SQLSuffix", field: func(c *Comment) *string { return &c.SQLSuffix }, selects: true},
	{name: taskParameter, selects: true},
	{name: variableParameter},
	{name: "RuntimeOverride", field: func(c *Comment) *string { return &c.RuntimeOverride }, joins: true},
	{name: "ExtProperties", field: func(c *Comment) *string { return &c.ExtProperties }, oneLine: true},
	{name: "BatchProperties", field: func(c *Comment) *string { return &c.BatchProperties }, oneLine: true},
	{name: "MDMInstance", field: func(c *Comment) *string { return &c.MDMInstance }, oneLine: true},
}

// ParseComment reads the tags of a definition comment and passes over the text between them.
// Whatever looks like a mistyped tag is an error, since a lost filter selects too much.
func ParseComment(text string) (Comment, error) {
	if len(text) > MaxCommentSize {
		return Comment{}, fmt.Errorf("the comment has %d bytes, and the limit is 1 MiB. Put long lists in a file or a table", len(text))
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return Comment{}, errors.New("the comment is not UTF-8 text. Insert it again as UTF-8")
	}
	elements, err := scanComment(text)
	if err != nil {
		return Comment{}, err
	}
	b := commentBuilder{values: map[*tag][]string{}, variables: map[string]string{}}
	for _, e := range elements {
		if err := b.add(e.tag, e.value); err != nil {
			return Comment{}, atLine(text, e.offset, err)
		}
	}
	for t, values := range b.values {
		*t.field(&b.comment) = strings.Join(slices.DeleteFunc(values, func(v string) bool { return v == "" }), ";")
	}
	return b.comment, nil
}

type commentBuilder struct {
	comment Comment
	values  map[*tag][]string
	// variables is keyed by folded name.
	variables map[string]string
}

func (b *commentBuilder) add(t *tag, value string) error {
	switch {
	case t.selects && value == "":
		return fmt.Errorf("<%s> is empty, so the task might select more than you meant. Give it a value, or remove the tag", t.name)
	case t.oneLine && strings.ContainsFunc(value, unicode.IsControl):
		return fmt.Errorf("<%s> holds a line break or another control character. Write its value on one line", t.name)
	case t.name == variableParameter:
		return b.addVariable(value)
	case t.name == taskParameter:
		if _, err := parseParameter(value); err != nil {
			return err
		}
		b.comment.TaskParameters = append(b.comment.TaskParameters, value)
	case len(b.values[t]) > 0 && !t.joins:
		return fmt.Errorf("<%s> is given twice. Keep one of them", t.name)
	default:
		b.values[t] = append(b.values[t], value)
	}
	return nil
}

func (b *commentBuilder) addVariable(text string) error {
	name, value, ok := strings.Cut(text, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || name == "" || strings.ContainsAny(name, "<>\r\n") {
		return errors.New("<VariableParameter> must hold NAME=value, with no << >> around the name")
	}
	if earlier, ok := b.variables[record.Fold(name)]; ok {
		if earlier != value {
			return fmt.Errorf("the variable %s is given two different values. Keep one of them", excerpt(name))
		}
		return nil
	}
	b.variables[record.Fold(name)] = value
	b.comment.Variables = append(b.comment.Variables, template.Variable{Name: name, Value: value})
	return nil
}

// A parameter is a TaskParameter. A flag has no value.
type parameter struct{ name, value string }

func parseParameter(text string) (parameter, error) {
	name, value, hasValue := strings.Cut(text, "=")
	p := parameter{strings.TrimSpace(name), strings.TrimSpace(value)}
	if p.name == "" {
		return p, errors.New("<TaskParameter> must hold NAME=value or the name of a flag")
	}
	if hasValue && p.value == "" {
		return p, fmt.Errorf("the TaskParameter %s has nothing after its =. Give it a value, or remove the tag", excerpt(p.name))
	}
	return p, nil
}

// excerpt shortens users' text for a message.
func excerpt(text string) string { return usertext.Clip(text, 80) }
