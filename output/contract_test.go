package output

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mdmbatch/record"
	"mdmbatch/template"
)

var payments = record.Schema{{Name: "ID"}, {Name: "NAME"}, {Name: "AMOUNT", Kind: record.Decimal}}

func specOf(schema record.Schema, o Options) Spec {
	return Spec{Options: o, Time: time.Date(2026, 4, 1, 2, 0, 0, 0, time.UTC), Sources: template.Sources{
		Schema: schema, Context: record.Context{"REGION": {Text: "north"}, "TOTALS.AMOUNT": {Text: "999"}, "TOTALS.OTHER": {Text: "5"}},
	}}
}

func newWriter(tb testing.TB, name string, schema record.Schema, o Options) Writer {
	tb.Helper()
	w, err := Builtin()[name](specOf(schema, o))
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func recordOf(texts ...string) *record.Record {
	rec := &record.Record{}
	for _, text := range texts {
		rec.Values = append(rec.Values, record.Value{Text: text})
	}
	return rec
}

// recordsOf reuses one record, as the engine does.
func recordsOf(rows ...[]string) Records {
	return func(yield func(*record.Record, error) bool) {
		rec := &record.Record{}
		for _, row := range rows {
			rec.No, rec.Values = rec.No+1, append(rec.Values[:0], recordOf(row...).Values...)
			if !yield(rec, nil) {
				return
			}
		}
	}
}

func numbered(n int) Records {
	return func(yield func(*record.Record, error) bool) {
		for i := range n {
			if !yield(recordOf("R"+strconv.Itoa(i), "José Müller", strconv.Itoa(i)+".25"), nil) {
				return
			}
		}
	}
}

type fataler interface{ Fatalf(string, ...any) }

func written(t fataler, w Writer, records Records, at Place) string {
	if err := each(records, w.Check); err != nil {
		t.Fatalf("Check: %v", err)
	}
	var out bytes.Buffer
	if err := w.Write(&out, records, at); err != nil {
		t.Fatalf("Write: %v", err)
	}
	return out.String()
}

func wantReject(t *testing.T, err error, code, field string) (reason string) {
	t.Helper()
	var r *record.Reject
	if !errors.As(err, &r) || r.Code != code && code != "" || !strings.Contains(r.Reason, field) {
		t.Fatalf("got %v (%+v), want a reject %s that names %s", err, r, code, field)
	}
	return r.Reason
}

func wantAll(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(got, w) {
			t.Errorf("%q is not in:\n%.3000s", w, got)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

type contract struct {
	name            string
	options         Options
	appends, encode bool
	// text gives what a person would read in the file.
	text func(t *testing.T, file string) string
}

func contracts() []contract {
	plain := func(_ *testing.T, file string) string { return file }
	report := func(format string) Options {
		return Options{Format: format, Title: "Payments", Totals: []string{"AMOUNT"}}
	}
	return []contract{
		{"csv", Options{}, true, true, plain},
		{"fixed", Options{Format: "%-20s%-20s%30.2f"}, true, true, plain},
		{"text", Options{Header: "start", Record: "<<ID>> <<NAME>> <<AMOUNT>>"}, true, true, plain},
		{"jsonl", Options{}, true, true, plain},
		{"copybook", paymentsCopybook(), true, true, copybookText},
		{"xlsx", Options{}, false, false, workbookText},
		{"report", report("xlsx"), false, false, workbookText},
		{"report", report("pdf"), false, false, func(t *testing.T, file string) string { return strings.Join(pdfPages(t, file), "\n") }},
		{"report", report("html"), false, false, plain},
		{"report", report("csv"), false, true, plain},
		{"report", report("txt"), false, true, plain},
	}
}

func TestEveryTypeIsUnderContract(t *testing.T) {
	for name := range Builtin() {
		if !slices.ContainsFunc(contracts(), func(c contract) bool { return c.name == name }) {
			t.Errorf("%s is not in the contract suite", name)
		}
	}
}

func TestContract(t *testing.T) {
	first, second := []string{"007", "José Müller", "12345678901234567890.12"}, []string{"9007199254740993", "Zoë", "-0.05"}
	rules := map[string]func(*testing.T, contract, Writer){
		"keeps values exact": func(t *testing.T, c contract, w Writer) {
			text := c.text(t, written(t, w, recordsOf(first, second), Start))
			if c.name == "report" {
				text = strings.ReplaceAll(text, ",", "")
			}
			wantAll(t, text, slices.Concat(first, second)...)
		},
		"gives the same bytes": func(t *testing.T, c contract, w Writer) {
			want := written(t, w, numbered(150), Start)
			for _, again := range []Writer{w, newWriter(t, c.name, payments, c.options), w} {
				if written(t, again, numbered(150), Start) != want {
					t.Fatal("the files differ")
				}
			}
		},
		"passes over values beyond the schema": func(t *testing.T, _ contract, w Writer) {
			if written(t, w, recordsOf(append(slices.Clone(first), "\xff")), Start) != written(t, w, recordsOf(first), Start) {
				t.Fatal("the files differ")
			}
		},
		"writes no records, and NULL": func(t *testing.T, c contract, w Writer) {
			null := record.Value{Null: true}
			nulls := func(yield func(*record.Record, error) bool) {
				yield(&record.Record{Values: []record.Value{null, null, null}}, nil)
			}
			if c.text(t, written(t, w, recordsOf(), Start)) == c.text(t, written(t, w, nulls, Start)) && c.name != "xlsx" {
				t.Fatal("the record left no trace")
			}
		},
		"appends or refuses to": func(t *testing.T, c contract, w Writer) {
			if !c.appends {
				c.options.Append = true
				if _, err := Builtin()[c.name](specOf(payments, c.options)); err == nil || w.Write(io.Discard, recordsOf(first), AfterOthers) == nil {
					t.Fatal("appending is not refused")
				}
				return
			}
			for _, c.options.Encoding = range []string{"", "UTF-16", "IBM037"} {
				if c.name == "copybook" && c.options.Encoding == "UTF-16" {
					continue // a picture counts bytes
				}
				w := newWriter(t, c.name, payments, c.options)
				if got, want := written(t, w, recordsOf(first), Start)+written(t, w, recordsOf(second), AfterOthers), written(t, w, recordsOf(first, second), Start); got != want {
					t.Errorf("%s: got %q, want %q", c.options.Encoding, got, want)
				}
			}
		},
		"rejects bytes that are not text": func(t *testing.T, _ contract, w Writer) {
			if reason := wantReject(t, w.Check(recordOf("1", "secret\xff", "1")), "", "NAME"); strings.Contains(reason, "secret") {
				t.Errorf("the reason has the value: %s", reason)
			}
		},
		"keeps to its encoding": func(t *testing.T, c contract, _ Writer) {
			c.options.Encoding = "ISO-8859-1"
			w, err := Builtin()[c.name](specOf(payments, c.options))
			if (err == nil) != c.encode {
				t.Fatalf("got %v", err)
			}
			if c.encode {
				wantAll(t, written(t, w, recordsOf(first), Start), "Jos\xe9 M\xfcller")
				wantReject(t, w.Check(recordOf("1", "Łukasz", "1")), codeCharacter, "NAME")
			}
		},
		"reports a full disk": func(t *testing.T, _ contract, w Writer) {
			for _, n := range []int{1, 3000} {
				if err := w.Write(fullDisk{}, numbered(n), Start); !errors.Is(err, errFull) {
					t.Errorf("%d records: got %v", n, err)
				}
			}
		},
		"reports a failed read, in any pass": func(t *testing.T, _ contract, w Writer) {
			for failing := 1; ; failing++ {
				pass := 0
				err := w.Write(io.Discard, func(yield func(*record.Record, error) bool) {
					if pass++; yield(recordOf(first...), nil) && pass == failing {
						yield(nil, io.ErrUnexpectedEOF)
					}
				}, Start)
				if pass < failing {
					return
				}
				if !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Fatalf("pass %d: got %v", failing, err)
				}
			}
		},
	}
	for _, c := range contracts() {
		for rule, check := range rules {
			t.Run(c.label()+"/"+rule, func(t *testing.T) { check(t, c, newWriter(t, c.name, payments, c.options)) })
		}
	}
}

func TestBadOptions(t *testing.T) {
	schema := append(slices.Clone(payments), record.Field{Name: "DAY", Kind: record.Date})
	day := []record.Column{{Name: "DAY"}}
	for _, c := range []struct {
		name    string
		options Options
		want    string
	}{
		{"csv", Options{Columns: []record.Column{{Name: "NOPE"}}}, "no field NOPE. The fields are ID, NAME"},
		{"csv", Options{Encoding: "klingon"}, `"klingon" is not a supported encoding`},
		{"csv", Options{Delimiter: '"'}, "cannot separate"},
		{"csv", Options{Format: "%s,%s;%s,%s"}, "between the verbs for NAME and AMOUNT"},
		{"csv", Options{Title: "x"}, "does not take title"},
		{"fixed", Options{}, "either columns with places"},
		{"fixed", Options{Format: "%s", Columns: []record.Column{{Name: "ID", From: 1, To: 2}}}, "Give one of the two"},
		{"fixed", Options{Columns: []record.Column{{Name: "ID", From: 1, To: 5}, {Name: "NAME", From: 5, To: 9}}}, "NAME starts at 5, and ID runs to 5"},
		{"fixed", Options{Columns: []record.Column{{Name: "ID", From: 1, To: 5}, {Name: "NAME"}}}, "NAME needs a place"},
		{"fixed", Options{Format: "%s%s"}, "verbs, 2, is not that of the columns, 4"},
		{"fixed", Options{Format: "%5x"}, `cannot read "%5x"`},
		{"fixed", Options{Format: "%-05d"}, "do not go together"},
		{"fixed", Options{Format: "%8d", Columns: day}, "DAY holds none"},
		{"fixed", Options{Format: "€%s", Columns: day, Encoding: "US-ASCII"}, "the format has a character"},
		{"text", Options{}, "nothing to write"},
		{"text", Options{Record: "<<NOPE>>"}, "NOPE"},
		{"text", Options{Header: "<<NAME>>"}, "header: <<NAME>>"},
		{"text", Options{Footer: "<<totals.NOPE>>"}, "footer: <<totals.NOPE>>"},
		{"text", Options{Footer: "<<totals.DAY>>"}, "holds no numbers"},
		{"jsonl", Options{Columns: slices.Concat(day, day)}, "two fields are named DAY"},
		{"xlsx", Options{Sheet: "a/b"}, "Excel does not allow"},
		{"report", Options{Format: "doc"}, "Use pdf, xlsx"},
		{"report", Options{Format: "pdf", Title: "<<NOPE>>"}, "title: <<NOPE>>"},
		{"report", Options{Format: "pdf", Totals: []string{"DAY"}}, "DAY holds no numbers"},
		{"report", Options{Format: "pdf", Totals: []string{"AMOUNT"}, Columns: day}, "not among the report's columns"},
		{"report", Options{Format: "pdf", Columns: slices.Repeat(day, 201)}, "holds 200 columns"},
	} {
		if _, err := Builtin()[c.name](specOf(schema, c.options)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, c := range contracts() {
		b.Run(c.label(), func(b *testing.B) {
			const n = 100_000
			w := newWriter(b, c.name, payments, c.options)
			for b.Loop() {
				if err := w.Write(io.Discard, numbered(n), Start); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*n/b.Elapsed().Seconds(), "records/s")
		})
	}
}

func (c contract) label() string {
	if c.name == "report" {
		return "report " + c.options.Format
	}
	return c.name
}
