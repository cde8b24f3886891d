package record

import (
	"strconv"
	"strings"
	"time"

	"mdmbatch/problem"
)

// A DatePattern is a spelling of dates in Java's letters, such as dd.MM.yyyy HH:mm.
type DatePattern struct {
	source string
	parts  []datePart
}

// A datePart is a run of one letter or, where letter is 0, literal text.
type datePart struct {
	letter byte
	width  int
	text   string
}

// dateWidths gives the lengths that a run of each letter may have. j stands for DDD.
var dateWidths = map[byte]string{
	'y': "24", 'M': "1234", 'd': "12", 'j': "3", 'H': "12", 'h': "12", 'a': "1",
	'm': "12", 's': "12", 'S': "123456789", 'X': "123",
}

// ParseDatePattern reads a pattern. YYYY and DD are the year and the day of the month, which is what
// people mean by them, and not Java's week year and day of the year.
func ParseDatePattern(p string) (DatePattern, error) {
	d := DatePattern{source: p}
	var letters []byte
	for rest := p; rest != ""; {
		c, n := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			d.parts, n = append(d.parts, datePart{text: "'"}), 2
		case c == '\'':
			for n < len(rest) && (rest[n] != '\'' || strings.HasPrefix(rest[n:], "''")) {
				if n++; rest[n-1] == '\'' {
					n++
				}
			}
			if n >= len(rest) {
				return DatePattern{}, problem.Errorf("the date pattern %s has a quote that is not closed", p)
			}
			d.parts = append(d.parts, datePart{text: strings.ReplaceAll(rest[1:n], "''", "'")})
			n++
		case c == 'T' || c|0x20 < 'a' || c|0x20 > 'z':
			d.parts = append(d.parts, datePart{text: rest[:1]})
		default:
			n = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			switch {
			case c == 'D' && n == 3:
				c = 'j'
			case c == 'Y' || c == 'D':
				c |= 0x20
			case c == 'j':
				c = 0
			}
			if n > 9 || !strings.Contains(dateWidths[c], strconv.Itoa(n)) {
				return DatePattern{}, problem.Errorf("the date pattern %s has %s, which is none of yyyy yy MMMM MMM MM M dd d DDD HH hh a mm ss SSS XXX. Put literal text in 'quotes'", p, rest[:n])
			}
			d.parts, letters = append(d.parts, datePart{letter: c, width: n}), append(letters, c)
		}
		rest = rest[n:]
	}
	switch has := string(letters); {
	case has == "":
		return DatePattern{}, problem.Errorf("the date pattern %q has no letters. Write one such as dd.MM.yyyy", p)
	case strings.Contains(has, "h") && !strings.Contains(has, "a"):
		return DatePattern{}, problem.Errorf("the date pattern %s has hh, the hour from 1 to 12, but no a for AM or PM. Write HH for the hour from 0 to 23", p)
	case strings.Contains(has, "m") && !strings.ContainsAny(has, "Hhs"), strings.Contains(has, "HM"), strings.Contains(has, "hM"),
		strings.Count(has, "m") > 1 && !strings.Contains(has, "M"):
		return DatePattern{}, problem.Errorf("the date pattern %s mixes up MM, the month, and mm, the minute", p)
	}
	return d, nil
}

// String returns the pattern as it was written.
func (d DatePattern) String() string { return d.source }

// Format spells t, in its own zone.
func (d DatePattern) Format(t time.Time) string {
	b := make([]byte, 0, 40)
	for _, p := range d.parts {
		switch {
		case p.letter == 0:
			b = append(b, p.text...)
		case p.letter == 'M' && p.width > 2:
			b = t.AppendFormat(b, [...]string{"Jan", "January"}[p.width-3])
		case p.letter == 'a':
			b = t.AppendFormat(b, "PM")
		case p.letter == 'X':
			b = t.AppendFormat(b, [...]string{"Z07", "Z0700", "Z07:00"}[p.width-1])
		default:
			digits := strconv.Itoa(p.of(t))
			b = append(append(b, "000000000"[:max(0, p.width-len(digits))]...), digits...)
		}
	}
	return string(b)
}

