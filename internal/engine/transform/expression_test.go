package transform

import (
	"strings"
	"testing"

	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// evaluated sets X to an expression on one record. It returns X as JSON, the reject's reason or the error.
func evaluated(source string) string {
	schema := record.Schema{
		{Name: "Amount", Kind: record.Decimal}, {Name: "QTY"}, {Name: "Last Name"}, {Name: "BLANK"}, {Name: "NONE", Kind: record.Integer},
		{Name: "BORN", Kind: record.Date}, {Name: "Net (EUR)"}, {Name: "HOME", Kind: record.Group, Fields: record.TextSchema("CITY")},
		record.ListOf("LINES", record.Schema{{Name: "PRICE", Kind: record.Decimal}, {Name: "N"}}),
	}
	values := texts("10.50", "3", "Müller", "", "", "2024-01-31", "1 + 1")
	values[4] = null
	values = append(values, record.Value{Items: texts("Bonn")},
		record.Value{Items: []record.Value{{Items: texts("0.10", "9")}, {Items: texts("0.20", "10")}, {Items: []record.Value{null, {}}}}})
	ctx := record.Context{"LIMIT": {Text: "7"}, "QTY": {Text: "4"}, "HEADER.QTY": {Kind: record.Integer, Text: "5"}, "JOB.CODE": {Text: "1 + 1"}}
	p, err := Compile(&taskdef.Step{Process: []taskdef.Action{set("X", source)}}, schema, ctx, nil)
	if err != nil {
		return "error " + err.Error()
	}
	var out record.Record
	if _, reject, _ := p.Next(func(r *record.Record) error { r.Values = values; return nil }, &out); reject != nil {
		return "reject " + reject.Reason
	}
	return string(p.Layout().Fields[len(schema)].AppendJSON(nil, &out.Values[len(schema)]))
}

func TestExpressions(t *testing.T) {
	for source, want := range map[string]string{
		`0.1 + 0.2 == 0.3`: `true`, `"é" != "" ? 1234567890.123456789012 : 0`: `1234567890.123456789012`, `1e3 + 1_0.0`: `1010.0`,
		`amount * 1.19`: `12.4950`, `round(AMOUNT * 1.19, 2)`: `12.50`, `round(-2.5)`: `-3`, `round(1250, -2)`: `1300`, `ROUND(1, 2)`: `1.00`,
		`10 / 4`: `2.5`, `AMOUNT / 2`: `5.25`, `10.00 / 5`: `2.00`, `2 / 3`: `0.66666666666666666667`, `-7 % 3`: `-1`, `2 ** 70`: `1180591620717411303424`, `2 ** -2`: `0.25`,
		`[abs(-1.50), floor(-1.5), ceil(1.2), int("-7.9")]`: `[1.50,-2,2,-7]`, `abs(NONE)`: `null`, `round(NONE, 2)`: `null`,
		`[QTY < "10", "10" > QTY, string(QTY) < "10", LAST_NAME > "A"]`: `[true,true,false,true]`, `2025 - 1 - 31`: `1993`, `"007"`: `"007"`,
		`QTY * 2 + LIMIT`: `13`, `QTY < 10`: `true`, `QTY == 3.0`: `true`, `QTY == "3.0"`: `false`, `1 < QTY < 2`: `false`, `AMOUNT > -11`: `true`,
		`[params.qty, header.qty]`: `[4,5]`, `job.code`: `"1 + 1"`, `field("net (eur)")`: `"1 + 1"`,
		`NONE + 1`: `null`, `NONE ?? 5`: `5`, `BLANK ?? "x"`: `"x"`, `(BLANK ?? 0) + 1`: `1`, `BLANK == nil and NONE == null and QTY != nil`: `true`,
		`NONE > 1`: `null`, `not (NONE > 1)`: `null`, `NONE > 1 or true`: `true`, `NONE > 1 and true`: `null`, `NONE != 1`: `true`, `false and 1 / 0 > 1`: `false`,
		`last_name + ", " + QTY`: `"Müller, 3"`, `concat(QTY, QTY)`: `"33"`, `upper(substring(LAST_NAME, 1, 2))`: `"ÜL"`, `substring(LAST_NAME, -2)`: `"er"`,
		`[len(LAST_NAME), indexOf(LAST_NAME, "l")]`: `[6,2]`, `padLeft(QTY, 4, "0")`: `"0003"`, `replace(trim(" a-b "), "-", "")`: `"ab"`,
		`join(split("a b", " "), "+")`: `"a+b"`, `LAST_NAME matches "^M.l" && LAST_NAME not contains "x"`: `true`, `QTY in [1, 3]`: `true`, `QTY not in ["3"]`: `false`,
		`number("1.234", "#.##0,00")`: `1234`, `boolean("Y")`: `true`, `string(AMOUNT)`: `"10.50"`, `date("03/04/2025", "dd/MM/yyyy")`: `"2025-04-03"`,
		`BORN < "2024-02-01"`: `true`, `BORN in ["2024-01-31"]`: `true`, `addMonths(BORN, 1)`: `"2024-02-29"`, `format(addDays(BORN, -31), "dd.MM.yy")`: `"31.12.23"`,
		`daysBetween(BORN, "2025-01-31")`: `366`, `year(BORN)`: `2024`, `timestamp("2024-01-31T01:00:00+01:00") == BORN`: `true`, `date(timestamp("2024-01-31 10:00"))`: `"2024-01-31"`,
		`home.city + "" + CITY`: `"BonnBonn"`, `HOME?.CITY`: `"Bonn"`, `sum(LINES, .PRICE)`: `0.30`, `sum(map(LINES, .price * .n))`: `2.90`, `max(LINES.N)`: `10`, `min(3, AMOUNT)`: `3`,
		`[count(LINES), count(LINES, .PRICE > 0.1), len(filter(LINES, .N == nil))]`: `[3,1,1]`, `[any(LINES, .N > 9), all(LINES, .N > 0), none(LINES, .N > 10)]`: `[true,false,true]`,
		`[LINES[0].N, LINES[-2].N, LINES[9].N, first(LINES).N]`: `["9","10",null,"9"]`, `map([1, 2], sum([10, 20], #) + #)`: `[31,32]`,
	} {
		if got := evaluated(source); got != want {
			t.Errorf("%s = %s, want %s", source, got, want)
		}
	}
}

func TestExpressionsThatReject(t *testing.T) {
	for source, want := range map[string]string{
		`1 / (QTY - 3)`: "division by zero", `1 % 0`: "division by zero", `0 ** -1`: "division by zero", `LAST_NAME > 1`: "LAST_NAME is not a number",
		`LAST_NAME < "2025-01-01"`: "not a date",
		`job.code * 1`:             "not a number", `9 ** 9 ** 9`: "a power must be", `(9 ** 999) ** 999`: "more than 10000 digits", `2 ** 0.5`: "a power must be",
		`round(1, 999999)`: "at most 1000 places", `padLeft(QTY, 99999999999)`: "too large", `addDays(BORN, 4000000)`: "years 1 to 9999", `BORN > LAST_NAME`: "not a date",
	} {
		if got := evaluated(source); !strings.HasPrefix(got, "reject ") || !strings.Contains(got, want) || strings.Contains(got, "Müller") {
			t.Errorf("%s gives %s, want %s", source, got, want)
		}
	}
}

func TestExpressionsThatDoNotCompile(t *testing.T) {
	for source, want := range map[string]string{
		`AMONT`: "The columns are Amount, QTY", `QTY + LIMIT`: "could add or join", `QTY > LIMIT`: "numbers, dates or text", `AMOUNT = 1`: "Compare with ==",
		`now()`: "now is not a function", `$env`: "not a known name", `QTY.Len()`: "not a function", `1..9999999`: "not supported", `round()`: "wrong number",
		`job.qty`: "job.qty was never set", `trailer.qty`: "not a known name", `step.failed`: "Read it in after", `sum(LINES, .COST)`: "which are PRICE, N",
		`AMOUNT > "x"`: "where a decimal is needed", `BORN + 1`: "addDays", `BORN > "03/04/2025"`: "day or the month first", `sum(QTY)`: "a list is needed",
		`QTY matches job.code`: "text in quotes", `field(QTY)`: "text in quotes", `1e-99999`: "too many digits", `AMOUNT ? 1 : 0`: "a boolean is needed",
		`QTY == "<<LIMIT>>"`: "Write LIMIT,", `QTY == <<LIMIT>>`: "Write LIMIT,", `'<<taskId>>'`: "cannot read taskId", `LAST-NAME > 0`: "Write LAST_NAME",
		`2025-01-31`: `date("2025-01-31")`, `BORN > 2025-10-31`: "computed as numbers", `007`: "leading zeros", `QTY >= "10.01.2026"`: "string(QTY)", `QTY > "1,5"`: "as text",
		`upper(LINES)`: "single value", `filter(QTY, .X)`: "a list is needed", `QTY[0].A`: "a list is needed", `format(BORN, QTY)`: "text in quotes",
	} {
		if got := evaluated(source); !strings.HasPrefix(got, "error job.yaml:7: ") || !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", source, got, want)
		}
	}
}

