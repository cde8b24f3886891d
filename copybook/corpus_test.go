package copybook_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mdmbatch/copybook"
)

func corpusFile(t *testing.T, pattern string) []byte {
	t.Helper()
	dir := os.Getenv("MDMBATCH_CORPUS")
	if dir == "" {
		t.Skip("MDMBATCH_CORPUS is not set")
	}
	names, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(names) != 1 {
		t.Fatalf("%s gives %v", pattern, names)
	}
	data, err := os.ReadFile(names[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readWhole(t *testing.T, o *options, encoding string, data []byte, records int) contents {
	t.Helper()
	c := read(o, encoding, data)
	if c.err != nil || len(c.records) != records || strings.Count(c.text, "\n") != records-1 {
		t.Fatalf("%d records (%v): %.1000s", len(c.records), c.err, c.text)
	}
	return c
}

func decimal(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(text)
	return n
}

func TestCardDemo(t *testing.T) {
	for _, c := range []struct {
		file, twin, layout string
		sums               map[string]string
	}{
		{"ACCTDATA", "acctdata", "CVACT01Y", map[string]string{"ACCT-CURR-BAL": "12269", "ACCT-CREDIT-LIMIT": "233711"}},
		{"CUSTDATA", "custdata", "CVCUS01Y", map[string]string{"CUST-FICO-CREDIT-SCORE": "19951"}},
		{"CARDXREF", "cardxref", "CVACT03Y", map[string]string{"XREF-CUST-ID": "1275"}},
		{"TCATBALF", "tcatbal", "CVTRA01Y", map[string]string{"TRANCAT-ACCT-ID": "1275"}},
	} {
		t.Run(c.file, func(t *testing.T) {
			o := with(t, string(corpusFile(t, "carddemo/copybooks/"+c.layout+".cpy")), options{})
			data := corpusFile(t, "carddemo/ebcdic/*"+c.file+".PS")
			got, twin := readWhole(t, o, "", data, 50), readWhole(t, o, "ascii", corpusFile(t, "carddemo/ascii/"+c.twin+".txt"), 50)
			for name, want := range c.sums {
				m, _ := got.schema.Lookup(name)
				sum := new(big.Rat)
				for _, values := range got.records {
					sum.Add(sum, decimal(m.Path.Get(values).Text))
				}
				if sum.Cmp(decimal(want)) != 0 {
					t.Errorf("%s sums to %s", name, sum.FloatString(2))
				}
			}
			back := write(t, o, "", got)
			for i, values := range got.records {
				for _, m := range got.schema.Leaves() {
					if differs := m.Path.Get(values).Text != m.Path.Get(twin.records[i]).Text; differs != (i == 48 && m.Name == "ACCT_ADDR_ZIP") {
						t.Errorf("record %d: %s differs from its twin: %t", i+1, m.Name, differs)
					}
				}
				for _, f := range o.Layout.Fields() {
					if at := i*o.Layout.Size() + f.Offset; f.Name != "FILLER" && f.Kind != "group" && !bytes.Equal(back[at:at+f.Size], data[at:at+f.Size]) {
						t.Errorf("record %d: %s is written in other bytes", i+1, f.Name)
					}
				}
			}
		})
	}
}

func objects(t *testing.T, text string) (all []map[string]any) {
	t.Helper()
	d := json.NewDecoder(strings.NewReader(text))
	for d.UseNumber(); d.More(); {
		var object map[string]any
		if err := d.Decode(&object); err != nil {
			t.Fatal(err)
		}
		if inner, ok := object["RECORD"].(map[string]any); ok {
			object = inner
		}
		all = append(all, object)
	}
	return all
}

func compare(t *testing.T, name string, got, want any) {
	t.Helper()
	switch w := want.(type) {
	case map[string]any:
		g, _ := got.(map[string]any)
		for key := range w {
			if _, ok := g[key]; !ok && !slices.Contains([]string{"File_Id", "Record_Id", "Record_Byte_Length", "Seg_Id0", "Seg_Id1"}, key) {
				t.Errorf("%s lacks %s", name, key)
			}
		}
		for key := range g {
			if key != copybook.SegmentField {
				compare(t, name+"."+key, g[key], w[key])
			}
		}
		return
	case []any:
		if g, _ := got.([]any); len(g) == len(w) {
			for i := range w {
				compare(t, name, g[i], w[i])
			}
			return
		}
	case json.Number:
		if g, ok := got.(json.Number); ok && decimal(g.String()).Cmp(decimal(w.String())) == 0 || got == nil && decimal(w.String()).Sign() == 0 {
			return
		}
	default:
		// Where this field shows the bytes of a binary number, Cobrix blanks all but printable ASCII.
		if g, ok := got.(string); ok && strings.HasSuffix(name, ".TAXPAYER_STR") {
			got = strings.TrimSpace(regexp.MustCompile(`[^ -~]`).ReplaceAllString(g, " "))
		}
		if got == want {
			return
		}
	}
	t.Errorf("%s: got %#v, want %#v", name, got, want)
}

func TestCobrix(t *testing.T) {
	for _, c := range []struct {
		folder, expected, data, encoding string
		records, known                   int
		options                          options
	}{
		{"3", "test1", "*.bin", "", 10, 10, options{}},
		{"4", "test6", "*.dat", "", 100, 100, options{Floats: "ieee"}},
		{"5", "test16", "*.dat", "", 50, 50, options{Segments: []copybook.Segment{{Group: "COMPANY", Pattern: "^C"}, {Group: "PERSON", Pattern: "^P"}, {Group: "PO-BOX", Pattern: "^B"}}}},
		{"6", "test14", "*.dat", "", 100, 60, options{RecordFormat: "V", RDWByteOrder: "little", Segments: []copybook.Segment{{Group: "STATIC-DETAILS", Pattern: "^C"}, {Group: "CONTACTS", Pattern: "^P"}}}},
		{"8", "test21", "*.dat", "ascii", 5, 5, options{RecordFormat: "F", DependingOn: "shrink"}},
	} {
		t.Run(c.folder, func(t *testing.T) {
			dir := "cobrix/" + c.folder + "-*/"
			o := with(t, string(corpusFile(t, dir+"*.cob")), c.options)
			all := readWhole(t, o, c.encoding, corpusFile(t, dir+c.data), c.records)
			got, want := objects(t, all.text), objects(t, string(corpusFile(t, dir+c.expected+".txt")))
			if len(want) != c.known {
				t.Fatalf("%d records are expected", len(want))
			}
			for i := range want {
				compare(t, "record", got[i], want[i])
			}
			if again := readWhole(t, o, c.encoding, write(t, o, c.encoding, all), c.records); again.text != all.text {
				t.Error("the records change by being written and read")
			}
		})
	}
}
