package dates

import (
	"errors"
	"strings"
	"time"
)

// A Column reads the values of one column, which tell something about each other.
type Column struct {
	// dayFirst says that a value such as 31.12.2025 has shown the order of dates with dots.
	dayFirst bool
}

// Parse is the package's Parse, but once the day is known to come first, 04.13.2025 is only a wrong date.
func (c *Column) Parse(text string) (t time.Time, zoned bool, err error) {
	t, zoned, err = Parse(text)
	switch {
	case c.dayFirst && errors.Is(err, ErrMonthFirst):
		err = ErrNotDate
	case !c.dayFirst && err == nil:
		c.dayFirst = t.Day() > 12 && strings.IndexByte(text, '.') == len("31")
	}
	return t, zoned, err
}

// DayFirst reports whether a value has shown that dates with dots have the day first.
func (c *Column) DayFirst() bool { return c.dayFirst }
