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
		part, size, err := firstDatePart(p, rest)
		if err != nil {
			return DatePattern{}, err
		}
		d.parts = append(d.parts, part)
		if part.letter != 0 {
			letters = append(letters, part.letter)
		}
		rest = rest[size:]
	}
	if err := checkDateLetters(p, string(letters)); err != nil {
		return DatePattern{}, err
	}
	return d, nil
}

// firstDatePart reads the part that rest starts with, and returns how many bytes it takes. The whole
// pattern is only for messages.
func firstDatePart(pattern, rest string) (part datePart, size int, err error) {
	c := rest[0]
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	switch {
	case strings.HasPrefix(rest, "''"):
		return datePart{text: "'"}, len("''"), nil
	case c == '\'':
		end := closingQuote(rest)
		if end < 0 {
			return datePart{}, 0, problem.Errorf("the date pattern %s has a quote that is not closed", pattern)
		}
		return datePart{text: strings.ReplaceAll(rest[1:end], "''", "'")}, end + 1, nil
	case c == 'T' || !isLetter: // the T of ISO 8601 needs no quotes
		return datePart{text: rest[:1]}, 1, nil
	}
	width := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
	switch {
	case c == 'D' && width == 3:
		c = 'j'
	case c == 'D':
		c = 'd'
	case c == 'Y':
		c = 'y'
	case c == 'j':
		c = 0 // j is only our own name for DDD, so a pattern may not use it
	}
	if width > 9 || !strings.Contains(dateWidths[c], strconv.Itoa(width)) {
		return datePart{}, 0, problem.Errorf("the date pattern %s has %s, which is none of yyyy yy MMMM MMM MM M dd d DDD HH hh a mm ss SSS XXX. Put literal text in 'quotes'", pattern, rest[:width])
	}
	return datePart{letter: c, width: width}, width, nil
}

// closingQuote returns the position of the quote that closes the one with which text starts, or -1.
// A doubled quote closes nothing.
func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "''") {
			i++
		} else if text[i] == '\'' {
			return i
		}
	}
	return -1
}

// checkDateLetters refuses a pattern that can be read, but is hardly what its author meant. letters has
// one letter for each of its runs.
func checkDateLetters(pattern, letters string) error {
	minuteWithoutTime := strings.Contains(letters, "m") && !strings.ContainsAny(letters, "Hhs")
	monthAfterHour := strings.Contains(letters, "HM") || strings.Contains(letters, "hM")
	minuteForMonth := strings.Count(letters, "m") > 1 && !strings.Contains(letters, "M")
	switch {
	case letters == "":
		return problem.Errorf("the date pattern %q has no letters. Write one such as dd.MM.yyyy", pattern)
	case strings.Contains(letters, "h") && !strings.Contains(letters, "a"):
		return problem.Errorf("the date pattern %s has hh, the hour from 1 to 12, but no a for AM or PM. Write HH for the hour from 0 to 23", pattern)
	case minuteWithoutTime || monthAfterHour || minuteForMonth:
		return problem.Errorf("the date pattern %s mixes up MM, the month, and mm, the minute", pattern)
	}
	return nil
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
			digits := strconv.Itoa(p.numberIn(t))
			zeros := max(0, p.width-len(digits))
			b = append(b, "000000000"[:zeros]...)
			b = append(b, digits...)
		}
	}
	return string(b)
}

var powersOfTen = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// numberIn returns the number that the part spells for t.
func (p datePart) numberIn(t time.Time) int {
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
	year, month, day := 1970, 1, 1
	yearDay := -1 // stays so unless the pattern has DDD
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
			ok = zone != nil
			zoned = true
		default:
			n, digits := 0, 0
			for most := max(p.width, 2); digits < most && digits < len(text) && isDigit(text[digits]); digits++ {
				n = n*10 + int(text[digits]-'0')
			}
			// A number may be short only if it is no year, and no other number touches it.
			ok = digits >= p.width || digits > 0 && p.letter != 'y' && !d.numeric(i-1) && !d.numeric(i+1)
			text = text[digits:]
			switch p.letter {
			case 'y':
				year = n
				if p.width == 2 {
					year = 1969 + (n+31)%100 // 69 is 1969, and 68 is 2068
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
				hour = n % 12
				ok = ok && n >= 1 && n <= 12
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
	// time.Date carries a day that does not exist, such as 31 April, over into another month or year.
	y, m, _ := t.Date()
	carriedOver := y != year || yearDay < 0 && int(m) != month
	if year < 1 || carriedOver || hour > 23 || minute > 59 || second > 59 {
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
