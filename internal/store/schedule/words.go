package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// String says the expression in plain words, without its zone.
func (t *Times) String() string {
	clock, days := t.clockWords(), t.days.words()
	if days == "" && len(t.minutes)*len(t.seconds) <= fewTimes {
		days = " every day"
	}
	return clock + days
}

// fewTimes is the most times of day that are spelt out.
const fewTimes = 8

func (t *Times) clockWords() string {
	hours, minutes := t.grid()
	onTheMinute := slices.Equal(t.seconds, []int{0})
	if len(t.minutes)*len(t.seconds) <= fewTimes || hours == nil {
		var times []string
		for _, m := range t.minutes {
			for _, s := range t.seconds {
				text := fmt.Sprintf("%02d:%02d", m/60, m%60)
				if !onTheMinute {
					text += fmt.Sprintf(":%02d", s)
				}
				times = append(times, text)
			}
		}
		return "at " + joinWithAnd(times)
	}
	text, regular := unitWords(minutes, "minute")
	if !onTheMinute {
		seconds, regularSeconds := unitWords(t.seconds, "second")
		switch {
		case len(minutes) < 60:
			text = seconds + " of " + minuteList(minutes)
			regular = false
		case regularSeconds:
			text = seconds
		default:
			text = seconds + " of every minute"
		}
	}
	switch {
	case len(hours) < 24:
		return text + " in " + plural("hour", hours) + " " + listRanges(hours, strconv.Itoa)
	case !regular:
		return text + " of every hour"
	}
	return text
}

func minuteList(minutes []int) string {
	return plural("minute", minutes) + " " + listRanges(minutes, strconv.Itoa)
}

// unitWords says seconds or minutes. They are regular if they divide the sixty evenly, from 0.
func unitWords(values []int, unit string) (text string, regular bool) {
	step := 60 / len(values)
	regular = len(values) > 1 && 60%len(values) == 0
	for i, v := range values {
		regular = regular && v == i*step
	}
	switch {
	case !regular:
		return "at " + plural(unit, values) + " " + listRanges(values, strconv.Itoa), false
	case step == 1:
		return "every " + unit, true
	}
	return fmt.Sprintf("every %d %ss", step, unit), true
}

// words is empty for every day, and otherwise starts with a space.
func (d *days) words() (text string) {
	date, weekday := d.dateWords(), d.weekdayWords()
	switch {
	case d.either && (date == "" || weekday == ""): // one of the two allows every day
	case d.either:
		text = " on " + date + " and also on " + weekday
	case date != "" && weekday != "":
		text = " on " + date + " if that is one of " + weekday
	case date+weekday != "":
		text = " on " + date + weekday
	}
	if d.months != nil && len(d.months) < 12 {
		text += ", in " + listRanges(d.months, func(m int) string { return monthNames[m-1] })
	}
	if d.years != nil {
		text += ", in " + listRanges(d.years, strconv.Itoa)
	}
	if strings.HasPrefix(text, ",") {
		return " every day" + text
	}
	return text
}

func (d *days) dateWords() (text string) {
	switch {
	case d.last && d.beforeLast == 0 && d.workday:
		return "the last weekday of the month"
	case d.last && d.beforeLast == 0:
		text = "the last day"
	case d.last:
		text = "the " + ordinal(d.beforeLast+1) + " last day"
	case d.dates == nil || len(d.dates) == 31:
		return ""
	default:
		text = "the " + listRanges(d.dates, ordinal)
	}
	if d.workday {
		text = "the weekday nearest to " + text
	}
	return text + " of the month"
}

func (d *days) weekdayWords() string {
	switch {
	case d.weekdays == nil || len(d.weekdays) == 7:
		return ""
	case d.nth == lastOfMonth:
		return "the last " + weekdayNames[d.weekdays[0]] + " of the month"
	case d.nth > 0:
		return "the " + ordinal(d.nth) + " " + weekdayNames[d.weekdays[0]] + " of the month"
	}
	week := d.weekdays
	if week[0] == 0 && week[len(week)-1] == 6 {
		week = append(slices.Clone(week[1:]), 7) // a weekend stays together
	}
	return listRanges(week, func(day int) string { return weekdayNames[day%7] })
}

// listRanges lists sorted values, with three or more in a row as a range.
func listRanges(values []int, name func(int) string) string {
	var items []string
	for len(values) > 0 {
		n := 1
		for n < len(values) && values[n] == values[0]+n {
			n++
		}
		if n < 3 {
			n = 1
			items = append(items, name(values[0]))
		} else {
			items = append(items, name(values[0])+" to "+name(values[n-1]))
		}
		values = values[n:]
	}
	return joinWithAnd(items)
}

func joinWithAnd(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return items[0]
}

func plural(noun string, values []int) string {
	if len(values) > 1 {
		return noun + "s"
	}
	return noun
}

func ordinal(n int) string {
	isTeen := n/10 == 1
	if n%10 >= 1 && n%10 <= 3 && !isTeen {
		return strconv.Itoa(n) + []string{"st", "nd", "rd"}[n%10-1]
	}
	return strconv.Itoa(n) + "th"
}
