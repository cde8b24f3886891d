package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/template"
)

// submissionFlags are the flags that describe a task, for every command that takes them.
type submissionFlags struct {
	ops.Submission
	vars, sets, fields []string
	priority           int32
	due                string
}

func addSubmissionFlags(cmd *cobra.Command) *submissionFlags {
	s, f := addRecurringFlags(cmd), cmd.Flags()
	f.StringArrayVar(&s.fields, "record", nil, "a field of a ticket's one record, as `NAME=VALUE`; repeatable")
	f.StringVar(&s.due, "due", "", "the `TIME` to start: "+dueForms)
	return s
}

// addRecurringFlags adds those that also make sense for the task of every tick.
func addRecurringFlags(cmd *cobra.Command) *submissionFlags {
	s := &submissionFlags{}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&s.File, "file", "", "the input `FILE`, in the working folder or else in input/")
	f.StringVar(&s.SQL, "sql", "", "the `QUERY` whose rows are the records")
	f.StringArrayVar(&s.vars, "var", nil, "a value for a placeholder, as `NAME=VALUE`; repeatable")
	f.StringVar(&s.VarsFile, "vars", "", "a `FILE` with NAME=VALUE on each line")
	f.StringArrayVar(&s.sets, "set", nil, "a setting for this task, as `KEY=VALUE`; repeatable")
	f.StringVar(&s.Comment, "comment", "", "the `TEXT` of a definition comment, over which the other flags lie")
	f.StringVar(&s.Output, "output", "", "the `DIR` for the result files, in logs/ or in output.roots")
	f.StringVar(&s.ProcessID, "process-id", "", "the `CHAIN`: tasks that share it run one at a time")
	f.Int32Var(&s.priority, "priority", task.DefaultPriority, "lower `N` goes first")
	return s
}

func (f *submissionFlags) parse(definition string) (s ops.Submission, err error) {
	s = f.Submission
	s.Definition, s.Priority = definition, int(f.priority)
	s.Settings, err = parseSettings("--set", f.sets)
	if err != nil {
		return s, err
	}
	s.Variables, err = parseVariables("--var", f.vars)
	if err != nil {
		return s, err
	}
	fields, err := parseVariables("--record", f.fields)
	if err == nil && len(fields) > 0 {
		s.Record, err = ops.RecordOf(fields)
	}
	if err != nil {
		return s, err
	}
	if f.due != "" {
		s.DueAt, err = parseDue(f.due, time.Now())
	}
	return s, err
}

func parseVariables(what string, texts []string) (variables []template.Variable, err error) {
	pairs, err := parsePairs(what, texts)
	for _, p := range pairs {
		variables = append(variables, template.Variable(p))
	}
	return variables, err
}

// parseSettings refuses a blank value, since an unset shell variable must not lift a rate. As in a
// RuntimeOverride, two double quotes stand for an empty value that is meant.
func parseSettings(what string, texts []string) ([]runtimeoverride.Pair, error) {
	pairs, err := parsePairs(what, texts)
	for i, p := range pairs {
		switch strings.TrimSpace(p.Value) {
		case "":
			return nil, problem.WrongCall.Errorf(`%s %s is empty. Give it a value, or write '%s=""' to clear the setting`, what, p.Name, p.Name)
		case `""`:
			pairs[i].Value = ""
		}
	}
	return pairs, err
}

func parsePairs(what string, texts []string) (pairs []runtimeoverride.Pair, err error) {
	for _, text := range texts {
		name, value, ok := strings.Cut(text, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" || strings.Contains(name, ";") {
			return nil, problem.WrongCall.Errorf("%s takes NAME=VALUE, and %q is not that", what, text)
		}
		earlier := slices.IndexFunc(pairs, func(p runtimeoverride.Pair) bool { return record.Fold(p.Name) == record.Fold(name) })
		if earlier < 0 {
			pairs = append(pairs, runtimeoverride.Pair{Name: name, Value: value})
		} else if pairs[earlier].Value != value {
			return nil, problem.WrongCall.Wrap(givenTwice(what + " " + name))
		}
	}
	return pairs, nil
}

const dueForms = `22:00, "2030-01-31 22:00", 2030-01-31T22:00:00Z, or a wait such as 90m`

// parseDue reads a time without a zone in that of now. A clock time is the next such.
func parseDue(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if wait, err := time.ParseDuration(text); err == nil && wait >= 0 {
		return now.Add(wait), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if c, err := time.Parse(layout, text); err == nil {
			for day := now.Day(); ; day++ {
				if t := time.Date(now.Year(), now.Month(), day, c.Hour(), c.Minute(), c.Second(), 0, now.Location()); t.After(now) {
					return t, nil
				}
			}
		}
	}
	return time.Time{}, problem.WrongCall.Errorf("--due %q is not a time. Write it as %s", text, dueForms)
}
