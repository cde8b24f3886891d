package ops

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// comment returns the definition comment, with file as its <File> if that is not empty.
func (o *Ops) comment(s Submission, file string) (string, error) {
	variables, err := readVariables(s.VarsFile)
	if err != nil {
		return "", err
	}
	variables = overlay(variables, s.Variables)
	if !utf8.ValidString(s.Comment) {
		return "", problem.WrongCall.Errorf("the comment is not UTF-8. Convert it, and submit again")
	}
	if file+s.SQL+s.Output == "" && len(variables)+len(s.Settings) == 0 {
		return s.Comment, nil
	}
	unparsed := ""
	c, err := taskdef.ParseComment(s.Comment)
	if err != nil {
		// The fault goes into the row as it was typed, where it fails the task.
		c, unparsed = taskdef.Comment{}, "\n"+s.Comment
	}
	if file != "" {
		c.File = file
	}
	if s.SQL != "" {
		if c.File != "" {
			return "", problem.WrongCall.Errorf("the task has both a file and a query, and would read only the file. Give one of them")
		}
		c.SQLOverride = s.SQL
	}
	if s.Output != "" && s.Remote {
		c.OutputURL = s.Output
	} else if s.Output != "" {
		c.OutputURL, err = filepath.Abs(s.Output)
		if err != nil {
			return "", err
		}
		c.OutputURL = outputName(c.OutputURL, o.home.Settings()) + string(filepath.Separator) // a folder, also when its name has a dot
	}
	c.Variables = overlay(c.Variables, variables)
	c.RuntimeOverride = mergeOverrides(c.RuntimeOverride, s.Settings)
	text, err := c.Format()
	if err != nil {
		return "", problem.WrongCall.Wrap(err)
	}
	return text + unparsed, nil
}

// overlay returns the variables of upper, after those of lower that upper does not name.
func overlay(lower, upper []template.Variable) []template.Variable {
	named := map[string]bool{}
	for _, v := range upper {
		named[record.Fold(v.Name)] = true
	}
	return append(slices.DeleteFunc(lower, func(v template.Variable) bool { return named[record.Fold(v.Name)] }), upper...)
}

func mergeOverrides(text string, changes []runtimeoverride.Pair) string {
	pairs, err := runtimeoverride.Parse(text)
	if err != nil || len(changes) == 0 {
		return text // a fault in it fails the task, whatever is added
	}
	return runtimeoverride.Format(withChanges(pairs, changes))
}

// withChanges returns the settings with each change in place of any setting of its name.
func withChanges(pairs, changes []runtimeoverride.Pair) []runtimeoverride.Pair {
	for _, change := range changes {
		pairs = slices.DeleteFunc(pairs, func(p runtimeoverride.Pair) bool { return strings.EqualFold(p.Name, change.Name) })
		pairs = append(pairs, change)
	}
	return pairs
}

// readVariables reads NAME=value lines. Values are taken as they stand, so a Windows path needs no escapes.
func readVariables(path string) (variables []template.Variable, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := readText("file of variables", path, taskdef.MaxCommentSize)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		if !utf8.ValidString(line) {
			return nil, problem.WrongCall.Errorf("%s:%d is not UTF-8. Save the file as UTF-8", path, i+1)
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok || name == "" {
			return nil, problem.WrongCall.Errorf("%s:%d is not NAME=value. Mend it, or start it with # to make it a comment", path, i+1)
		}
		variables = append(variables, template.Variable{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)})
	}
	return variables, nil
}
