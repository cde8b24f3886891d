package plan

import (
	"fmt"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// checkCaptures refuses a capture that can never match, or whose column could be mistaken for another.
func checkCaptures(s *config.Submitter, contentType string) error {
	for i, column := range s.CaptureColumns {
		element := s.Capture[i]
		if err := checkElement(element, contentType); err != nil {
			return err
		}
		sameName := func(other string) bool { return record.Fold(other) == record.Fold(column) }
		switch {
		case record.IsResultColumn(record.Fold(column)):
			return captureClash(column, element, "a column that mdmbatch adds to result files")
		case slices.ContainsFunc(s.CaptureColumns[:i], sameName):
			return captureClash(column, element, "an earlier capture")
		}
	}
	return nil
}

func checkElement(element, contentType string) error {
	notInName := `./\[]()*<>="'`
	if contentType == "application/xml" {
		notInName += ":@$" // Elements are matched without their prefix, and attributes not at all.
	} else if strings.HasPrefix(element, "@") {
		notInName = strings.TrimPrefix(notInName, ".") // @odata.id is the name of one member.
	}
	if !strings.ContainsAny(element, notInName) {
		return nil
	}
	return problem.Errorf("%s in Submitter.capture can never match. A capture is the name of one element or JSON member, at any depth, "+
		"with no path, prefix or attribute. Give that name alone, such as uri for object.uri", element)
}

// checkCaptureColumns refuses a capture that has the name of a column of the input. Whoever read
// succeeded.csv by that name would get the wrong one of the two.
func checkCaptureColumns(s *config.Submitter, columns record.Schema, inputName string) error {
	for i, column := range s.CaptureColumns {
		for _, field := range columns {
			if record.Fold(field.Name) == record.Fold(column) {
				return captureClash(column, s.Capture[i], fmt.Sprintf("a column of %s, in some letter case", inputName))
			}
		}
	}
	return nil
}

// ErrCaptureClash is in the error of a capture that has the name of another column.
var ErrCaptureClash = problem.Errorf("succeeded.csv could not tell them apart")

func captureClash(column, element, other string) error {
	return problem.Errorf("the capture %s has the name of %s, so %w. In Submitter.capture, give it a name of its own, as in NEW_%s=%s, or leave it out",
		column, other, ErrCaptureClash, strings.TrimLeft(record.Fold(column), "_"), element)
}
