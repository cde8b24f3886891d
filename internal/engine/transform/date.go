package transform

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/usertext"
)

const localTimestamp = "2006-01-02T15:04:05.999999999"

// canonicalDate reports whether text is spelled as record.Date, and names a day that exists.
func canonicalDate(text string) bool {
	if len(text) != 10 || text[4] != '-' || text[7] != '-' {
		return false
	}
	return dayExists(digitsOf(text[:4]), digitsOf(text[5:7]), digitsOf(text[8:]))
}

// canonicalTimestamp knows the most common of the spellings of record.Timestamp.
func canonicalTimestamp(text string) bool {
	text = strings.TrimSuffix(text, "Z")
	return len(text) == 19 && text[10] == 'T' && text[13] == ':' && text[16] == ':' && canonicalDate(text[:10]) &&
		uint(digitsOf(text[11:13])) < 24 && uint(digitsOf(text[14:16])) < 60 && uint(digitsOf(text[17:])) < 60
}

// digitsOf returns the number that a few digits spell, or -1.
func digitsOf(text string) (n int) {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return -1
		}
		n = n*10 + int(text[i]-'0')
	}
	return n
}

func dayExists(year, month, day int) bool {
	return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || day <= time.Date(year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day())
}

// moment reads a date or timestamp that is not canonical.
func (p *parser) moment(text string) (string, *flaw) {
	var t time.Time
	var zoned bool
	var bad *flaw
	if p.pattern == nil {
		t, zoned, bad = usualMoment(text)
	} else {
		t, zoned, bad = p.patternMoment(text)
		if bad != nil {
			bad = p.mismatch
		}
	}
	if bad != nil {
		return "", bad
	}
	if h, m, s := t.Clock(); p.kind == record.Date && h+m+s+t.Nanosecond() != 0 {
		return "", hasTime
	}
	return momentText(p.kind, t, zoned), nil
}

func (p *parser) patternMoment(text string) (t time.Time, zoned bool, bad *flaw) {
	format := p.pattern.String()
	if p.from == record.Integer {
		text = strings.Repeat("0", max(0, len(format)-len(text))) + text
	}
	t, zoned, err := p.pattern.Parse(text)
	if err == nil {
		return t, zoned, nil
	}
	// A spreadsheet's date cells arrive as ISO whatever they show, among cells of text that need the pattern.
	if len(text) >= 10 && canonicalDate(text[:10]) && !strings.HasPrefix(strings.ToLower(format), "yyyy-") {
		return usualMoment(text)
	}
	return t, false, notDate
}

func momentText(kind record.Kind, t time.Time, zoned bool) string {
	switch {
	case kind == record.Date:
		return t.Format(time.DateOnly)
	case zoned:
		return t.Format(time.RFC3339Nano)
	}
	return t.Format(localTimestamp)
}

var timeOfDay = regexp.MustCompile(`^(?i)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)? ?(Z|UTC|GMT|([+-])(\d\d)(?::?(\d\d))?)?$`)

// usualMoment reads the spellings that need no pattern.
func usualMoment(text string) (t time.Time, zoned bool, bad *flaw) {
	if len(text) > 64 {
		return t, false, notDate
	}
	if len(text) == 14 && usertext.AllDigits(text) {
		text = text[:8] + " " + text[8:10] + ":" + text[10:12] + ":" + text[12:]
	}
	if len(text) == 19 && text[10] == ' ' && canonicalDate(text[:10]) {
		if t, err := time.Parse(time.DateTime, text); err == nil {
			return t, false, nil
		}
	}
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		year, month, day, bad := usualDay(text)
		return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC), false, bad
	}
	split := strings.LastIndexAny(text[:colon], " Tt")
	clock, ok := parseClock(text[split+1:])
	if split < 0 || !ok {
		return t, false, notDate
	}
	year, month, day, bad := usualDay(text[:split])
	t = time.Date(year, time.Month(month), day, clock.hour, clock.minute, clock.second, clock.nano, time.FixedZone("", clock.offset))
	return t, clock.zoned, bad
}

// A clockTime is a time of day. Its offset is in seconds east of UTC.
type clockTime struct {
	hour, minute, second, nano int
	offset                     int
	zoned                      bool
}

