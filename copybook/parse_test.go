package copybook_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"mdmbatch/copybook"
)

var sourceForms = []string{
	"01 R.\n  05 CUST-ID PIC 9(3) COMP-3. *> the key\n  05 NAME PIC X(4).",
	"    01 R.\n    05 CUST-ID PIC 9(3) COMP-3.\n    05 NAME PIC X(4).",
	"\uFEFF      * it's a comment\r\n\t01 R.\r\n\t05 CUST-ID pic is 9(3), usage is packed-decimal.\r\n       EJECT\r\n\t05 NAME PIC X(4) VALUE 'A. B'.\r\n\x1a",
	fmt.Sprintf("%-72sCUST0001\n%-72s00000020\n000030/\n000040 05 NAME PIC X(4) VALUE 'A\n000050-    'B'.\nCHG001    88 OK VALUES ARE 'A', 'B' THRU \"C\" SPACES.",
		"000010 01 R.", "000020 05 CUST-ID PIC 9(3) COMP-3 VALUE -1.5."),
	fmt.Sprintf("       01 R.\n%-74sCOMP-3.\n       05 NAME PIC X(4).", "       05 CUST-ID PIC 9(3)"),
}

func TestSourceForms(t *testing.T) {
	want := []copybook.FieldInfo{
		{Level: 1, Name: "R", Size: 6, Kind: "group"},
		{Level: 5, Name: "CUST_ID", Size: 2, Picture: "9(3)", Usage: "COMP-3", Kind: "integer"},
		{Level: 5, Name: "NAME", Offset: 2, Size: 4, Picture: "X(4)", Usage: "DISPLAY", Kind: "text"},
	}
	for _, text := range sourceForms {
		if got := with(t, text, options{}).Layout.Fields(); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestBadCopybooks(t *testing.T) {
	for entry, want := range map[string]string{
		"05 B PIC S9(4) COMP SYNC.":           "SYNC is not supported",
		"05 B PIC 9 COMP-6.":                  "COMP-6 is not supported",
		"05 B PIC N(4).":                      "not supported",
		"05 B PIC 9(39).":                     "38 digits",
		"05 B PIC X(0).":                      "needs a count",
		"05 B PIC X COMP-3.":                  "needs a picture of",
		"05 B PIC X 05 C PIC X.":              "Put a period",
		"05 B.":                               "no picture",
		"10 B PIC X.":                         "no group",
		"05 B REDEFINES C PIC X.":             "not the field before",
		"05 B PIC X OCCURS 2 DEPENDING ON A.": "not a whole number",
		"05 B PIC X OCCURS 1 TO 2.":           "no DEPENDING ON",
		"05 B PIC X(9999) OCCURS 9999.":       "4 MiB",
		"05 B PIC X VALUE 'A.":                "quote",
		"05 :TAG:-B PIC X.":                   "REPLACING",
		"66 B RENAMES A.":                     "RENAMES",
		"COPY OTHER.":                         "COPY",
	} {
		_, err := copybook.Parse("t.cpy", "01 R.\n05 A PIC X.\n"+entry)
		if err == nil || !strings.HasPrefix(err.Error(), "t.cpy, line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "no field", "05 FILLER PIC X.": "only FILLER", "0\x001\x00": "UTF-16",
		strings.Repeat(" ", copybook.MaxSize+1): "4 MiB", strings.Repeat("05 A PIC X.\n", 20_001): "20000 entries",
	} {
		if _, err := copybook.Parse("t.cpy", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzParse also reads and writes by whatever parses.
func FuzzParse(f *testing.F) {
	for i, text := range append([]string{counted, feed, views, "05 A PIC $$,$$9.99CR. 05 B COMP-2. 05 C PIC S9PP COMP-5. 05 D PIC +ZZ9V9."}, sourceForms...) {
		f.Add(text, []byte("\xf1\xc1\x40\x40\xe9\x00\x07\x00\x00\x12\x3c\xf0"), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, data []byte, mode uint8) {
		layout, err := copybook.Parse("t.cpy", text)
		if err != nil || layout.Size() > 4096 {
			return
		}
		for _, field := range layout.Fields() {
			if field.Size < 1 || field.Offset+field.Size > layout.Size() {
				t.Fatalf("%+v lies outside %d bytes", field, layout.Size())
			}
		}
		o := &options{Layout: layout, Floats: "ibm", RecordFormat: []string{"F", "V", "text"}[mode%3], DependingOn: []string{"full", "shrink"}[mode/3%2]}
		got := read(o, "", append(data, make([]byte, layout.Size())...))
		if e, err := copybook.NewEncoder(got.schema, "", o); err == nil {
			for _, values := range got.records {
				if b, err := e.Append(nil, values); err != nil && len(b) > 0 {
					t.Fatal("a rejected record leaves bytes")
				}
			}
		}
	})
}
