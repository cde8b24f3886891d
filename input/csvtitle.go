package input

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// The title line is sought in the first titleRows rows, and judged by those below it in the sample.
const (
	titleRows  = 30
	sampleRows = 100
	sampleSize = 256 << 10
)

// sepLine matches Excel's first line that names the delimiter. Saving the file again may quote or pad it.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([^"])"?[,;\t ]*$`)

// A titleLine is a guess at where a file's titles stand and what divides them.
type titleLine struct {
	line   int64
	delim  rune
	spaced bool
	// trailing is the number of fields in the rows below, if they all end in an empty one.
	trailing int

	wanted int  // how many of the wanted columns it holds
	width  int  // how many titles it holds
	agrees bool // most rows below have as many fields
	// stray is a line above it that looks like a record, or 0.
	stray int64
}

// findTitle picks the title line and the delimiter. It leaves l where it is.
func findTitle(l *lines, src Source) (titleLine, error) {
	ahead, err := l.preview(sampleSize)
	if err != nil {
		return titleLine{}, err
	}
	delims, err := delimiters(&ahead, src.Delimiter)
	if err != nil {
		return titleLine{}, err
	}
	var guesses []titleLine
	for _, delim := range delims {
		guesses = append(guesses, guessTitles(sample(ahead, delim), delim, src.Wanted)...)
	}
	if len(guesses) == 0 {
		return titleLine{line: ahead.no + 1, delim: delims[0]}, nil
	}
	slices.SortStableFunc(guesses, compareTitles)
	best := guesses[0]
	if len(guesses) > 1 && best.width > 1 && compareTitles(best, guesses[1]) == 0 {
		return best, problem.Errorf("the fields of %s could be divided by %q or by %q. Set input.delimiter", l.name, best.delim, guesses[1].delim)
	}
	if best.stray > 0 {
		return best, problem.Errorf("line %d of %s looks like a record, but stands above the title line, which is line %d. Move it below, or remove it if it is a heading", best.stray, l.name, best.line)
	}
	return best, nil
}

// compareTitles puts the more plausible guess first.
func compareTitles(a, b titleLine) int {
	// A row of several titles beats a single one, and more so if the rows below agree with it.
	likeTable := func(t titleLine) int {
		switch {
		case t.width == 1:
			return 0
		case !t.agrees:
			return 1
		}
		return 2
	}
	return cmp.Or(b.wanted-a.wanted, likeTable(b)-likeTable(a), cmp.Compare(a.line, b.line), b.width-a.width)
}

// delimiters returns those that the file may use, and skips its sep= line.
func delimiters(l *lines, given rune) ([]rune, error) {
	if given == '"' || given == '\r' || given == '\n' || !utf8.ValidRune(given) {
		return nil, problem.Errorf("input.delimiter: %q cannot divide fields. Use a character other than a quote or a line end", given)
	}
	ahead := *l
	if first, err := ahead.next(); err == nil {
		if m := sepLine.FindSubmatch(first); m != nil {
			named, _ := utf8.DecodeRune(m[1])
			*l = ahead
			return []rune{cmp.Or(given, named)}, nil
		}
	}
	if given != 0 {
		return []rune{given}, nil
	}
	return []rune{',', ';', '\t', '|'}, nil
}

// A sampleRow is one of a file's first rows, as one delimiter divides it.
type sampleRow struct {
	line int64
	text string
	// cells are trimmed, and stop at the last that is not blank; fields counts the rest too.
	cells  []string
	fields int
	// spaced is set when a space follows each delimiter.
	spaced bool
}

