package taskdef

import (
	"fmt"
	"strings"
)

// Format writes the comment, a tag on each line, so that ParseComment reads the same values back. A
// value that looks like a tag is wrapped in CDATA; one that cannot be written faithfully is an error.
// Space around SQL, a TaskParameter or a RuntimeOverride means nothing, and is dropped.
func (c Comment) Format() (string, error) {
	var lines []string
	for i := range tags {
		t := &tags[i]
		values, err := c.valuesOf(t)
		if err != nil {
			return "", err
		}
		for _, value := range values {
			line, err := formatTag(t, value)
			if err != nil {
				return "", err
			}
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines, "\n")
	if _, err := ParseComment(text); err != nil {
		return "", err
	}
	return text, nil
}

func (c Comment) valuesOf(t *tag) ([]string, error) {
	switch t.name {
	case taskParameter:
		return c.TaskParameters, nil
	case variableParameter:
		values := make([]string, len(c.Variables))
		for i, v := range c.Variables {
			if strings.Contains(v.Name, "=") || padded(v.Name) {
				return nil, fmt.Errorf("%q cannot name a variable. Remove the = or the space around it", excerpt(v.Name))
			}
			if padded(v.Value) {
				return nil, fmt.Errorf("the value of the variable %s starts or ends with a space, which a comment does not keep. Remove it, or put it in the template", excerpt(v.Name))
			}
			values[i] = v.Name + "=" + v.Value
		}
		return values, nil
	}
	value := *t.field(&c)
	if value == "" {
		return nil, nil
	}
	if t.oneLine && padded(value) {
		return nil, fmt.Errorf("the %s %q starts or ends with a space, which a comment does not keep. Remove it", t.name, excerpt(value))
	}
	return []string{value}, nil
}

func padded(text string) bool { return text != strings.TrimSpace(text) }

func formatTag(t *tag, value string) (string, error) {
	value = strings.TrimSpace(value)
	for _, body := range []string{value, cdataOpen + value + cdataClose} {
		line := "<" + t.name + ">" + body + "</" + t.name + ">"
		if read, err := scanComment(line); err == nil && len(read) == 1 && read[0].value == value {
			return line, nil
		}
	}
	return "", fmt.Errorf("the value of <%s> holds both ]]> and a tag, which a comment cannot carry together. Remove one of them", t.name)
}
