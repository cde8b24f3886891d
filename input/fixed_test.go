package input_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"

	"mdmbatch/input"
	"mdmbatch/record"
)

var layout = []record.Column{{Name: "ID", From: 1, To: 3}, {Name: "SUM", From: 4, To: 8}, {Name: "NAME", From: 9, To: 14}, {Name: "NOTE", From: 15, To: 18}}

// outcome returns the values or the reject code of a file's one record.
func outcome(t *testing.T, open input.Type, src input.Source) string {
	t.Helper()
	c := drain(t, open, src)
	if c.err != nil {
		return c.err.Error()
	}
	if reject := c.rejects[c.lines[0]]; reject != nil {
		return reject.Code
	}
	return strings.Join(c.rows[0], "|")
}

func TestFixedLineLengths(t *testing.T) {
	for line, want := range map[string]string{
		"007 1.50Zoë   ab    \n": "007|1.50|Zoë|ab",
		"007 1.50Zoë   12\n":     "007|1.50|Zoë|12",
		"007 1.50Zoë   a \n":     "007|1.50|Zoë|a",
		"007 1.50Zoë\n":          "007|1.50|Zoë|",
		"007 1.50\n":             "007|1.50||",
		"007 1.50Zoë   ab":       "007|1.50|Zoë|ab",
		"007 1.50Zoë   abcde\n":  "LINE_LENGTH",
		"007 1.50Zoë \n":         "LINE_LENGTH",
		"007 1.50Zoë    12\n":    "LINE_LENGTH",
		"007 1.50Zoë   12":       "LINE_LENGTH",
		"007 1.50Zo":             "LINE_LENGTH",
		"00711.5\n":              "LINE_LENGTH",
		"007\n":                  "LINE_LENGTH",
	} {
		if got := outcome(t, withColumns(input.Fixed, layout...), fileOf(line)); got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

func TestFixedInBytes(t *testing.T) {
	for _, c := range []struct{ text, encoding, want string }{
		{"007 1.50Zoë  abcd\n", "", "007|1.50|Zoë|abcd"},
		{"007 1.50Chloeëabc\n", "", "SPLIT_CHARACTER"},
		{"007 1.50Zo\xeb   abcd\n", "windows-1252", "007|1.50|Zoë|abcd"},
		{encoded(t, japanese.ShiftJIS, "007 1.50山田  abcd\n"), "Shift_JIS", "007|1.50|山田|abcd"},
	} {
		src := input.Source{Data: strings.NewReader(c.text), Encoding: c.encoding, Bytes: true, Columns: layout}
		wantSame(t, outcome(t, input.Fixed, src), c.want)
	}
}

func TestFixedNeedsPlaces(t *testing.T) {
	wantMessage(t, drain(t, input.Fixed, fileOf("a")).err, "needs the places")
	wantMessage(t, drain(t, withColumns(input.Fixed, record.Column{Name: "A"}), fileOf("a")).err, "the column A has the places 0-0")
}

func TestCSVWithGivenColumns(t *testing.T) {
	open := withColumns(input.CSV, record.Column{Name: "ID"}, record.Column{Name: "Last Name"})
	for text, want := range map[string]string{
		"1;a,b\n2;c\n":        "1|a,b",
		"sep=;\n1,5;a\n":      "1,5|a",
		"1,a,\n2,b,\n":        "1|a",
		"1,a,\n2,b\n":         "FIELD_COUNT",
		"1\n2,b\n":            "FIELD_COUNT",
		"id,LAST_NAME\n1,a\n": "REPEATED_TITLE",
		"1,5;a\n":             `the fields of in.txt could be divided by "," or by ";". Set the reader's delimiter`,
	} {
		wantSame(t, outcome(t, open, fileOf(text)), want)
	}
}

func TestFixedColumnsDoNotShiftAfterAnAccent(t *testing.T) {
	src := input.Source{Data: strings.NewReader("café12"), Columns: []record.Column{{Name: "A", From: 1, To: 4}, {Name: "B", From: 5, To: 6}}}
	wantSame(t, outcome(t, input.Fixed, src), "café|12")
}
