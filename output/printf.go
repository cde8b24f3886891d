package output

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// A verb says how one column is written, as %-10s does, along with the literal text before it.
type verb struct {
	before string
	letter byte // s, d or f
	// width is the room that the value is padded to, and limit the most that it may take. 0 is none.
	width, limit               int
	scale                      int
	left, zeros, plus, grouped bool
}

// A layout is a printf-style format: a verb for each column, and the literal text after the last.
type layout struct {
	verbs []verb
	after string
}

var verbForm = regexp.MustCompile(`^%([-0+,]*)(\d{0,5})(\.\d{1,3})?([sdf])`)

func parseLayout(format string) (layout, error) {
	var l layout
	for format != "" {
		literal, _, _ := strings.Cut(format, "%")
		l.after += literal
		format = format[len(literal):]
		switch {
		case format == "" || format == "%n": // Java's line end, which every line gets anyway
			return l, nil
		case strings.HasPrefix(format, "%%"):
			l.after += "%"
			format = format[2:]
			continue
		}
		m := verbForm.FindStringSubmatch(format)
		if m == nil {
			return l, problem.Errorf("format: cannot read %q. Write verbs such as %%-10s, %%5d and %%09.2f, and %%%% for a percent sign", format)
		}
		has := func(flag string) bool { return strings.Contains(m[1], flag) }
		v := verb{before: l.after, letter: m[4][0], left: has("-"), zeros: has("0"), plus: has("+"), grouped: has(",")}
		v.width, _ = strconv.Atoi(m[2])
		precision, _ := strconv.Atoi(strings.TrimPrefix(m[3], "."))
		v.limit = v.width
		switch {
		case v.left && v.zeros, v.zeros && v.grouped, v.letter == 'd' && m[3] != "", v.letter == 's' && (v.zeros || v.plus || v.grouped):
			return l, problem.Errorf("format: the parts of %s do not go together. Write verbs such as %%-10s, %%05d and %%09.2f", m[0])
		case v.letter == 's' && precision > 0:
			v.limit = precision
		case v.letter == 'f' && m[3] == "":
			v.scale = 6
		case v.letter == 'f':
			v.scale = precision
		}
		l.verbs = append(l.verbs, v)
		l.after = ""
		format = format[len(m[0]):]
	}
	return l, nil
}

// suits refuses a verb for numbers on a column that never holds one.
func (v *verb) suits(c *column) error {
	if v.letter != 's' && !c.summable() {
		return problem.Errorf("format: %%%c is for numbers, and the field %s holds none. Use %%s", v.letter, c.Name)
	}
	return nil
}

// append adds the literal text and the value. An empty value is all spaces, because zeros would be a number.
func (v *verb) append(b []byte, text string) ([]byte, *misfit) {
	sign, zeros := "", false
	switch {
	case v.letter == 's':
	case blank(text):
		text = ""
	default:
		n, ok := parseNumber(text)
		if !ok {
			return b, notNumber
		}
		if n.scale() > v.scale {
			return b, misfitf(codeFit, "has more decimals than the %d that the format shows. Round it in a set, or show more", v.scale)
		}
		text = n.digits(v.scale, v.grouped)
		zeros = v.zeros
		if n.negative {
			sign = "-"
		} else if v.plus {
			sign = "+"
		}
	}
	size := len(sign) + utf8.RuneCountInString(text)
	if v.limit > 0 && size > v.limit {
		return b, misfitf(codeFit, "takes %d characters, and its column has room for %d. Widen the column, or shorten the value", size, v.limit)
	}
	b = append(b, v.before...)
	room := v.width - size
	switch {
	case v.left:
		b = append(b, sign...)
		b = append(b, text...)
		return pad(b, ' ', room), nil
	case zeros:
		b = append(b, sign...)
		b = pad(b, '0', room)
		return append(b, text...), nil
	default:
		b = pad(b, ' ', room)
		b = append(b, sign...)
		return append(b, text...), nil
	}
}

func countError(verbs int, columns []column) error {
	names := make(record.Schema, len(columns))
	for i, c := range columns {
		names[i].Name = c.Name
	}
	return problem.Errorf("format: the number of verbs, %d, is not that of the columns, %d (%s). Write one for each, or choose them with columns",
		verbs, len(columns), problem.Quote(strings.Join(names.Names(), ", ")))
}
