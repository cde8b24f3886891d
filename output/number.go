package output

import (
	"strings"

	"github.com/shopspring/decimal"

	"mdmbatch/record"
	"mdmbatch/usertext"
)

// A number is a decimal taken apart, so that it can be spelled anew with no float in between.
type number struct {
	negative bool
	// whole has no leading zero but that of 0.5. fraction keeps its trailing zeros.
	whole, fraction string
}

// maxDigits is far above what any database holds, and keeps the time that a sum takes in bounds.
const maxDigits = 1000

var notNumber = &misfit{codeNumber, "is not a number. Write it with digits and a point, such as -1234.50"}

func parseNumber(text string) (n number, ok bool) {
	text = strings.TrimSpace(text)
	text, n.negative = strings.CutPrefix(text, "-")
	if !n.negative {
		text = strings.TrimPrefix(text, "+")
	}
	n.whole, n.fraction, _ = strings.Cut(text, ".")
	size := len(n.whole) + len(n.fraction)
	if size == 0 || size > maxDigits || !usertext.AllDigits(n.whole) || !usertext.AllDigits(n.fraction) {
		return number{}, false
	}
	n.whole = strings.TrimLeft(n.whole, "0")
	if n.whole == "" {
		n.whole = "0"
		n.negative = n.negative && n.scale() > 0
	}
	return n, true
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// scale is the fewest decimals that show the number exactly.
func (n number) scale() int { return len(strings.TrimRight(n.fraction, "0")) }

// digits spells the number without its sign. It adds or drops zeros to reach scale, and never rounds.
func (n number) digits(scale int, grouped bool) string {
	b := make([]byte, 0, 40)
	for i := range len(n.whole) {
		if grouped && i > 0 && (len(n.whole)-i)%3 == 0 {
			b = append(b, ',')
		}
		b = append(b, n.whole[i])
	}
	fraction := n.fraction[:n.scale()]
	if scale > 0 || fraction != "" {
		b = append(b, '.')
		b = append(b, fraction...)
		b = pad(b, '0', scale-len(fraction))
	}
	return string(b)
}

func (n number) spell(scale int, grouped bool) string {
	if n.negative {
		return "-" + n.digits(scale, grouped)
	}
	return n.digits(scale, grouped)
}

func pad(b []byte, c byte, n int) []byte {
	for range n {
		b = append(b, c)
	}
	return b
}

// A sum is an exact total. It has as many decimals as the value with the most.
type sum struct {
	value decimal.Decimal
	scale int
}

func (s *sum) add(n number) {
	s.scale = max(s.scale, len(n.fraction))
	s.value = s.value.Add(decimal.RequireFromString(n.spell(s.scale, false)))
}

func (s *sum) String() string { return s.value.StringFixed(int32(s.scale)) } //nolint:gosec // scale is at most maxDigits.

// amount returns what a record adds to the column's total. An empty value adds nothing.
func (c *column) amount(rec *record.Record) (number, error) {
	text := c.text(rec)
	if blank(text) {
		return number{whole: "0"}, nil
	}
	n, ok := parseNumber(text)
	if !ok {
		return n, misfitf(codeNumber, "has a total, and its value %s", notNumber.text).reject(c.Name)
	}
	return n, nil
}

// summable reports whether the column can have a total. Text can, because SQLite gives no type to a
// computed column, nor a CSV file to any.
func (c *column) summable() bool { return c.numeric() || c.Field.Kind == record.Text }
