package template

import (
	"testing"
	"time"

	"mdmbatch/record"
)

func TestText(t *testing.T) {
	tpl, err := ParseText("T", " <<ID>>\n<<#ADDRESSES>>\n- <<CITY>>:<<#PHONES>> <<PHONES>><</PHONES>>\n  <</ADDRESSES>>\nend")
	if err != nil {
		t.Fatal(err)
	}
	b, err := tpl.Bind(party, false)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := render(t, b, partyWith(address("1", `<"&>`, "11", "12"), address("2", "Å"))); got != " 7\n- <\"&>: 11 12\n- Å:\nend" {
		t.Errorf("got %q", got)
	}
	_, reject := render(t, b, partyWith(address("1", "a\rb")))
	wantError(t, reject, "the field CITY of ADDRESSES holds a line break")
}

var job = Sources{
	Schema:    record.TextSchema("A", "B"),
	Variables: []Variable{{"REGION", "as given"}},
	Context:   record.Context{"REGION": {Text: "north"}, "TOTALS.A": {Kind: record.Decimal, Text: "1.50"}},
	Builtins:  Builtins{TaskID: 12, Due: time.Date(2030, 1, 31, 4, 5, 0, 0, time.UTC)},
}

func TestContextAndDueDate(t *testing.T) {
	b := bind(t, `<a t='<<dueDate:HH'h'>>'><<A>> <<totals.a>> <<region>> <<dueDate>> <<dueDate:HH:mm>> <<DUEDATE:dd/MM/yyyy>></a>`, job, false)
	if got, _ := render(t, b, row("x", "y")); got != `<a t='04h'>x 1.50 north 2030-01-31 04:05 31/01/2030</a>` {
		t.Errorf("got %s", got)
	}
	for name, want := range map[string]string{"job.A": "nothing before this point", "C": "declare it under params", "dueDate:qq": "date pattern"} {
		_, err := job.Resolve(name)
		wantError(t, err, want)
	}
	_, err := sources.Resolve("dueDate")
	wantError(t, err, "no due date")
}

func TestValueHasItsKindAndDoesNotAllocate(t *testing.T) {
	rec := row("x", "y")
	for name, want := range map[string]record.Scalar{"B": {Text: "y"}, "totals.A": job.Context["TOTALS.A"], "taskId": {Kind: record.Integer, Text: "12"}} {
		source, err := job.Resolve(name)
		if err != nil {
			t.Fatal(err)
		}
		var v *record.Value
		if n := testing.AllocsPerRun(5, func() { v = source.Value(rec) }); n > 0 || v.Text != want.Text || source.Kind() != want.Kind {
			t.Errorf("%s: %v of kind %d, with %v allocations", name, v, source.Kind(), n)
		}
	}
}

func TestExpand(t *testing.T) {
	if got, err := job.Expand("<<REGION>>&<<taskId>>-<<dueDate:yyyyMMdd>>.csv"); got != "north&12-20300131.csv" {
		t.Errorf("got %q, %v", got, err)
	}
	for text, want := range map[string]string{
		"<<A>>": "from record to record", "<<recordNo>>": "from record to record", "<<X>>": "no such param",
		"<< X >>": "not a placeholder", "<<#A>><</A>>": "written once",
	} {
		_, err := job.Expand(text)
		wantError(t, err, want)
	}
}
