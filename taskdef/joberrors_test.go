package taskdef

import (
	"fmt"
	"strings"
	"testing"

	"mdmbatch/option"
)

func nestedAliases() string {
	text := "description: [&a0 [x, x]"
	for i := range 80 {
		text += fmt.Sprintf(", &a%d [*a%d, *a%[2]d]", i+1, i)
	}
	return text + "]"
}

var badJobs = []struct {
	text string
	line int
	want string
}{
	{"# nothing", 1, "the file is empty"},
	{"steps: []", 1, "empty list"},
	{"step: []", 1, "did you mean steps?"},
	{"- name: a", 1, "takes keys with values"},
	{oneStep("read: csv") + "---\nsteps: []", 4, "second YAML document"},
	{"steps:\n\t- name: a", 2, "indent with spaces"},
	{"steps:\n  - name: a\n\tread: csv", 3, "indent with spaces"},
	{oneStep("read: csv\n  write: a"), 4, "check the indentation"},
	{oneStep("read: {csv: {}\nwrite: []"), 3, "close each {"},
	{oneStep(`read: {csv: {file: "C:\data\x.csv"}}`), 3, "use single quotes"},
	{writing("{table: {name: t, url: u, password: ${PW}}}"), 4, "${…} needs quotes"},
	{writing("{table: {name: t, url: u, password: *hunter2}}"), 4, "names no anchor"},
	{writing("{table: {name: t, url: u, password: a,hunter2}}"), 4, "if a comma is part of a value"},
	{writing("\n  text:\n    file: f\n    record: <<A>>: <<B>>"), 7, "<<NAME>> or { in it may need quotes"},
	{writing("\n  submit:\n    template: {\"id\": <<ID>>}"), 6, "in quotes"},
	{oneStep("read: csv\nprocess:\n- filter: !CLOSED"), 5, "for a tag"},
	{oneStep("read: csv\nprocess:\n- filter: ! CLOSED"), 5, "for a tag"},
	{oneStep("read: csv\nprocess: {set: {A: round(B, 2)}}"), 4, "holds a comma"},
	{oneStep("read: csv\nprocess: {filter: A, set: {B: 1}}"), 4, "both filter and set"},
	{oneStep("read: csv\nfields:\n  A:\n    type: decimal\n    format: #.##0,00"), 7, "a #"},
	{oneStep("read: csv\nfields: {A: decmal}"), 4, "did you mean decimal?"},
	{oneStep("read: csv\nfields: {A: {format: yyyy}}"), 4, "set the field's type"},
	{oneStep("read: csv\nfields: {A: {type: boolean, encode: Y}}"), 4, "two different spellings"},
	{oneStep("read: csv\ngroupBy: A, B"), 4, "write a list"},
	{oneStep("read: csv\nbefore: {set: {n: 0}}"), 4, "job.n or step.n"},
	{nestedAliases(), 1, "aliases written out"},
	{"steps: &s [*s]", 1, "inside its own anchor"},
	{"params: {taskid: 1}", 1, "built in"},
	{"params: {job.x: 1}", 1, "cannot name a param"},
	{oneStep("read: csv\nRead: flat"), 4, "twice, first on line 3"},
	{oneStep("read: csv\nonSkp: []"), 4, "did you mean onSkip?"},
	{oneStep("timeout: 5s"), 2, "needs one of read"},
	{oneStep("read: csv\ntimeout: 5"), 4, "with its unit"},
	{oneStep("command: x\nwrite: []"), 4, "belongs to a step with `read`"},
	{oneStep("read:\n  csv:\n  file: a"), 3, "takes one reader"},
	{oneStep("read: {fixed: {columns: [A]}}"), 3, "the place of each column"},
	{oneStep("read: {fixed: {columns: {A: 1-10, B: 11}}}"), 3, "mix ranges and widths"},
	{oneStep("read: {fixed: {columns: {A: 0-10}}}"), 3, "count from 1"},
	{oneStep("read: {fixed: {columns: [A, B], widths: 3}}"), 3, "1 widths for 2 columns"},
	{"steps: {name: ../a, read: csv}", 1, "cannot name a step"},
	{"steps: {name: End, read: csv}", 1, "a word of `next`"},
	{oneStep("read: csv") + "  - {name: A, read: csv}", 4, "line 2 is named a too"},
	{oneStep("read: csv\nnext: {1: lod}") + "  - {name: load, read: csv}", 4, "did you mean load?"},
	{oneStep("read: csv\nnext: {ok: end}"), 4, "not a result"},
	{oneStep("read: csv") + "  - {name: b, read: csv, next: {1: a}}", 4, "(a -> b -> a)"},
	{writing("\n- table: {name: t}\n- submit: {template: a.xml}"), 6, "destination on line 5"},
	{writing("\n- table: {name: t}\n- table: {name: t, datasource: dw}"), 6, "destination on line 5"},
	{writing("[{csv: {file: a}}, {jsonl: {file: ./a}}]"), 4, "a file of its own"},
	{writing("{tabel: {name: t}}"), 4, "did you mean table?"},
	{writing("{table: {name: t, mode: upsert}}"), 4, "add key"},
	{writing("{table: {name: t, key: ID}}"), 4, "add mode: upsert"},
	{writing("{xlsx: {file: a, append: true}}"), 4, "cannot be appended to"},
	{writing("{csv: }"), 4, "needs `file`"},
	{oneStep("read: csv\nonSkip: {submit: {template: a.xml}}"), 4, "onSkip cannot submit"},
	{oneStep("report: {query: q, file: a.doc}"), 3, "has no format"},
	{oneStep("command: gzip -k a"), 3, "write it as a list"},
	{oneStep("command: [bin/<<P>>, a]"), 3, "program may not hold"},
	{oneStep("script: {file: <<P>>.sql}"), 3, "script may not hold"},
	{writing("{table: {name: t_<<P>>}}"), 4, "table may not hold"},
	{writing("{table: {name: t, datasource: <<P>>}}"), 4, "datasource may not hold"},
	{writing(`{table: {name: t, url: "postgres://u:hunter2@<<P>>/d"}}`), 4, "url may not hold"},
	{writing("{submit: {template: <<P>>.xml}}"), 4, "template may not hold"},
}

func TestBadJobs(t *testing.T) {
	for _, c := range badJobs {
		_, err := parseJob("a.yaml", c.text, option.Own{})
		got := fmt.Sprint(err)
		if !strings.HasPrefix(got, fmt.Sprintf("a.yaml:%d: ", c.line)) || !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngot %s\nwant line %d and %q", excerpt(c.text), got, c.line, c.want)
		}
	}
}
