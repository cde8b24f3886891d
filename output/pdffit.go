package output

import (
	"slices"
	"strings"
)

// Lengths are in points, or in ems where they follow the size of the type.
const (
	a4Short, a4Long = 595.28, 841.89
	widestPage      = 14400 // that PDF viewers open
	margin          = 40
	cellPadding     = 0.55 // ems, on each side
)

// A pageFit is the page, type size and column widths with which a table fits.
type pageFit struct {
	width, height, size float64
	widths              []float64
}

// A need is the room that a column wants, in ems: with little wrapped, with its short values whole,
// and with just its words whole. heading is what its heading takes on one line.
type need struct{ ample, fair, least, heading float64 }

// needs measures every row, to learn the room that each column wants.
func (t *table) needs(f *faces) ([]need, error) {
	// These cap, in ems, what one value can make its column want.
	const longLine, shortValue, longWord, longNumber = 45, 20, 14, 40
	needs := make([]need, len(t.columns))
	widen := func(f *face, heading bool) func([]string) error {
		return func(cells []string) error {
			for i, text := range cells {
				text, _ = f.drawable(text)
				n := &needs[i]
				line := 0.0
				word := 0.0
				for l := range strings.SplitSeq(text, "\n") {
					line = max(line, f.width(l))
				}
				// A hyphen is no place to break a date or a code.
				for w := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || r == '\n' || heading && breaksAfter(r) }) {
					word = max(word, min(f.width(w)+f.em('_'), line))
				}
				n.ample = max(n.ample, min(line, longLine))
				if t.columns[i].number && !heading {
					n.least = max(n.least, min(line, longNumber))
				}
				n.least = max(n.least, min(word, longWord))
				if heading {
					n.heading = min(line, shortValue)
				} else {
					n.fair = max(n.fair, min(line, shortValue))
				}
				n.fair = max(n.fair, n.least)
			}
			return nil
		}
	}
	return needs, t.allRows(widen(&f.bold, true), widen(&f.regular, false), widen(&f.bold, false))
}

// bestFit keeps the headings whole, unless that takes small type.
func bestFit(needs []need) pageFit {
	whole := slices.Clone(needs)
	for i, n := range whole {
		whole[i].fair = max(n.fair, n.heading)
	}
	if p := fit(whole); p.size >= 8 {
		return p
	}
	return fit(needs)
}

// fit tries upright A4, then landscape, then smaller type, and at last a page as wide as it takes.
func fit(needs []need) pageFit {
	const slack = 2*cellPadding + 0.01
	var all need
	for _, n := range needs {
		all = need{ample: all.ample + n.ample + slack, fair: all.fair + n.fair + slack, least: all.least + n.least + slack}
	}
	p := pageFit{width: min(all.fair*7+2*margin, widestPage), height: a4Short, size: 7}
	for _, try := range []struct{ width, height, size, ems float64 }{
		{a4Short, a4Long, 9, all.fair},
		{a4Short, a4Long, 8, all.fair},
		{a4Long, a4Short, 9, all.fair},
		{a4Long, a4Short, 8, all.fair},
		{a4Long, a4Short, 7, all.fair},
		{a4Long, a4Short, 7, all.least},
		{a4Long, a4Short, 6, all.least},
	} {
		if try.ems*try.size <= try.width-2*margin {
			p = pageFit{width: try.width, height: try.height, size: try.size}
			break
		}
	}
	room := (p.width - 2*margin) / p.size
	between := func(low, high, allLow, allHigh float64) float64 {
		return low + slack + (high-low)*(room-allLow)/(allHigh-allLow)
	}
	for _, n := range needs {
		var ems float64
		switch {
		case room >= all.ample:
			ems = n.ample + slack + (room-all.ample)/float64(len(needs))
		case room >= all.fair:
			ems = between(n.fair, n.ample, all.fair, all.ample)
		case room >= all.least:
			ems = between(n.least, n.fair, all.least, all.fair)
		default:
			ems = (n.least + slack) * room / all.least
		}
		p.widths = append(p.widths, ems*p.size)
	}
	return p
}
