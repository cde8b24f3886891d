package transform

import (
	"regexp"
	"strings"

	"mdmbatch/internal/dates"
	"mdmbatch/record"
)

func (c *compiler) unary(op string, n node) node {
	if op == "-" || op == "+" {
		signed := c.arithmetic(op, constant(record.Integer, "0"), n)
		if n.literal {
			v := signed.eval(&env{})
			signed.eval = func(*env) record.Value { return v }
		}
		return signed
	}
	n = asBoolean(c, n)
	return scalar(record.Boolean, func(e *env) record.Value {
		if v := n.eval(e); !v.Null {
			return boolValue(!isTrue(v))
		}
		return null
	})
}

func (c *compiler) binary(op string, a, b node) node {
	switch op {
	case "and", "&&":
		return c.logic(a, b, false)
	case "or", "||":
		return c.logic(a, b, true)
	case "==", "!=":
		return c.equality(a, b, op == "==")
	case "<", "<=", ">", ">=":
		return c.order(op, a, b)
	case "??":
		pair := []node{a, b}
		return scalar(c.unify(pair), func(e *env) record.Value {
			if v := pair[0].eval(e); v.Text != "" {
				return v
			}
			return pair[1].eval(e)
		})
	case "in":
		return c.in(a, b)
	case "contains":
		return c.textTest(a, b, strings.Contains)
	case "startsWith":
		return c.textTest(a, b, strings.HasPrefix)
	case "endsWith":
		return c.textTest(a, b, strings.HasSuffix)
	case "matches":
		pattern, err := regexp.Compile(c.quoted(b))
		if err != nil {
			return c.fail("%w", err)
		}
		return c.textTest(a, b, func(text, _ string) bool { return pattern.MatchString(text) })
	case "+":
		if a.Kind == untyped && b.Kind == untyped {
			return c.fail("%s and %s have no type, so + could add or join them. Give them a type in fields, or write number(%[1]s) + %[2]s or concat(%[1]s, %[2]s)", a.Name, b.Name)
		}
		if a.Kind == record.Text || b.Kind == record.Text {
			return concat(c, []node{a, b})
		}
	}
	return c.arithmetic(op, a, b)
}

// logic compiles `and` and `or`, which treat NULL as SQL does. decisive is the value that gives the result
// whatever the other side is: false for `and`, and true for `or`.
func (c *compiler) logic(a, b node, decisive bool) node {
	a, b = asBoolean(c, a), asBoolean(c, b)
	return scalar(record.Boolean, func(e *env) record.Value {
		left := a.eval(e)
		if !left.Null && isTrue(left) == decisive {
			return left
		}
		right := b.eval(e)
		if left.Null && isTrue(right) != decisive {
			return null
		}
		return right
	})
}

func (c *compiler) conditional(condition, a, b node) node {
	condition = asBoolean(c, condition)
	pair := []node{a, b}
	return scalar(c.unify(pair), func(e *env) record.Value {
		if isTrue(condition.eval(e)) {
			return pair[0].eval(e)
		}
		return pair[1].eval(e)
	})
}

// compare orders two values of a kind, neither of them NULL.
func (e *env) compare(kind record.Kind, a, b string) int {
	switch kind {
	case record.Integer, record.Decimal:
		return compareNumbers(a, b)
	case record.Timestamp:
		left, _ := e.timeOf(a)
		right, _ := e.timeOf(b)
		return left.Compare(right)
	}
	return strings.Compare(a, b)
}

// equal takes empty text for NULL, as a file cannot tell them apart.
func (e *env) equal(kind record.Kind, a, b string) bool {
	return a == b || a != "" && b != "" && e.compare(kind, a, b) == 0
}

func (c *compiler) equality(a, b node, want bool) node {
	// A comparison with nil or "" asks whether the other side is empty, whatever its kind.
	for _, pair := range [][2]node{{a, b}, {b, a}} {
		if n, other := pair[0], pair[1]; other.literal && other.eval(nil).Text == "" {
			return scalar(record.Boolean, func(e *env) record.Value {
				v := n.eval(e)
				return boolValue((v.Text == "" && len(v.Items) == 0) == want)
			})
		}
	}
	pair := []node{a, b}
	kind := c.unify(pair)
	return scalar(record.Boolean, func(e *env) record.Value {
		return boolValue(e.equal(kind, pair[0].eval(e).Text, pair[1].eval(e).Text) == want)
	})
}

var plainNumber = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)

// typeLiteral makes a number or a date of n, if that is one in quotes and is compared with untyped text. In
// AGE < "10" the user means numbers, and as text "9" would be the greater.
func (c *compiler) typeLiteral(n, other node) node {
	if !n.literal || n.Kind != record.Text || other.Kind != untyped {
		return n
	}
	text := n.eval(nil).Text
	if plainNumber.MatchString(text) {
		return c.read(n, &parser{kind: record.Decimal, mark: '.'})
	} else if dates.StartsWithDate(text) {
		return c.read(n, &parser{kind: record.Timestamp})
	}
	for _, kind := range []record.Kind{record.Timestamp, record.Decimal} {
		if value, bad := (&parser{kind: kind}).parse(text); value != "" || bad != nil && bad.ambiguous {
			return c.fail(`%s has no type, and would be compared with %s as text. Write a date as "2025-12-31" and a number as 1234.5, or string(%[1]s) for the order of text`, other.Name, n.Name)
		}
	}
	return n
}

func (c *compiler) order(op string, a, b node) node {
	pair := []node{c.typeLiteral(a, b), c.typeLiteral(b, a)}
	kind := c.unify(pair)
	if kind == untyped {
		return c.fail("%s and %s have no type, so %s could compare them as numbers, dates or text. Give one a type in fields, or wrap it in number, date or string", a.Name, b.Name, op)
	}
	// These are the results for a left side that is less, equal and greater.
	verdicts := [3]record.Value{boolValue(op[0] == '<'), boolValue(strings.HasSuffix(op, "=")), boolValue(op[0] == '>')}
	return scalar(record.Boolean, func(e *env) record.Value {
		left, right := pair[0].eval(e), pair[1].eval(e)
		if left.Null || right.Null {
			return null
		}
		return verdicts[e.compare(kind, left.Text, right.Text)+1]
	})
}

func (c *compiler) in(n, list node) node {
	item := c.currentItem(list)
	if isMoment(n.Kind) && item.Kind == record.Text {
		item.Kind = untyped
	}
	pair := []node{n, item}
	kind := c.unify(pair)
	return scalar(record.Boolean, func(e *env) record.Value {
		want, found := pair[0].eval(e).Text, false
		e.each(&list, &pair[1], func(_, v record.Value) bool {
			found = e.equal(kind, want, v.Text)
			return !found
		})
		return boolValue(found)
	})
}

func (c *compiler) textTest(a, b node, test func(a, b string) bool) node {
	a, b = c.single(a), c.single(b)
	return scalar(record.Boolean, func(e *env) record.Value { return boolValue(test(a.eval(e).Text, b.eval(e).Text)) })
}
