package transform

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"mdmbatch/internal/dates"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// A function takes from least to most arguments, which usage names.
type function struct {
	least, most int
	usage       string
	compile     func(*compiler, []node) node
}

func functions() map[string]function {
	return map[string]function{
		"field": {1, 1, `"title"`, fieldNamed},

		"round": {1, 2, "number, places", round},
		"abs":   {1, 1, "number", ofNumber(false, decimal.Decimal.Abs)},
		"floor": {1, 1, "number", ofNumber(true, decimal.Decimal.Floor)},
		"ceil":  {1, 1, "number", ofNumber(true, decimal.Decimal.Ceil)},
		"int":   {1, 1, "value", wholePart},

		"number":    {1, 2, `value, "format"`, conversion(record.Decimal)},
		"decimal":   {1, 2, `value, "format"`, conversion(record.Decimal)},
		"boolean":   {1, 1, "value", conversion(record.Boolean)},
		"date":      {1, 2, `value, "pattern"`, conversion(record.Date)},
		"timestamp": {1, 2, `value, "pattern"`, conversion(record.Timestamp)},
		"string":    {1, 1, "value", ofText(func(text string) string { return text })},

		"len":       {1, 1, "text or list", length},
		"upper":     {1, 1, "text", ofText(strings.ToUpper)},
		"lower":     {1, 1, "text", ofText(strings.ToLower)},
		"trim":      {1, 1, "text", ofText(strings.TrimSpace)},
		"concat":    {1, math.MaxInt, "value, …", concat},
		"replace":   {3, 3, "text, old, new", replace},
		"substring": {2, 3, "text, from, length", substring},
		"indexOf":   {2, 2, "text, part", indexOf},
		"padLeft":   {2, 3, `text, width, "0"`, pad(true)},
		"padRight":  {2, 3, `text, width, " "`, pad(false)},
		"split":     {2, 2, "text, separator", split},
		"join":      {2, 2, "list, separator", join},

		"format":      {2, 2, `date, "pattern"`, formatDate},
		"addDays":     {2, 2, "date, days", shift(func(t time.Time, n int) time.Time { return t.AddDate(0, 0, n) })},
		"addMonths":   {2, 2, "date, months", shift(addMonths)},
		"daysBetween": {2, 2, "from, to", daysBetween},
		"year":        {1, 1, "date", datePart(time.Time.Year)},
		"month":       {1, 1, "date", datePart(func(t time.Time) int { return int(t.Month()) })},
		"day":         {1, 1, "date", datePart(time.Time.Day)},

		"sum":    {1, 2, "list, .FIELD", sumOf},
		"count":  {1, 2, "list, condition", countOf},
		"map":    {2, 2, "list, .FIELD", mapOf},
		"filter": {2, 2, "list, condition", filterOf},
		"any":    {2, 2, "list, condition", anyOf},
		"all":    {2, 2, "list, condition", allOf},
		"none":   {2, 2, "list, condition", noneOf},
		"min":    {1, math.MaxInt, "list", extreme(-1)},
		"max":    {1, math.MaxInt, "list", extreme(1)},
		"first":  {1, 1, "list", itemAt("0")},
		"last":   {1, 1, "list", itemAt("-1")},
	}
}

func functionNamed(name string) (function, bool) {
	for have, f := range functions() {
		if strings.EqualFold(have, name) {
			return f, true
		}
	}
	return function{}, false
}

// smallInteger compiles an argument that is a count or a position. The function that it returns gives false for NULL.
func (c *compiler) smallInteger(n node) func(*env) (int, bool) {
	n = c.as(n, record.Integer)
	return func(e *env) (int, bool) {
		v := n.eval(e)
		if v.Null {
			return 0, false
		}
		i, err := strconv.Atoi(v.Text)
		if err != nil || i > record.MaxSize || i < -record.MaxSize {
			e.fail(n.Name + " is too large for a count or a position. Correct the value")
			return 0, false
		}
		return i, true
	}
}

func wholePart(c *compiler, args []node) node {
	number := conversion(record.Decimal)(c, args)
	return ofNumber(true, func(d decimal.Decimal) decimal.Decimal { return d.Truncate(0) })(c, []node{number})
}

// conversion reads a value as a typed field would.
func conversion(kind record.Kind) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		n, f := c.single(args[0]), taskdef.Field{Kind: kind}
		if len(args) > 1 {
			f.Format = c.quoted(args[1])
		}
		if n.Kind == record.Timestamp && kind == record.Date {
			return scalar(kind, func(e *env) record.Value {
				v := n.eval(e)
				v.Text, _, _ = strings.Cut(v.Text, "T")
				return v
			})
		}
		p, err := newParser(f, n.Kind)
		if err != nil {
			return c.fail("%w", err)
		}
		return c.read(n, p)
	}
}

// moment makes n a date or a timestamp.
func (c *compiler) moment(n node, kind record.Kind) node {
	if isMoment(n.Kind) {
		return n
	}
	return c.as(n, kind)
}

// onMoment returns a node that is NULL where the date is.
func onMoment(kind record.Kind, date node, f func(e *env, t time.Time, zoned bool) record.Value) node {
	return scalar(kind, func(e *env) record.Value {
		v := date.eval(e)
		if v.Null {
			return null
		}
		t, zoned := e.timeOf(v.Text)
		return f(e, t, zoned)
	})
}

func formatDate(c *compiler, args []node) node {
	pattern, err := record.ParseDatePattern(c.quoted(args[1]))
	date := c.moment(args[0], record.Timestamp)
	if err != nil {
		return c.fail("%w", err)
	}
	return onMoment(record.Text, date, func(_ *env, t time.Time, _ bool) record.Value { return record.Value{Text: pattern.Format(t)} })
}

func datePart(part func(time.Time) int) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		return onMoment(record.Integer, c.moment(args[0], record.Timestamp), func(_ *env, t time.Time, _ bool) record.Value { return integer(part(t)) })
	}
}

func shift(by func(time.Time, int) time.Time) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		date, amount := c.moment(args[0], record.Date), c.smallInteger(args[1])
		return onMoment(date.Kind, date, func(e *env, t time.Time, zoned bool) record.Value {
			n, ok := amount(e)
			if !ok {
				return null
			}
			t = by(t, n)
			if t.Year() < 1 || t.Year() > 9999 {
				return e.fail(date.Name + " would leave the years 1 to 9999. Test it first, with ? :")
			}
			return record.Value{Text: dates.Format(date.Kind, t, zoned)}
		})
	}
}

// addMonths stops at the end of a month that is too short, where AddDate runs over into the next.
func addMonths(t time.Time, n int) time.Time {
	moved := t.AddDate(0, n, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func daysBetween(c *compiler, args []node) node {
	dayNumber := datePart(func(t time.Time) int {
		year, month, day := t.Date()
		return int(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60))
	})
	return c.arithmetic("-", dayNumber(c, args[1:]), dayNumber(c, args[:1]))
}