// parseClock reads a time such as 9:05, 09:05:00.25 or 9:05 PM +01:00.
func parseClock(text string) (c clockTime, ok bool) {
	m := timeOfDay.FindStringSubmatch(text)
	if m == nil {
		return c, false
	}
	fraction, amOrPM, zone, sign := m[4], m[5], m[6], m[7]
	zoneHours, zoneMinutes := digitsOf(m[8]), digitsOf(m[9])
	c = clockTime{
		hour:   digitsOf(m[1]),
		minute: digitsOf(m[2]),
		second: digitsOf(m[3]),
		nano:   digitsOf((fraction + "000000000")[:9]),
		offset: zoneHours*3600 + zoneMinutes*60,
		zoned:  zone != "",
	}
	if c.hour > 23 || c.minute > 59 || c.second > 59 || amOrPM != "" && c.hour > 12 || zoneHours > 18 || zoneMinutes > 59 {
		return c, false
	}
	if amOrPM != "" {
		c.hour %= 12
	}
	if strings.EqualFold(amOrPM, "PM") {
		c.hour += 12
	}
	if sign == "-" {
		c.offset = -c.offset
	}
	return c, true
}

// usualDay reads a date such as 20251231, 31DEC2025, Dec 31, 2025 or 31.12.2025.
func usualDay(text string) (year, month, day int, bad *flaw) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-/., ", r) })
	switch {
	case len(text) == 8 && usertext.AllDigits(text):
		parts = []string{text[:4], text[4:6], text[6:]}
	case len(text) == 9 && len(parts) == 1 && monthNamed(text[2:5]) > 0:
		parts = []string{text[:2], text[2:5], text[5:]}
	case len(parts) != 3:
		return 0, 0, 0, notDate
	}
	// The parts are brought into the order day, month, year.
	if monthNamed(parts[0]) > 0 {
		parts[0], parts[1] = parts[1], parts[0]
	}
	named := monthNamed(parts[1])
	if named > 0 {
		parts[1] = strconv.Itoa(named)
	}
	yearFirst := len(parts[0]) == 4
	if yearFirst {
		parts[0], parts[2] = parts[2], parts[0]
	}
	if len(parts[0]) > 2 || len(parts[1]) > 2 || len(parts[2]) != 2 && len(parts[2]) != 4 {
		return 0, 0, 0, notDate
	}
	day, month, year = digitsOf(parts[0]), digitsOf(parts[1]), digitsOf(parts[2])
	if len(parts[2]) == 2 && year >= 0 && day > 0 && month > 0 && month <= 31 {
		return 0, 0, 0, ambiguousYear
	}
	// With dots, the day always comes first. With slashes or hyphens the month may, as in the United States, so
	// the date is taken only if just one of the two readings exists.
	if !yearFirst && named == 0 && !strings.Contains(text, ".") && day != month && dayExists(year, day, month) {
		if dayExists(year, month, day) {
			return 0, 0, 0, ambiguousDate
		}
		day, month = month, day
	}
	if !dayExists(year, month, day) {
		return 0, 0, 0, notDate
	}
	return year, month, day, nil
}

func monthNamed(text string) int {
	for m := time.January; m <= time.December && len(text) >= 3; m++ {
		if name := m.String(); len(text) <= len(name) && strings.EqualFold(text, name[:len(text)]) {
			return int(m)
		}
	}
	return 0
}

// timeOf reads the canonical text of a date or timestamp. One without an offset counts as UTC.
func (e *env) timeOf(text string) (t time.Time, zoned bool) {
	layout := localTimestamp
	if len(text) <= len(time.DateOnly) {
		layout = time.DateOnly
	} else if zoned = strings.ContainsAny(text[len(time.DateOnly):], "Z+-"); zoned {
		layout = time.RFC3339Nano
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		e.fail("a date is outside the years 1 to 9999. Filter such records out")
	}
	return t, zoned
}

func startsWithDate(text string) bool { return len(text) >= 10 && canonicalDate(text[:10]) }

// ISOMoment spells a date or timestamp year first, reading it as a field without a format does. What
// follows an ISO date and is beyond such a field, as a zone's name is, stays for the database to judge.
func ISOMoment(kind record.Kind, text string) (string, error) {
	if kind == record.Timestamp && startsWithDate(text) {
		return text, nil
	}
	iso, bad := (&parser{kind: kind}).parse(text)
	switch {
	case bad == nil:
		return iso, nil
	case bad == notDate && startsWithDate(text):
		return text, nil
	}
	return "", problem.Errorf("the value %s", bad.problem)
}
