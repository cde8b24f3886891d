package copybook

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"mdmbatch/record"
)

// A usage says how a number is stored.
type usage uint8

const (
	unstated usage = iota
	display
	packed
	binary
	native
	shortFloat
	longFloat
)

var usages = map[string]usage{
	"DISPLAY": display, "BINARY": binary, "PACKED-DECIMAL": packed,
	"COMP": binary, "COMP-0": binary, "COMP-1": shortFloat, "COMP-2": longFloat, "COMP-3": packed, "COMP-4": binary, "COMP-5": native,
	"COMPUTATIONAL": binary, "COMPUTATIONAL-1": shortFloat, "COMPUTATIONAL-2": longFloat,
	"COMPUTATIONAL-3": packed, "COMPUTATIONAL-4": binary, "COMPUTATIONAL-5": native,
}

func (u usage) String() string {
	return [...]string{"DISPLAY", "DISPLAY", "COMP-3", "COMP", "COMP-5", "COMP-1", "COMP-2"}[u]
}

func (u usage) float() bool { return u == shortFloat || u == longFloat }

type class uint8

const (
	alphanumeric class = iota
	numeric
	edited
)

// A picture is a PIC clause. A number's value is its digits divided by ten to the power of scale.
type picture struct {
	source        string
	class         class
	digits, scale int
	signed        bool
	// length counts the characters of the DISPLAY form, without a separate sign.
	length int
	// point is the place of a decimal point that is stored, counted from 1, or 0.
	point int
	// mask has a symbol for each character of an edited number.
	mask string
}

const maxDigits = 38

// The parts of an edited picture, which has one sign at most.
const (
	unsignedStart = `(\$?B*([Z,]*|[*,]*)|\$[$,]*)`
	editedRest    = `[9,]*([.V](9*|Z*|\**))?B*`
)

var (
	numericForm = regexp.MustCompile(`^S?(9+(V9*)?|V9+|V?P+9+|9+P+V?)$|^S9*\.9+$`)
	editedForm  = regexp.MustCompile(`^(([-+]?` + unsignedStart + `|\$?(\+[+,]*|-[-,]*))` + editedRest + `|` + unsignedStart + editedRest + `([-+]|CR|DB))$`)
	// Slashes, zeros or blanks between digits make a date or a code, which reads best as it stands.
	textForm = regexp.MustCompile(`^[XA9B0/]+$|^[Z9/]*/[Z9/]*$`)
)

// parsePicture reads the text after PIC. problem, if not empty, ends a sentence that starts "the picture X of Y".
func parsePicture(source string) (p picture, problem string) {
	p.source = source
	var symbols []byte
	for rest := source; rest != ""; {
		symbol, n := rest[0], 1
		rest = rest[1:]
		if strings.HasPrefix(rest, "(") {
			count, after, closed := strings.Cut(rest[1:], ")")
			var err error
			if n, err = strconv.Atoi(count); err != nil || !closed || n < 1 || n > record.MaxSize {
				return p, "needs a count from 1 to 4194304, which is 4 MiB, in its brackets, with no space, such as X(10)"
			}
			rest = after
		}
		p.length += n
		// Only text can be longer, and its length is all that matters.
		symbols = append(symbols, strings.Repeat(string(rune(symbol)), min(n, 2*maxDigits))...)
		if len(symbols) > 16*maxWord {
			return p, "is too long. Write it as X(n)"
		}
	}
	s := string(symbols)
	count := func(symbol string) int { return strings.Count(s, symbol) }
	whole, fraction, _ := strings.Cut(strings.Replace(s, ".", "V", 1), "V")
	p.length = p.length - count("S") - count("V") - count("P")
	p.point = strings.IndexByte(strings.TrimPrefix(s, "S"), '.') + 1
	switch {
	case numericForm.MatchString(s):
		p.class = numeric
		p.signed = s[0] == 'S'
		p.digits = count("9")
		p.scale = len(fraction)
		if strings.HasSuffix(whole, "P") {
			p.scale = -count("P")
		} else if count("P") > 0 {
			p.scale = count("P") + p.digits
		}
	case textForm.MatchString(s):
		return p, ""
	case editedForm.MatchString(s):
		p.class = edited
		p.signed = strings.ContainsAny(s, "+-CD")
		p.mask = strings.Replace(s, "V", "", 1)
		p.digits = count("9") + count("Z") + count("*") + max(count("+")-1, 0) + max(count("-")-1, 0) + max(count("$")-1, 0)
		p.scale = len(fraction) - len(strings.TrimLeft(fraction, "9Z*"))
	}
	if p.digits == 0 {
		return p, "is not supported. Correct it, or describe these bytes as PIC X(n)"
	}
	if p.digits+count("P") > maxDigits || len(s) >= 2*maxDigits {
		return p, "has more than 38 digits. Describe these bytes as PIC X(n)"
	}
	return p, ""
}

// measure sets the size of an item that is no group. problem, if not empty, ends a sentence that starts
// with the item's name.
func (it *item) measure() (problem string) {
	if it.usage == unstated {
		it.usage = display
	}
	if it.usage != display || it.class != numeric {
		if it.signGiven {
			return "has a SIGN clause, which needs a DISPLAY number such as S9(5). Remove it"
		}
		it.leading, it.separate = false, false
	}
	it.signed = it.signed || it.signGiven
	switch {
	case it.usage.float() && it.source != "":
		return "is " + it.usage.String() + ", which takes no picture. Remove it"
	case it.usage == shortFloat:
		it.size = 4
	case it.usage == longFloat:
		it.size = 8
	case it.source == "":
		return "has no picture and no members. Give it a PIC, or check the levels after it"
	case it.usage == display:
		it.size = it.length
		if it.separate {
			it.size++
		}
	case it.class != numeric || it.point > 0:
		return "is " + it.usage.String() + ", which needs a picture of S, 9, V and P. Correct one of the two"
	case it.usage == packed:
		it.size = it.digits/2 + 1
	case it.digits <= 4:
		it.size = 2
	case it.digits <= 9:
		it.size = 4
	case it.digits <= 18:
		it.size = 8
	default:
		it.size = int(math.Ceil((float64(it.digits)*math.Log2(10) + 1) / 8))
	}
	return ""
}
