package cli

import (
	"testing"
	"time"
)

func TestParseDue(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2030, 3, 30, 12, 0, 0, 0, berlin) // the clocks go forward that night
	for text, want := range map[string]string{
		"90m":                       "2030-03-30T12:30:00Z",
		"22:00":                     "2030-03-30T21:00:00Z",
		"9:30":                      "2030-03-31T07:30:00Z",
		"12:00:00":                  "2030-03-31T10:00:00Z",
		"2030-07-01":                "2030-06-30T22:00:00Z",
		"2030-07-01 22:00":          "2030-07-01T20:00:00Z",
		"2030-07-01T22:00:05":       "2030-07-01T20:00:05Z",
		"2030-07-01T22:00:00-05:00": "2030-07-02T03:00:00Z",
	} {
		if got, err := parseDue(text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%s is %v, %v; want %s", text, got.UTC(), err, want)
		}
	}
	for _, text := range []string{"22", "-5m", "25:00", "01/02/2030", "2030-02-30"} {
		if got, err := parseDue(text, now); err == nil {
			t.Errorf("%s is taken for %v", text, got)
		}
	}
}
