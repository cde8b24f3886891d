package transform

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

func text(value string) taskdef.Text {
	return taskdef.Text{At: taskdef.At{File: "job.yaml", Line: 7}, Value: value}
}

func set(name, source string) taskdef.Action {
	return taskdef.Action{Set: []taskdef.Assignment{{Name: name, Expression: text(source)}}}
}

func texts(all ...string) (values []record.Value) {
	for _, s := range all {
		values = append(values, record.Value{Text: s})
	}
	return values
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// run passes rows of the columns K;V through a step, from line 2. The reader rejects one that starts with !.
// Each result is the state, the fields or the reason, and the rows as read.
func run(t *testing.T, step *taskdef.Step, ctx record.Context, rows ...string) (results []string, err error) {
	t.Helper()
	p, err := Compile(step, record.TextSchema("K", "V"), ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	n, layout := 0, p.Layout()
	read := func(r *record.Record) error {
		if n++; n > len(rows) {
			return io.EOF
		}
		row, bad := strings.CutPrefix(rows[n-1], "!")
		if r.Line, r.Values = int64(n+1), append(r.Values[:0], texts(strings.Split(row, ";")...)...); bad {
			return &record.Reject{Code: "FIELD_COUNT", Reason: "unreadable"}
		}
		return nil
	}
	var out record.Record
	for {
		state, reject, err := p.Next(read, &out)
		if errors.Is(err, io.EOF) {
			p.Finish()
			return results, nil
		}
		if err != nil {
			return results, err
		}
		result := "filtered"
		switch state {
		case block.Rejected:
			result = reject.Code
		case block.Ready:
			p.Accept(&out)
			flat := slices.DeleteFunc(slices.Clone(layout.Fields), func(f record.Field) bool { return f.Nested() })
			result = flat.JSON(slices.DeleteFunc(slices.Clone(out.Values), func(v record.Value) bool { return v.Items != nil }))
			for i := range step.Write {
				result += fmt.Sprint(" ", layout.Takes(i, out.Values))
			}
		}
		for row := range layout.Rows(out.Values) {
			result += " " + row[0].Text + ";" + row[1].Text
		}
		results = append(results, result)
	}
}

func expect(t *testing.T, step *taskdef.Step, ctx record.Context, rows string, want ...string) {
	t.Helper()
	if got, err := run(t, step, ctx, strings.Fields(rows)...); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: %v, got\n%s\nwant\n%s", rows, err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

var decimalV = []taskdef.Field{{Name: "v", Kind: record.Decimal}}

func TestStepWithNothingToDo(t *testing.T) {
	schema := record.TextSchema("K", "V")
	p, err := Compile(&taskdef.Step{Write: make([]taskdef.Write, 2)}, schema, nil, nil)
	if err != nil || !reflect.DeepEqual(p.Layout(), block.Layout{Fields: schema}) {
		t.Errorf("got %+v, %v", p.Layout(), err)
	}
}

func TestProcess(t *testing.T) {
	ctx := record.Context{"STEP.SUM": {Kind: record.Integer, Text: "0"}}
	step := &taskdef.Step{
		Fields: append([]taskdef.Field{{Name: "K", Required: true}}, decimalV...),
		Process: []taskdef.Action{
			{Filter: text(`K != "test"`)}, set("BEFORE", "step.sum"), set("step.sum", "step.sum + V"), set("job.last", "K"),
			{Rule: text("V >= 0")}, set("k", "upper(K)"),
		},
		Totals: []taskdef.Text{text("v")},
		Write:  []taskdef.Write{{When: text("V > 1")}, {When: text("V > 2")}},
	}
	expect(t, step, ctx, "a;1,50 test;9 b;x ;1 !c;1 d;0 e;3 f;-1 g;",
		`{"K":"A","V":1.50,"BEFORE":0} true false a;1,50`, "filtered test;9", "FIELD_TYPE b;x", "REQUIRED ;1", "FIELD_COUNT c;1", "filtered d;0",
		`{"K":"E","V":3,"BEFORE":1.50} true true e;3`, "VALIDATION f;-1", "EXPRESSION g;")
	sum := record.Scalar{Kind: record.Decimal, Text: "4.50"}
	if want := (record.Context{"STEP.SUM": sum, "TOTALS.V": sum, "JOB.LAST": {Text: "e"}}); !reflect.DeepEqual(ctx, want) {
		t.Errorf("got %v", ctx)
	}
}

func TestRecordThatAWriterRejects(t *testing.T) {
	ctx := record.Context{}
	p, err := Compile(&taskdef.Step{Process: []taskdef.Action{set("job.last", "V")}, Totals: []taskdef.Text{text("V")}}, record.TextSchema("V"), ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	state, _, _ := p.Next(func(r *record.Record) error { r.Values = texts("5"); return nil }, &record.Record{})
	p.Undo()
	if p.Finish(); state != block.Ready || len(ctx) != 1 || ctx["TOTALS.V"].Text != "0" {
		t.Errorf("got %v, %v", state, ctx)
	}
}

func TestAmbiguousValueFailsTheStep(t *testing.T) {
	for _, rows := range [][]string{{"a;1", "b;1,234"}, {"a;1.234", "b;12,5"}, {"a;12,5", "b;1.234"}} {
		_, err := run(t, &taskdef.Step{Fields: decimalV}, nil, rows...)
		wantError(t, err, "line 3", "v has", "format")
	}
}

func TestTypedMemberKeepsTheInputAsRead(t *testing.T) {
	schema := record.Schema{{Name: "G", Kind: record.Group, Fields: record.Schema{{Name: "DAY", Kind: record.Integer}}}}
	p, err := Compile(&taskdef.Step{Fields: []taskdef.Field{{Name: "day", Kind: record.Date, Format: "ddMMyyyy"}}}, schema, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var out record.Record
	_, _, err = p.Next(func(r *record.Record) error { r.Values = []record.Value{{Items: texts("1022025")}}; return nil }, &out)
	layout := p.Layout()
	if got := layout.Fields.JSON(out.Values) + layout.Describe(out.Values); err != nil || got != `{"G":{"DAY":"2025-02-01"}}{"G":{"DAY":1022025}}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestGroups(t *testing.T) {
	step := &taskdef.Step{
		Fields:  append([]taskdef.Field{{Name: "K", Kind: record.Integer}}, decimalV...),
		GroupBy: []taskdef.Text{text("k")}, Process: []taskdef.Action{set("S", "sum(group, .V)")}, Totals: []taskdef.Text{text("V")},
	}
	ctx := record.Context{}
	expect(t, step, ctx, "")
	expect(t, step, ctx, "1;1.5 01;2 2;1 2;x 3;1 !3;1 4;4", `{"K":1,"S":3.5} 1;1.5 01;2`, "FIELD_TYPE 2;1 2;x", "FIELD_COUNT 3;1 3;1", `{"K":4,"S":4} 4;4`)
	if got := ctx["TOTALS.V"].Text; got != "7.5" {
		t.Errorf("the total is %s", got)
	}
	// A row whose key cannot be read rejects every group that it may belong to.
	expect(t, step, ctx, "1;1 x;1 1;2 2;1", "FIELD_TYPE 1;1 x;1 1;2", `{"K":2,"S":1} 2;1`)
	expect(t, step, ctx, "1;1 x;1 2;1 3;1", "FIELD_TYPE 1;1 x;1", "FIELD_TYPE 2;1", `{"K":3,"S":1} 3;1`)
	expect(t, step, ctx, "x;1 1;1 2;1 3;1 !;", "FIELD_TYPE x;1 1;1", `{"K":2,"S":1} 2;1`, "FIELD_COUNT 3;1 ;")
	expect(t, &taskdef.Step{GroupBy: []taskdef.Text{text("V")}}, ctx, "1;a !1;b 2;b", `{"V":"a"} 1;a`, "FIELD_COUNT 1;b 2;b")
	expect(t, &taskdef.Step{GroupBy: []taskdef.Text{text("K"), text("V")}}, ctx, "ab;c a;bc", `{"K":"ab","V":"c"} ab;c`, `{"K":"a","V":"bc"} a;bc`)

	_, err := run(t, step, ctx, "1;1", "1;1", "2;1", "1;1")
	wantError(t, err, "not grouped", "line 5", "line 2", "Sort it by K")
	_, err = run(t, step, ctx, slices.Repeat([]string{"1;1"}, maxGroupRows+1)...)
	wantError(t, err, "more than 100000 rows")
}

func TestUnknownColumns(t *testing.T) {
	for _, step := range []taskdef.Step{
		{Fields: []taskdef.Field{{At: text("").At, Name: "X"}}}, {GroupBy: []taskdef.Text{text("X")}}, {Totals: []taskdef.Text{text("X")}},
		{Write: []taskdef.Write{{When: text("X > 1")}}}, {Process: []taskdef.Action{set("jobs.k", "1")}},
	} {
		_, err := Compile(&step, record.TextSchema("K", "V"), nil, nil)
		wantError(t, err, "job.yaml:7", "The columns are K, V")
		if _, err := Compile(&step, nil, nil, nil); err != nil {
			t.Errorf("an empty file gives %v", err)
		}
	}
}

var typedStep = taskdef.Step{Fields: []taskdef.Field{{Name: "AMOUNT", Kind: record.Decimal}, {Name: "DAY", Kind: record.Date}}}

// repeater returns a function that passes one canonical record through a step.
func repeater(t testing.TB, step taskdef.Step) func() {
	p, err := Compile(&step, record.TextSchema("ID", "NAME", "AMOUNT", "DAY"), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	values := texts("1", "Ada", "1234.50", "2025-12-31")
	var out record.Record
	return func() {
		state, reject, err := p.Next(func(r *record.Record) error { r.Values = append(r.Values[:0], values...); return nil }, &out)
		if state != block.Ready {
			t.Fatal(reject, err)
		}
		p.Accept(&out)
	}
}

func TestCanonicalValuesAllocateNothing(t *testing.T) {
	step := typedStep
	step.Process, step.Totals = []taskdef.Action{{Rule: text(`AMOUNT >= -1 and DAY > "2020-01-01"`)}}, []taskdef.Text{text("AMOUNT")}
	if n := testing.AllocsPerRun(100, repeater(t, step)); n != 0 {
		t.Errorf("%v allocations a record", n)
	}
}

func BenchmarkNext(b *testing.B) {
	computing := typedStep
	computing.Process = []taskdef.Action{{Rule: text("AMOUNT >= 0")}, set("GROSS", "round(AMOUNT * 1.19, 2)")}
	for name, step := range map[string]taskdef.Step{"nothing": {}, "typed": typedStep, "computed": computing} {
		b.Run(name, func(b *testing.B) {
			for next := repeater(b, step); b.Loop(); {
				next()
			}
		})
	}
}
