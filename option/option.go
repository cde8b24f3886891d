// Package option declares what a reader, a file writer or a submitter can be told. An option is
// declared once. Its key in job files, its setting, its flag of `preview` and its entry in the
// reference of settings all come from that declaration.
package option

import (
	"fmt"
	"regexp"
)

// An Option is a declaration together with the type of its value.
type Option[T any] struct {
	spec Spec
	kind Kind[T]
}

// A Spec declares an option.
type Spec struct {
	// Name is the key in a job file, such as recordFormat. A reader's setting is then
	// input.recordFormat, and its flag --record-format.
	Name string
	// Doc says what the option means, in whole sentences.
	Doc string
	// Default is written as a setting is. Without one, an option that is not given has the zero value.
	Default string
	// Required refuses a task for which neither the job nor a setting gives the option.
	Required bool
	// Secret shows the value as ****. A job file may then write it as ${VARIABLE} or ${file:PATH}.
	Secret bool
	// ForTasks lets anyone who can insert a task set the option. Otherwise only the administrator
	// may. Leave it false for a path, an address or anything else that grants access.
	ForTasks bool
	// EveryFile applies a ForTasks setting also to the files that a job names itself. Otherwise it
	// describes the task's own file alone, so that a task cannot make a job misread another.
	EveryFile bool
	// JobOnly makes the option a key in job files, with no setting and no flag.
	JobOnly bool
}

// New declares an option of a kind.
func New[T any](kind Kind[T], spec Spec) *Option[T] { return &Option[T]{spec, kind} }

// In returns the option's value among values, or else its default. Values from a job, a setting or a
// flag have been checked by then; one that was not, and is not valid, reads as the zero value.
func (o *Option[T]) In(values Values) T {
	var result T
	value, given := values[o.spec.Name]
	if !given && o.spec.Default == "" {
		return result
	}
	if !given {
		value = Value{Text: o.spec.Default}
	}
	if parsed, ok := o.kind.Parse(value); ok {
		result = parsed
	}
	return result
}

// Declared is an Option of any type, as those see it who only read and check its value.
type Declared interface {
	Spec() Spec
	Syntax() Syntax
	// Accepts reports whether a value is one of the option's kind.
	Accepts(Value) bool
}

// Spec returns the declaration.
func (o *Option[T]) Spec() Spec { return o.spec }

// Syntax says how a value is written.
func (o *Option[T]) Syntax() Syntax { return o.kind.Syntax }

// Accepts reports whether a value is one of the option's kind.
func (o *Option[T]) Accepts(value Value) bool {
	_, ok := o.kind.Parse(value)
	return ok
}

var validName = regexp.MustCompile(`^[a-z][A-Za-z0-9]*$`)

// Check finds a declaration that contradicts itself.
func Check(o Declared) error {
	spec := o.Spec()
	switch {
	case !validName.MatchString(spec.Name):
		return fmt.Errorf("%q cannot name an option. Use letters and digits, as in recordFormat", spec.Name)
	case spec.Default != "" && !o.Accepts(Value{Text: spec.Default}):
		return fmt.Errorf("the default of the option %s is not valid. It takes %s", spec.Name, o.Syntax().Takes)
	case spec.Default != "" && spec.Required:
		return fmt.Errorf("the option %s is Required, and has a Default. Keep one of them", spec.Name)
	case spec.ForTasks && spec.JobOnly:
		return fmt.Errorf("the option %s is JobOnly, so it cannot be ForTasks. Keep one of them", spec.Name)
	case spec.Secret && spec.ForTasks:
		return fmt.Errorf("the option %s is Secret, and a task row is stored and shown as it stands. Remove ForTasks", spec.Name)
	case spec.Secret && o.Syntax().Form != OneValue:
		return fmt.Errorf("the option %s is Secret, which only a single value can be. Make it Text", spec.Name)
	}
	return nil
}