var powersOfTen = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

func (p datePart) of(t time.Time) int {
	switch p.letter {
	case 'y':
		return t.Year() % powersOfTen[p.width]
	case 'M':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'j':
		return t.YearDay()
	case 'H':
		return t.Hour()
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	}
	return t.Nanosecond() / powersOfTen[9-p.width]
}

var (
	errDateForm = problem.Errorf("the text does not fit the date pattern")
	errNoDate   = problem.Errorf("there is no such day or time")
)

// Parse reads text. The time is in UTC unless zoned. yy is a year from 1969 to 2068. A part between
// separators may lack its leading zero, which spreadsheets drop. An error does not repeat the text.
func (d DatePattern) Parse(text string) (t time.Time, zoned bool, err error) {
	year, month, day, yearDay := 1970, 1, 1, -1
	var hour, minute, second, nano, afternoon int
	zone := time.UTC
	for i, p := range d.parts {
		ok := false
		switch {
		case p.letter == 0:
			text, ok = cutFold(text, p.text)
		case p.letter == 'M' && p.width > 2:
			for m := time.January; m <= time.December && !ok; m++ {
				if text, ok = cutFold(text, m.String()); !ok {
					text, ok = cutFold(text, m.String()[:3])
				}
				month = int(m)
			}
		case p.letter == 'a':
			if text, ok = cutFold(text, "PM"); ok {
				afternoon = 12
			} else {
				text, ok = cutFold(text, "AM")
			}
		case p.letter == 'X':
			zone, text = cutZone(text)
			ok, zoned = zone != nil, true
		default:
			n, digits := 0, 0
			for most := max(p.width, 2); digits < most && digits < len(text) && text[digits]-'0' <= 9; digits++ {
				n = n*10 + int(text[digits]-'0')
			}
			ok = digits >= p.width || digits > 0 && p.letter != 'y' && !d.numeric(i-1) && !d.numeric(i+1)
			text = text[digits:]
			switch p.letter {
			case 'y':
				if year = n; p.width == 2 {
					year = 1969 + (n+31)%100
				}
			case 'M':
				month = n
			case 'd':
				day = n
			case 'j':
				yearDay = n
			case 'H':
				hour = n
			case 'h':
				hour, ok = n%12, ok && n >= 1 && n <= 12
			case 'm':
				minute = n
			case 's':
				second = n
			case 'S':
				nano = n * powersOfTen[9-digits]
			}
		}
		if !ok {
			return time.Time{}, false, errDateForm
		}
	}
	if text != "" {
		return time.Time{}, false, errDateForm
	}
	if hour < 12 {
		hour += afternoon
	}
	if yearDay >= 0 {
		month, day = 1, yearDay
	}
	t = time.Date(year, time.Month(month), day, hour, minute, second, nano, zone)
	y, m, _ := t.Date()
	if year < 1 || y != year || yearDay < 0 && int(m) != month || hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, false, errNoDate
	}
	return t, zoned, nil
}

// numeric reports whether the pattern has a part at i that is spelled in digits.
func (d DatePattern) numeric(i int) bool {
	if i < 0 || i >= len(d.parts) {
		return false
	}
	p := d.parts[i]
	return p.letter != 0 && p.letter != 'a' && p.letter != 'X' && (p.letter != 'M' || p.width <= 2)
}

func cutFold(text, prefix string) (rest string, ok bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}

// cutZone reads Z, +01, +0100 or +01:00. The zone is nil if text starts with none of them.
func cutZone(text string) (zone *time.Location, rest string) {
	if rest, ok := cutFold(text, "Z"); ok {
		return time.UTC, rest
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, text[:min(len(text), len(layout))]); err == nil {
			_, offset := t.Zone()
			return time.FixedZone("", offset), text[len(layout):]
		}
	}
	return nil, text
}
