package transform

import (
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"mdmbatch/record"
	"mdmbatch/usertext"
)

const (
	// maxResultDigits bounds the digits and the places of a computed number.
	maxResultDigits = 10_000
	maxPower        = 1000
	// divisionPlaces is where a quotient is rounded, unless the dividend has more places.
	divisionPlaces = 20
)

var tooLarge = fmt.Sprintf("a number has more than %d digits. Round it on the way", maxResultDigits)

const byZero = "division by zero. Test the divisor first, with validate or ? :"

func inRange(d decimal.Decimal) bool {
	return d.Exponent() >= -maxResultDigits && int(d.Exponent())+d.NumDigits() <= maxResultDigits
}

func placesOf(d decimal.Decimal) int32 { return max(0, -d.Exponent()) }

// numberText gives a number its canonical text, and keeps its places.
func numberText(d decimal.Decimal) string { return d.StringFixed(placesOf(d)) }

// computed returns the node of a calculation.
func computed(kind record.Kind, number func(*env) (decimal.Decimal, bool)) node {
	n := scalar(kind, func(e *env) record.Value {
		if d, ok := number(e); ok {
			return record.Value{Text: numberText(d)}
		}
		return null
	})
	n.number = number
	return n
}

// operand returns a function that evaluates a numeric node to a decimal. It gives false for NULL.
func operand(n node) func(*env) (decimal.Decimal, bool) {
	if n.number != nil {
		return n.number
	}
	number := func(e *env) (decimal.Decimal, bool) {
		v := n.eval(e)
		if v.Null {
			return decimal.Decimal{}, false
		}
		d, err := decimal.NewFromString(v.Text)
		if err != nil || !inRange(d) {
			e.fail(notNumber.reason(n.Name))
			return decimal.Decimal{}, false
		}
		return d, true
	}
	if n.literal {
		d, ok := number(&env{})
		return func(*env) (decimal.Decimal, bool) { return d, ok }
	}
	return number
}

func (c *compiler) arithmetic(op string, a, b node) node {
	if isMoment(a.Kind) || isMoment(b.Kind) {
		return c.fail("%s does not work on dates. Use addDays, addMonths or daysBetween", op)
	}
	a, b = c.numeric(a), c.numeric(b)
	kind, _ := common(a.Kind, b.Kind)
	if op == "/" || (op == "**" || op == "^") && !b.literal {
		kind = record.Decimal
	}
	left, right := operand(a), operand(b)
	return computed(kind, func(e *env) (decimal.Decimal, bool) {
		x, okX := left(e)
		y, okY := right(e)
		if !okX || !okY {
			return x, false
		}
		d, failure := calculate(op, x, y)
		if failure == "" && !inRange(d) {
			failure = tooLarge
		}
		if failure != "" {
			e.fail(failure)
		}
		return d, failure == ""
	})
}

func calculate(op string, x, y decimal.Decimal) (d decimal.Decimal, failure string) {
	switch op {
	case "+":
		return x.Add(y), ""
	case "-":
		return x.Sub(y), ""
	case "*":
		return x.Mul(y), ""
	case "/", "%":
		if y.IsZero() {
			return d, byZero
		}
		if op == "%" {
			return x.Mod(y), ""
		}
		// The quotient keeps the dividend's places, and takes more only where it needs them.
		d = x.DivRound(y, max(divisionPlaces, placesOf(x)))
		_, places, _ := strings.Cut(d.String(), ".")
		return d.Round(max(int32(len(places)), placesOf(x))), ""
	}
	if !y.IsInteger() || y.Abs().GreaterThan(decimal.NewFromInt(maxPower)) {
		return d, fmt.Sprintf("a power must be a whole number from -%d to %[1]d", maxPower)
	}
	d = decimal.NewFromInt(1)
	for range y.Abs().IntPart() {
		d = d.Mul(x)
		if !inRange(d) {
			return d, tooLarge
		}
	}
	if y.IsNegative() {
		return calculate("/", decimal.NewFromInt(1), d)
	}
	return d, ""
}

// A sum adds canonical numbers. While they are short and have the same places, it counts in an int64, which
// allocates nothing. Its value is rest plus units at those places.
type sum struct {
	rest   decimal.Decimal
	units  int64
	places int32
}

const (
	// maxUnitDigits is the most digits of a number that is added as an int64.
	maxUnitDigits = 17
	// maxUnits leaves room to add one more such number without an overflow.
	maxUnits = 1 << 62
)

func (s *sum) add(text string) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	if len(digits) > maxUnitDigits || !usertext.AllDigits(whole) || !usertext.AllDigits(fraction) {
		d, _ := decimal.NewFromString(text) // addable lets only numbers through.
		s.rest = s.rest.Add(d)
		return
	}
	places := int32(len(fraction))
	if places > s.places || s.units > maxUnits || s.units < -maxUnits {
		s.rest = s.value()
		s.units = 0
		s.places = max(s.places, places)
	}
	var units int64
	for i := range len(digits) {
		if digits[i] != '.' {
			units = units*10 + int64(digits[i]-'0')
		}
	}
	if negative {
		units = -units
	}
	// Brought to the places of the sum, the number may be too long after all.
	if len(whole)+int(s.places) > maxUnitDigits {
		s.rest = s.rest.Add(decimal.New(units, -places))
		return
	}
	for range s.places - places {
		units *= 10
	}
	s.units += units
}

func (s *sum) value() decimal.Decimal { return s.rest.Add(decimal.New(s.units, -s.places)) }

// addable makes n a number that sum.add can take. A reader's own decimals may be NaN.
func (c *compiler) addable(n node) node {
	if n.Kind.Numeric() && n.number == nil {
		return c.read(n, &parser{kind: n.Kind})
	}
	return c.numeric(n)
}

func round(c *compiler, args []node) node {
	kind := record.Decimal
	if len(args) == 1 {
		kind = record.Integer
		args = append(args, constant(record.Integer, "0"))
	}
	number, places := operand(c.numeric(args[0])), c.smallInteger(args[1])
	return computed(kind, func(e *env) (decimal.Decimal, bool) {
		d, ok := number(e)
		n, known := places(e)
		if n > maxDigits || n < -maxDigits {
			e.fail(fmt.Sprintf("round takes at most %d places", maxDigits))
			return d, false
		}
		return d.Round(int32(n)), ok && known
	})
}

// ofNumber makes a function of one number. Its kind is that of the argument unless integer.
func ofNumber(integer bool, f func(decimal.Decimal) decimal.Decimal) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		n := c.numeric(args[0])
		kind, number := n.Kind, operand(n)
		if integer {
			kind = record.Integer
		}
		return computed(kind, func(e *env) (decimal.Decimal, bool) {
			d, ok := number(e)
			return f(d), ok
		})
	}
}
