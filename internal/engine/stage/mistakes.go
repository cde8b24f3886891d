package stage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// dataLike matches what is rare in a title and common in a record.
var dataLike = regexp.MustCompile(`^\d+$|\d{4}.|@`)

// missingTitles returns an error for a file whose first line seems to be a record. It takes the place of other
// errors about columns, which list the titles and so would put that record into the logs.
func missingTitles(in *plan.Input, schema record.Schema) error {
	wanted := in.Source.Wanted
	foundOne := slices.ContainsFunc(wanted, func(name string) bool {
		at, _ := schema.Find(name)
		return at >= 0
	})
	if foundOne || in.Path == "" || len(wanted) == 0 || !slices.ContainsFunc(schema.Names(), dataLike.MatchString) {
		return nil
	}
	return problem.Errorf("the first line of %s looks like a record, not like titles. Add a title line that names %s", in.Name, strings.Join(wanted, ", "))
}

// refuseGuesses guards a failed.csv that comes back as an input: the cells of a broken line are only a
// guess, and unedited they would pass for right.
func refuseGuesses(schema record.Schema, read func(*record.Record) error) func(*record.Record) error {
	reason, _ := schema.Find(record.ReasonColumn)
	if reason < 0 {
		return read
	}
	return func(row *record.Record) error {
		if err := read(row); err != nil {
			return err
		}
		stamp := record.ParseStamp(row.Values[reason].Text)
		if stamp.Guessed == "" {
			return nil
		}
		var cells []string
		for i, f := range schema {
			if !record.IsResultColumn(f.Name) {
				cells = append(cells, row.Values[i].Text)
			}
		}
		if record.Digest(cells) != stamp.Guessed {
			return nil
		}
		return &record.Reject{Code: "NOT_CORRECTED", Text: strings.Join(cells, ","), Reason: fmt.Sprintf(
			"line %d is an earlier task's guess at a broken line. Correct it or, if it is right as it is, empty its %s", row.Line, record.ReasonColumn)}
	}
}
