package output

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"

	"mdmbatch/record"
)

// A table is records that have been read once, to learn what a layout must know before its first row.
type table struct {
	title   string
	time    time.Time
	columns []tableColumn
	records Records
	count   int64
}

type tableColumn struct {
	column
	// number is set for a column that is aligned right and shown with scale decimals.
	number bool
	scale  int
	total  *sum
	// width is that of the widest value, in characters of a terminal.
	width int
}

// measure reads the records. With infer, text that is a plain number in every record counts as numbers.
func (t *table) measure(records Records, infer bool) error {
	t.records = records
	seen := make([]bool, len(t.columns))
	whole := make([]int, len(t.columns))
	for i := range t.columns {
		c := &t.columns[i]
		c.number = c.numeric() || c.total != nil || infer && c.Field.Kind == record.Text
	}
	err := each(records, func(rec *record.Record) error {
		t.count++
		for i := range t.columns {
			c := &t.columns[i]
			text := c.text(rec)
			if blank(text) {
				continue
			}
			seen[i] = true
			c.width = max(c.width, terminalWidth(text))
			if !c.number {
				continue
			}
			n, ok := parseNumber(text)
			switch {
			case c.total != nil && !ok:
				return notNumber.reject(c.Name)
			case c.total != nil:
				c.total.add(n)
			case !c.numeric():
				// 007 and +4930 are codes, which would lose a character as numbers.
				c.number = ok && n.spell(len(n.fraction), false) == text
			}
			c.scale = max(c.scale, len(n.fraction))
			whole[i] = max(whole[i], len(n.whole))
		}
		return nil
	})
	for i := range t.columns {
		c := &t.columns[i]
		c.number = c.number && (seen[i] || c.numeric() || c.total != nil)
		if c.number {
			c.width = max(c.width, len(c.show(strings.Repeat("9", whole[i])))+1)
		}
	}
	for i, text := range t.totals() {
		t.columns[i].width = max(t.columns[i].width, len(t.columns[i].show(text)))
	}
	return err
}

// grouped tells amounts, which get thousands separators, from years and ids, which do not.
func (c *tableColumn) grouped() bool { return c.scale > 0 || c.total != nil }

// show spells a value for people to read.
func (c *tableColumn) show(text string) string {
	if c.number {
		if n, ok := parseNumber(text); ok {
			return n.spell(c.scale, c.grouped())
		}
	}
	if dateEnd := len(time.DateOnly); c.Field.Kind == record.Timestamp && len(text) > dateEnd && text[dateEnd] == 'T' {
		return text[:dateEnd] + " " + text[dateEnd+1:]
	}
	return text
}

func (t *table) headings() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.Name
	}
	return names
}

// rows calls do with each record's exact values, which it may change.
func (t *table) rows(do func(cells []string) error) error {
	cells := make([]string, len(t.columns))
	return each(t.records, func(rec *record.Record) error {
		for i := range t.columns {
			cells[i] = t.columns[i].text(rec)
		}
		return do(cells)
	})
}

// totals returns the last row, or nil if there is none. Its label is in the first column with no total.
func (t *table) totals() []string {
	if t.count == 0 || !slices.ContainsFunc(t.columns, func(c tableColumn) bool { return c.total != nil }) {
		return nil
	}
	cells := make([]string, len(t.columns))
	label := "Total"
	for i, c := range t.columns {
		if c.total != nil {
			cells[i] = c.total.String()
		} else {
			cells[i] = label
			label = ""
		}
	}
	return cells
}

// allRows hands over the headings, each record and the totals if there are any, as people see them.
func (t *table) allRows(headings, row, totals func(cells []string) error) error {
	shown := func(cells []string) []string {
		for i := range cells {
			cells[i] = t.columns[i].show(cells[i])
		}
		return cells
	}
	if err := headings(t.headings()); err != nil {
		return err
	}
	if err := t.rows(func(cells []string) error { return row(shown(cells)) }); err != nil {
		return err
	}
	if cells := t.totals(); cells != nil {
		return totals(shown(cells))
	}
	return nil
}

const noRecords = "There are no records to report."

// caption goes under the title, so that a reader can tell whether a printout is whole and current.
func (t *table) caption() string {
	text := number{whole: strconv.FormatInt(t.count, 10)}.digits(0, true) + " record"
	if t.count != 1 {
		text += "s"
	}
	if !t.time.IsZero() {
		text += ", as of " + t.time.UTC().Format("2006-01-02 15:04 UTC")
	}
	return text
}

// terminal measures characters the same everywhere. runewidth's default depends on the locale.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

func terminalWidth(text string) (width int) {
	for _, r := range text {
		if r < unicode.MaxASCII {
			width++
		} else {
			width += terminal.RuneWidth(r)
		}
	}
	return width
}

var spacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", " ")

// visible spells out, as [U+0007], each character that cannot be shown, so that none vanishes.
func visible(text string, shows func(rune) bool) string {
	hidden := func(r rune) bool { return r != '\n' && !shows(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for _, r := range spacing.Replace(text) {
		if hidden(r) {
			fmt.Fprintf(&b, "[U+%04X]", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printable reports whether r may be shown. The characters that change the direction of text may not,
// since their effect would reach into the next column.
func printable(r rune) bool {
	return !unicode.IsControl(r) && (r < '\u202a' || r > '\u202e') && (r < '\u2066' || r > '\u2069')
}

// wrap breaks text into lines no wider than room: at a space or after _ - or / where it can, else anywhere.
func wrap(text string, room float64, width func(rune) float64) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		start, cut := 0, 0
		var used, atCut float64
		for i, r := range paragraph {
			w := width(r)
			for used+w > room && r != ' ' && i > start {
				if cut <= start {
					cut = i
					atCut = used
				}
				lines = append(lines, strings.TrimRight(paragraph[start:cut], " "))
				start = cut
				used -= atCut
			}
			used += w
			if breaksAfter(r) && i > start {
				cut = i + 1
				atCut = used
			}
		}
		lines = append(lines, paragraph[start:])
	}
	return lines
}

func breaksAfter(r rune) bool { return r == ' ' || r == '_' || r == '-' || r == '/' }
