package output

import (
	"errors"
	"slices"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// Fixed writes a line for each record, laid out by the places of its columns or by a printf-style format.
func Fixed(spec Spec) (Writer, error) {
	if err := spec.onlyOf("fixed"); err != nil {
		return nil, err
	}
	cs, err := newCharset(spec.Encoding)
	if err != nil {
		return nil, err
	}
	placed := slices.ContainsFunc(spec.Columns, func(c record.Column) bool { return c.From != 0 || c.To != 0 })
	if placed == (spec.Format != "") {
		return nil, errors.New(`the fixed writer needs either columns with places, such as {ID: 1-10}, or a format, such as "%-10s%09.2f". Give one of the two`)
	}
	spec.Columns = slices.Clone(spec.Columns)
	slices.SortStableFunc(spec.Columns, func(a, b record.Column) int { return a.From - b.From })
	columns, err := spec.columns()
	if err != nil {
		return nil, err
	}
	var l layout
	if placed {
		l, err = placeLayout(spec.Columns, columns)
	} else {
		l, err = formatLayout(spec.Format, columns, cs)
	}
	if err != nil {
		return nil, err
	}
	return &lines{charset: cs, append: func(b []byte, rec *record.Record) ([]byte, error) {
		for i := range columns {
			text, m := columns[i].checked(rec, cs.checkLine)
			if m == nil {
				b, m = l.verbs[i].append(b, text)
			}
			if m != nil {
				return b, m.reject(columns[i].Name)
			}
		}
		return append(append(b, l.after...), '\n'), nil
	}}, nil
}

func formatLayout(format string, columns []column, cs charset) (layout, error) {
	format = strings.TrimSuffix(format, "\n") // as a YAML block leaves it
	if m := cs.check(format); m != nil {
		return layout{}, m.refuse("the format")
	}
	l, err := parseLayout(format)
	if err != nil {
		return l, err
	}
	if len(l.verbs) != len(columns) {
		return l, countError(len(l.verbs), columns)
	}
	for i := range columns {
		if err := l.verbs[i].suits(&columns[i]); err != nil {
			return l, err
		}
	}
	return l, nil
}

// placeLayout makes the layout of columns that have places. The places must be in rising order.
func placeLayout(places []record.Column, columns []column) (l layout, err error) {
	end := 0
	for i, p := range places {
		switch {
		case p.From < 1 || p.To < p.From || p.To > record.MaxSize:
			return l, problem.Errorf("columns: %s needs a place from 1 to %d, such as 1-10", p.Name, record.MaxSize)
		case p.From <= end:
			return l, problem.Errorf("columns: %s starts at %d, and %s runs to %d. Give each a place of its own", p.Name, p.From, places[i-1].Name, end)
		}
		width := p.To - p.From + 1
		l.verbs = append(l.verbs, verb{before: strings.Repeat(" ", p.From-1-end), letter: 's', width: width, limit: width, left: !columns[i].numeric()})
		end = p.To
	}
	return l, nil
}
