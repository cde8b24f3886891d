package option

import (
	"regexp"
	"strconv"
	"strings"

	"mdmbatch/record"
)

// Columns is a list of columns. Either all have places, or none has.
func Columns() Kind[[]record.Column] {
	const takes = "different names such as ID,NAME, or each with its places, such as ID:1-10,NAME:11-30"
	return Kind[[]record.Column]{Syntax{Takes: takes, Word: "LIST", Form: ColumnList}, parseColumns}
}

// Widths gives, in a job file, the places of a list of Columns. The job's reader works it into that
// option, so a part only lists it, and never reads it.
var Widths = New(Names(), Spec{Name: "widths", JobOnly: true, Doc: "The width or the range of each column."})

var (
	columnPattern = regexp.MustCompile(`^\s*([^:=]*[^:=\s])\s*(?:[:=]\s*(\S.*?)\s*)?$`)
	rangePattern  = regexp.MustCompile(`^(\d{1,9})\s*-\s*(\d{1,9})$`)
)

func parseColumns(v Value) (columns []record.Column, ok bool) {
	items := v.Items
	if v.Text != "" {
		if items, ok = splitColumns(v.Text); !ok {
			return nil, false
		}
	}
	seen := map[string]bool{}
	for _, item := range items {
		column, ok := parseColumn(item)
		hasPlace := item.Text != ""
		firstHasPlace := items[0].Text != ""
		if !ok || seen[record.Fold(item.Name)] || hasPlace != firstHasPlace {
			return nil, false
		}
		seen[record.Fold(item.Name)] = true
		columns = append(columns, column)
	}
	return columns, true
}

func splitColumns(text string) (items []Item, ok bool) {
	for column := range strings.SplitSeq(text, ",") {
		match := columnPattern.FindStringSubmatch(column)
		if match == nil {
			return nil, false
		}
		items = append(items, Item{Name: match[1], Text: match[2]})
	}
	return items, true
}

func parseColumn(item Item) (column record.Column, ok bool) {
	column.Name = item.Name
	if item.Text == "" {
		return column, true
	}
	match := rangePattern.FindStringSubmatch(item.Text)
	if match == nil {
		return column, false
	}
	// The pattern admits only numbers that fit.
	column.From, _ = strconv.Atoi(match[1])
	column.To, _ = strconv.Atoi(match[2])
	return column, 1 <= column.From && column.From <= column.To && column.To <= record.MaxSize
}
