package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"mdmbatch/problem"
)

var macros = map[string]string{
	"@HOURLY": "0 * * * *", "@DAILY": "0 0 * * *", "@MIDNIGHT": "0 0 * * *", "@WEEKLY": "0 0 * * 0",
	"@MONTHLY": "0 0 1 * *", "@YEARLY": "0 0 1 1 *", "@ANNUALLY": "0 0 1 1 *",
}

// quartzOnly matches the ?, #, L and W of Quartz, and not those letters in a name such as WED.
var quartzOnly = regexp.MustCompile(`[?#]|\bL|\dW|(\d|SUN|MON|TUE|WED|THU|FRI|SAT)L`)

func parseCron(f []string) (*Times, error) {
	if len(f) > 0 && f[0][0] == '@' {
		f = strings.Fields(macros[strings.Join(f, " ")])
		if len(f) == 0 {
			return nil, errors.New("there is no such shorthand. Use @hourly, @daily, @weekly, @monthly or @yearly")
		}
	}
	if len(f) != 5 {
		return nil, problem.Errorf("cron has 5 fields (minute, hour, day of the month, month, day of the week), and this has %d. With seconds first, use %v",
			len(f), problem.Quartz.Say("--quartz"))
	}
	if quartzOnly.MatchString(f[2] + " " + f[4]) {
		return nil, problem.Errorf("cron's days have no ?, L, W or #. Use %v, where seconds come first and Sunday is 1", problem.Quartz.Say("--quartz"))
	}
	t, err := parseClock("0", f[0], f[1])
	if err != nil {
		return nil, err
	}
	var errs [3]error
	d := &t.days
	d.dates, errs[0] = dateField.parse(f[2])
	d.months, errs[1] = monthField.parse(f[3])
	d.weekdays, errs[2] = cronWeekdayField.parse(f[4])
	// If both kinds of day are given, either may match. As in crontab, a field that starts with *, such
	// as */2, does not count as given, and then both must match.
	d.either = f[2][0] != '*' && f[4][0] != '*'
	return t, cmp.Or(errs[:]...)
}

func parseQuartz(f []string) (*Times, error) {
	if len(f) != 6 && len(f) != 7 {
		return nil, problem.Errorf("this has %d fields, and Quartz has 6 or 7 (second, minute, hour, day of the month, month, day of the week, year). With five, use %v",
			len(f), Cron.Flag())
	}
	t, err := parseClock(f[0], f[1], f[2])
	if err != nil {
		return nil, err
	}
	var errs [4]error
	d := &t.days
	byDate := f[3] != "?" && f[3] != "*"
	byWeekday := f[5] != "?" && f[5] != "*"
	if byDate && byWeekday {
		return nil, errors.New("in Quartz, the day of the month and the day of the week exclude each other. Put ? in one of them")
	}
	if byDate {
		errs[0] = d.parseQuartzDate(f[3])
	}
	d.months, errs[1] = monthField.parse(f[4])
	if byWeekday {
		errs[2] = d.parseQuartzWeekday(f[5])
	}
	if len(f) == 7 && f[6] != "*" {
		d.years, errs[3] = yearField.parse(f[6])
	}
	return t, cmp.Or(errs[:]...)
}

func parseClock(second, minute, hour string) (*Times, error) {
	seconds, secondErr := secondField.parse(second)
	minutes, minuteErr := minuteField.parse(minute)
	hours, hourErr := hourField.parse(hour)
	t := &Times{seconds: seconds}
	for _, h := range hours {
		for _, m := range minutes {
			t.minutes = append(t.minutes, h*60+m)
		}
	}
	return t, cmp.Or(secondErr, minuteErr, hourErr)
}

var spacedDash = regexp.MustCompile(`\s*[-–]\s*`)

// parseAt reads days of the week, if any, and then times of day.
func parseAt(text string) (*Times, error) {
	const example = `Write days and then times, as in "02:00", "Mon-Fri 02:00" or "Sat,Sun 06:00,18:00"`
	words := strings.Fields(strings.ReplaceAll(spacedDash.ReplaceAllString(text, "-"), ",", " "))
	first := slices.IndexFunc(words, func(w string) bool { return w[0] >= '0' && w[0] <= '9' })
	if first < 0 {
		return nil, errors.New("it has no time of day. " + example)
	}
	t := &Times{seconds: []int{0}}
	for _, word := range words[first:] {
		clock, err := time.Parse("15:04", word)
		if err != nil {
			return nil, fmt.Errorf("%q is not a time of day from 00:00 to 23:59. %s", word, example)
		}
		t.minutes = append(t.minutes, clock.Hour()*60+clock.Minute())
	}
	slices.Sort(t.minutes)
	t.minutes = slices.Compact(t.minutes)
	names := strings.Join(words[:first], ",")
	if names == "" || names == "DAILY" {
		return t, nil
	}
	byName := cronWeekdayField
	byName.hint = "Mon to Sun. " + example
	var err error
	t.days.weekdays, err = byName.parse(names)
	return t, err
}