// sample returns the first rows as delim divides them. It stops at an error without reporting it, since
// the real read meets that again.
func sample(ahead lines, delim rune) []sampleRow {
	r := rows{lines: &ahead, delim: []byte(string(delim))}
	var all []sampleRow
	for len(all) < sampleRows && r.next() == nil {
		row := sampleRow{line: r.line, text: string(r.raw), fields: len(r.spans), spaced: r.width() > 1}
		for i := range min(r.width(), MaxColumns) {
			cell := string(r.field(i))
			row.spaced = row.spaced && (i == 0 || strings.HasPrefix(cell, " "))
			row.cells = append(row.cells, strings.Trim(cell, " \t\""))
		}
		all = append(all, row)
	}
	return all
}

// guessTitles returns the rows that could be the title line. The first always could. A later one
// needs evidence, since choosing it drops the lines above.
func guessTitles(all []sampleRow, delim rune, wanted []string) []titleLine {
	var guesses []titleLine
	for i, row := range all[:min(len(all), titleRows)] {
		above, below := all[:i], all[i+1:]
		t := titleLine{line: row.line, delim: delim, spaced: row.spaced, width: len(row.cells), wanted: row.holds(wanted)}
		fitting := 0
		trailing := len(below) > 0
		for _, b := range below {
			if len(b.cells) <= t.width && b.fields >= t.width {
				fitting++
			}
			trailing = trailing && b.fields == below[0].fields && b.fields > len(b.cells)
		}
		t.agrees = 2*fitting > len(below)
		if trailing {
			t.trailing = below[0].fields
		}
		underHeading := !slices.ContainsFunc(above, func(a sampleRow) bool { return !a.isHeading(t.width) })
		numbers := slices.ContainsFunc(row.cells, isNumeric)
		switch {
		case i == 0:
		case t.wanted > 0 && underHeading:
		case t.wanted > 0 && !numbers:
			if at := slices.IndexFunc(above, func(a sampleRow) bool { return a.couldBeRecord(t.width, below) }); at >= 0 {
				t.stray = above[at].line
			}
		case underHeading && !numbers && t.agrees && t.width > 1:
		default:
			continue
		}
		guesses = append(guesses, t)
	}
	return guesses
}

// holds counts the wanted names that are among the row's cells.
func (r sampleRow) holds(wanted []string) int {
	schema := record.TextSchema(r.cells...)
	folded := record.Fold(r.text)
	n := 0
	for _, name := range wanted {
		// Find folds every cell, which is too slow to do for each name on each row of a wide file.
		if !strings.Contains(folded, record.Fold(name[strings.LastIndexByte(name, '.')+1:])) {
			continue
		}
		if at, err := schema.Find(name); at >= 0 || err != nil {
			n++
		}
	}
	return n
}

// isHeading reports whether the row, by itself, looks like a heading over so many columns: a
// comment, a label with its value, a lone phrase, or a sentence with too few commas for a record.
func (r sampleRow) isHeading(columns int) bool {
	filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	switch {
	case len(filled) == 0, strings.HasPrefix(filled[0], "# "), strings.HasSuffix(filled[0], ":"):
		return true
	case len(filled) == 1 && columns > 1:
		return r.fields < columns || !isNumeric(filled[0])
	}
	return r.spaced && r.fields < columns
}

// couldBeRecord reports whether the row has the shape of the records below the title line.
func (r sampleRow) couldBeRecord(columns int, records []sampleRow) bool {
	if r.isHeading(columns) {
		return false
	}
	if r.fields < columns {
		return isNumeric(r.cells[0])
	}
	for i, cell := range r.cells {
		numbers := len(records) > 0 && !slices.ContainsFunc(records, func(b sampleRow) bool {
			return i >= len(b.cells) || !isNumeric(b.cells[i])
		})
		if numbers && cell != "" && !isNumeric(cell) {
			return false
		}
	}
	// In one column the shape says little, but ids and codes hold no spaces.
	phrase := func(b sampleRow) bool { return strings.Contains(b.text, " ") }
	return columns > 1 || !phrase(r) || slices.ContainsFunc(records, phrase)
}

// isNumeric reports whether text has digits and no letters, as numbers and dates do.
func isNumeric(text string) bool {
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
}
