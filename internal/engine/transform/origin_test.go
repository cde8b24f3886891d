package transform

import (
	"testing"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// through passes one record of the columns K and V through a step, and returns the fields that are present.
func through(t *testing.T, step *taskdef.Step, k, v record.Value) string {
	t.Helper()
	p, err := Compile(step, record.TextSchema("K", "V"), record.Context{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var out record.Record
	state, reject, err := p.Next(func(rec *record.Record) error {
		rec.Values = []record.Value{k, v}
		return nil
	}, &out)
	if state != block.Ready {
		t.Fatal(reject, err)
	}
	return string(p.Layout().Fields.AppendPresent(nil, out.Values))
}

func TestFormatIsForTextAndNotForStoredNumbers(t *testing.T) {
	const format = "#.##0,00"
	typed := &taskdef.Step{Fields: []taskdef.Field{{Name: "K", Kind: record.Decimal, Format: format}, {Name: "V", Kind: record.Decimal, Format: format}}}
	converted := &taskdef.Step{Process: []taskdef.Action{set("K", `number(K, "#.##0,00")`), set("V", `number(V, "#.##0,00")`)}}
	for _, step := range []*taskdef.Step{typed, converted} {
		for _, origin := range []record.Origin{record.Number, record.JSON} {
			if got := through(t, step, record.Value{Text: "1.234", Origin: origin}, record.Value{Text: "1.234"}); got != `{"K":1.234,"V":1234}` {
				t.Errorf("origin %d: got %s", origin, got)
			}
		}
	}
}

func TestNullThatComesOfAnAbsentValueIsAbsent(t *testing.T) {
	step := &taskdef.Step{Process: []taskdef.Action{set("A", "upper(K)"), set("B", "upper(V)"), set("C", `K ?? "none"`), set("D", "nil")}}
	got := through(t, step, record.Value{Null: true, Origin: record.Absent}, record.Value{Null: true})
	if want := `{"V":null,"B":null,"C":"none","D":null}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDottedDateThatProvesMonthFirstEndsTheStep(t *testing.T) {
	typed := &taskdef.Step{Fields: []taskdef.Field{{Name: "V", Kind: record.Date}}}
	converted := &taskdef.Step{Process: []taskdef.Action{set("V", "date(V)")}}
	for _, step := range []*taskdef.Step{typed, converted} {
		_, err := run(t, step, record.Context{}, "a;04.05.2025", "b;04.13.2025")
		wantError(t, err, "04.13.2025", "MM.dd.yyyy")
	}
	// Once the column has shown that the day is first, such a value is one mistake.
	expect(t, typed, record.Context{}, "a;31.12.2025 b;04.13.2025", `{"K":"a","V":"2025-12-31"} a;31.12.2025`, "FIELD_TYPE b;04.13.2025")
}