func TestHooks(t *testing.T) {
	ctx := record.Context{"STEP.FAILED": {Kind: record.Integer, Text: "2"}}
	hook := taskdef.Hook{Set: append(set("job.a", "step.failed * 1.5").Set, set("job.B", "job.A + 1").Set...)}
	if _, has, err := RunHook(hook, ctx, nil); has || err != nil || ctx["JOB.B"] != (record.Scalar{Kind: record.Decimal, Text: "4.0"}) {
		t.Errorf("got %v, %v, %v", has, err, ctx)
	}
	for source, want := range map[string]int{"job.b": 4, "step.failed > 0": 1, "false": 0, "-1": -1} {
		if got, has, err := RunHook(taskdef.Hook{Result: text(source)}, ctx, nil); got != want || !has || err != nil {
			t.Errorf("%s gives %d, %v, %v", source, got, has, err)
		}
	}
	for want, hook := range map[string]taskdef.Hook{
		"not a whole number": {Result: text("1.5")}, "NULL": {Result: text("nil")}, "never set": {Result: text("job.c")}, "division by zero": {Result: text("1 / 0")},
		"cannot be assigned": {Set: set("step.failed", "0").Set}, "have no record": {Set: set("X", "0").Set},
	} {
		_, _, err := RunHook(hook, ctx, nil)
		wantError(t, err, "job.yaml:7", want)
	}
}

func TestCheckNeedsNoInput(t *testing.T) {
	if err := Check(&taskdef.Step{Process: []taskdef.Action{set("X", "ANY + job.thing")}}, nil); err != nil {
		t.Error(err)
	}
	wantError(t, Check(&taskdef.Step{After: taskdef.Hook{Result: text("nope(1)")}}, nil), "nope is not a function")
	wantError(t, Check(&taskdef.Step{Write: []taskdef.Write{{When: text("A >")}}}, nil), "job.yaml:7")
	wantError(t, Check(&taskdef.Step{Fields: []taskdef.Field{{Name: "A", Kind: record.Date, Format: "dd/mm/yyyy"}}}, nil), "field A", "mixes up")
}
