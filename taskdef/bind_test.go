package taskdef

import (
	"fmt"
	"strings"
	"testing"

	"mdmbatch/record"
	"mdmbatch/template"
)

// dollars has every kind of quote and comment that the lexer knows.
var dollars = Syntax{
	Quotes: []Quote{
		{Open: "'", Close: "'"}, {Open: "E'", Close: "'", Backslash: true},
		{Open: `"`, Close: `"`, Name: true}, {Open: "`", Close: "`", Name: true},
	},
	DollarQuotes:   true,
	NestedComments: true,
	Parameter:      func(n int) string { return fmt.Sprint("$", n) },
}

var jobSources = template.Sources{
	Schema:   record.TextSchema("ID"),
	Builtins: builtins,
	Context: record.Context{
		"REGION":  {Text: "x'; DROP TABLE t; --"},
		"JOB.SUM": {Kind: record.Decimal, Text: "1.50"},
		"JOB.NIL": {Null: true},
	},
}

func TestBindQuery(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT <<job.sum>>, '%<<region>>', <<job.nil>>, <<taskId>>;": "SELECT $1, $2, NULL, $3 [1.50 '%x''; DROP TABLE t; --' 12]",
		"SELECT * FROM <<REGION>>":                                    "always a value",
		"SELECT <<ID>>":                                               "ID has no value",
		"SELECT <<recordNo>>":                                         "belongs to a record",
		"DELETE FROM t":                                               "read-only",
	} {
		q, err := dollars.BindQuery(sql, jobSources)
		if got := fmt.Sprint(q.SQL, " ", q.Args, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestBindStatement(t *testing.T) {
	for sql, want := range map[string]string{
		"UPDATE t SET a = '<<ID>>;' WHERE b = <<ID>>;":  "UPDATE t SET a = $1 WHERE b = $2<nil>",
		"WITH x AS (SELECT 1) DELETE FROM t":            "DELETE FROM t<nil>",
		"WITH x AS (SELECT 1) SELECT 1":                 "not an INSERT",
		"DELETE FROM t; COMMIT":                         "more than one",
		"INSERT INTO <<REGION>> VALUES (1)":             "always a value",
		"INSERT INTO t VALUES (<<ID>>, <<NOT_A_NAME>>)": "NOT_A_NAME has no value",
	} {
		b, err := dollars.BindStatement(sql, jobSources)
		if got := fmt.Sprint(b.SQL, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestBindScript(t *testing.T) {
	const trigger = "CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT CASE WHEN 1 THEN 2 END; DELETE FROM u; END"
	const function = "CREATE FUNCTION f(int) RETURNS int BEGIN ATOMIC SELECT $1; END"
	for script, want := range map[string]string{
		"\ufeffBEGIN;\r\nSELECT ';' -- ;\r\n;;/* ; */\nSELECT <<taskId>>;\nCOMMIT": "2 SELECT ';'|4 SELECT $1|",
		trigger + ";\nEND;":                       "1 " + trigger + "|",
		function + "; SELECT 1":                   "1 " + function + "|1 SELECT 1|",
		"DO $x$ <<outer>> BEGIN NULL; END $x$; a": "1 DO $x$ <<outer>> BEGIN NULL; END $x$|1 a|",
		"SAVEPOINT a; ROLLBACK TO a":              "1 SAVEPOINT a|1 ROLLBACK TO a|",
		"\nDO $$ <<REGION>> $$":                   "s.sql:2: <<REGION>> lies in a body",
		"SELECT 1;\nROLLBACK":                     "s.sql:2: a script is one transaction",
		"BEGIN\nDELETE FROM t;":                   "s.sql:1: a script is one transaction",
		"SELECT 1;\n\nSELECT 'x":                  "s.sql:3: a quote",
		"SELECT\n<<NONE>>":                        "s.sql:2: the placeholder NONE",
		"COPY t FROM stdin;":                      "s.sql:1: a script has no STDIN",
	} {
		statements, err := dollars.BindScript("s.sql", script, jobSources)
		got := ""
		for _, s := range statements {
			got += fmt.Sprintf("%d %s|", s.Line, s.SQL)
		}
		if err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %s %v, want %s", script, got, err, want)
		}
	}
}
