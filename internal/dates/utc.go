package dates

import (
	"errors"
	"strings"
	"time"
)

// ErrUnknownZone is the error of InUTC. Like the others, it follows the name of a field.
var ErrUnknownZone = errors.New("ends in a zone that is not Z, UTC or an offset such as +02:00, and a timestamp without time zone would drop it")

// InUTC spells a result of ISO for a column that keeps no offset. Such a column would drop the offset and
// keep the clock, so one instant would get as many values as it has spellings.
func InUTC(text string) (string, error) {
	if !hasZone(text) || strings.HasSuffix(text, "Z") {
		return text, nil
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t, _, err = Parse(strings.TrimSpace(text))
	}
	switch {
	case err == nil:
		return t.UTC().Format(LocalTimestamp), nil
	case hasZone(notZones.Replace(text)):
		return "", ErrUnknownZone
	}
	return text, nil
}

// notZones removes the words that may follow a time and leave it as it is.
var notZones = strings.NewReplacer(" BC", "", " AD", "", "AM", "", "PM", "", "UTC", "", "GMT", "")

// hasZone reports whether a sign or a letter follows the start of the time of day.
func hasZone(text string) bool {
	for i := len("2006-01-02T1"); i < len(text); i++ {
		if c := text[i]; c == '+' || c == '-' || c >= 'A' {
			return true
		}
	}
	return false
}
