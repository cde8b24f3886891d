package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// days are the dates on which an expression fires. A nil list allows any value.
type days struct {
	// weekdays count from Sunday, which is 0.
	years, months, dates, weekdays []int
	// either is cron's rule that a day need match only one of dates and weekdays.
	either bool
	// last is Quartz's L: the date that lies beforeLast days before the month's last.
	last       bool
	beforeLast int
	// workday is W: the Monday to Friday of the same month that is nearest to the one date.
	workday bool
	// nth is #: which of the month's weekdays of that name, or lastOfMonth, or 0 for each.
	nth int
}

const lastOfMonth = -1

func allows(list []int, value int) bool { return list == nil || slices.Contains(list, value) }

func (d *days) has(day time.Time) bool {
	year, month, date := day.Date()
	if !allows(d.months, int(month)) || !allows(d.years, year) {
		return false
	}
	length := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	byDate := allows(d.dates, date)
	if d.last || d.workday {
		byDate = date == d.singleDate(day, length)
	}
	week := (date + 6) / 7 // 1 for the first seven days of the month
	inLastWeek := date+7 > length
	byWeekday := allows(d.weekdays, int(day.Weekday())) &&
		(d.nth == 0 || d.nth == week || d.nth == lastOfMonth && inLastWeek)
	if d.either {
		return byDate || byWeekday
	}
	return byDate && byWeekday
}

// singleDate returns the date that L or W gives in the month of day, or 0 if the month has none.
func (d *days) singleDate(day time.Time, length int) int {
	date := length - d.beforeLast
	if !d.last {
		date = d.dates[0]
	}
	if date < 1 || date > length {
		return 0
	}
	if !d.workday {
		return date
	}
	// W never leaves the month, so at either end of it the weekend is crossed the other way.
	weekday := day.AddDate(0, 0, date-day.Day()).Weekday()
	switch {
	case weekday == time.Saturday && date == 1:
		return 3
	case weekday == time.Saturday:
		return date - 1
	case weekday == time.Sunday && date == length:
		return date - 2
	case weekday == time.Sunday:
		return date + 1
	}
	return date
}

func (d *days) parseQuartzDate(text string) (err error) {
	if !strings.ContainsAny(text, "LW") {
		d.dates, err = dateField.parse(text)
		return err
	}
	rest, workday := strings.CutSuffix(text, "W")
	before, fromLast := strings.CutPrefix(rest, "L-")
	n, err := strconv.Atoi(before)
	d.workday = workday
	switch {
	case rest == "L":
		d.last = true
	case err == nil && fromLast && n >= 0 && n <= 30:
		d.last, d.beforeLast = true, n
	case err == nil && !fromLast && n >= 1 && n <= 31:
		d.dates = []int{n}
	default:
		return fmt.Errorf("the day of the month cannot be %q. L and W stand alone, as in L, L-3, LW or 15W", text)
	}
	return nil
}

func (d *days) parseQuartzWeekday(text string) (err error) {
	name, nth, numbered := strings.Cut(text, "#")
	switch {
	case text == "L":
		text = "SAT" // alone, it is the last day of the week
	case strings.ContainsAny(text, "L#") && strings.ContainsAny(text, ",-/*"):
		return fmt.Errorf("the day of the week cannot be %q. L and # go with one day, as in FRIL or FRI#3. Add a schedule for each", text)
	case numbered:
		if d.nth, err = strconv.Atoi(nth); err != nil || d.nth < 1 || d.nth > 5 {
			return fmt.Errorf("the day of the week cannot be %q. After # comes 1 to 5, as in FRI#3 for the third Friday", text)
		}
		text = name
	case strings.HasSuffix(text, "L"):
		text = strings.TrimSuffix(text, "L")
		d.nth = lastOfMonth
	}
	d.weekdays, err = quartzWeekdayField.parse(text)
	// Quartz counts from Sunday as 1, and days.weekdays from Sunday as 0.
	for i := range d.weekdays {
		d.weekdays[i]--
	}
	return err
}
