package record

import (
	"strings"
	"testing"
	"time"
)

func TestDatePatternFormatsAndReadsBack(t *testing.T) {
	at := time.Date(2025, 12, 31, 15, 4, 5, 67e6, time.FixedZone("", 5*3600+1800))
	for pattern, want := range map[string]string{
		"yyyyMMdd": "20251231", "YYYY-MM-DD": "2025-12-31", "d.M.yy": "31.12.25", "dd-MMM-yyyy": "31-Dec-2025", "MMMM d, yyyy": "December 31, 2025",
		"yyyyDDD": "2025365", "hh:mm a": "03:04 PM", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX": "2025-12-31T15:04:05.067+05:30",
		"H 'o''clock'": "15 o'clock", "''yy": "'25", "yyyy年M月": "2025年12月", "'Jan 2' yyyy": "Jan 2 2025",
	} {
		p, err := ParseDatePattern(pattern)
		if err != nil {
			t.Fatal(err)
		}
		back, zoned, err := p.Parse(want)
		if got := p.Format(at); got != want || err != nil || p.Format(back) != want || zoned != strings.Contains(pattern, "X") {
			t.Errorf("%s gives %q and reads back %v, %v, %v; want %q", pattern, got, back, zoned, err, want)
		}
	}
}

func TestDatePatternParse(t *testing.T) {
	for _, c := range [][3]string{
		{"dd.MM.yyyy", "1.2.2025", "2025-02-01 00:00:00"}, {"dd-MMM-yy", "05-MAR-69", "1969-03-05 00:00:00"}, {"yyMMdd", "680229", "2068-02-29 00:00:00"},
		{"yyyyDDD", "2024366", "2024-12-31 00:00:00"}, {"yyyy hh a", "2025 12 am", "2025-01-01 00:00:00"},
		{"yyyyDDD", "2025366"}, {"yyyyDDD", "2025000"}, {"yyyyMMdd", "2025011"}, {"yyyyMMdd", "20250229"}, {"yyyyMMdd", "00000000"}, {"yyyyMMdd", "20251301"},
		{"dd.MM.yyyy", "01.02.25"}, {"dd.MM.yyyy", "01.02.2025x"}, {"dd.MM.yyyy", "00.02.2025"}, {"HH:mm", "24:00"}, {"HHXXX", "12"}, {"yyyy", ""},
	} {
		p, _ := ParseDatePattern(c[0])
		at, _, err := p.Parse(c[1])
		if (err != nil) != (c[2] == "") || err == nil && at.Format(time.DateTime) != c[2] {
			t.Errorf("%q gives %v, %v", c, at, err)
		}
	}
}

func TestBadDatePatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "no letters", "yyyy 'at": "not closed", "yyy": "has yyy", "yyyy at": "has t", "hh:mm": "Write HH", "dd/mm/yyyy": "mixes up", "HH:MM": "mixes up",
	} {
		if _, err := ParseDatePattern(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", pattern, err, want)
		}
	}
}
