package sqldb

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/testdb"
	"mdmbatch/record"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

type fixture struct {
	testing.TB
	db     *sql.DB
	target *Target
	sqlite bool
	blocks int64
}

func openTarget(t testing.TB, url string) *Target {
	t.Helper()
	target, err := OpenTarget(config.Datasource{Name: "dw", URL: url}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { target.Close() })
	return target
}

func newFixture(t testing.TB, url, ddl string) *fixture {
	t.Helper()
	f := &fixture{TB: t, db: testdb.Open(t, url), target: openTarget(t, url), sqlite: strings.HasPrefix(url, "sqlite:")}
	f.exec(ddl)
	return f
}

func each(t *testing.T, ddl string, test func(f *fixture)) {
	testdb.Each(t, func(t *testing.T, url string) { test(newFixture(t, url, ddl)) })
}

func (f *fixture) pick(postgres, sqlite string) string {
	if f.sqlite {
		return sqlite
	}
	return postgres
}

func (f *fixture) exec(statement string) {
	f.Helper()
	if _, err := f.db.Exec(statement); err != nil {
		f.Fatal(err)
	}
}

// rows returns the one column of a query, joined by spaces.
func (f *fixture) rows(query string) string {
	f.Helper()
	rows, err := f.db.Query(query)
	if err != nil {
		f.Fatal(err)
	}
	defer rows.Close()
	var all []string
	for rows.Next() {
		var v sql.NullString
		if err := rows.Scan(&v); err != nil {
			f.Fatal(err)
		}
		if !v.Valid {
			v.String = "NULL"
		}
		all = append(all, v.String)
	}
	return strings.Join(all, " ")
}

func (f *fixture) want(query, want string) {
	f.Helper()
	if got := f.rows(query); got != want {
		f.Errorf("%s: got %q, want %q", query, got, want)
	}
}

var place = taskdef.At{File: "job.yaml", Line: 7}

func into(name string, key ...string) taskdef.Write {
	return taskdef.Write{At: place, Table: &taskdef.Table{Name: name, Key: key}}
}

func statement(sql string) taskdef.Write {
	return taskdef.Write{At: place, Statement: &taskdef.Statement{SQL: sql}}
}

func titled(titles string) *block.Layout {
	return &block.Layout{Fields: record.TextSchema(strings.Split(titles, ",")...)}
}

func (f *fixture) prepare(layout *block.Layout, writes ...taskdef.Write) (*Writer, error) {
	return f.target.Prepare(f.Context(), writes, layout, template.Sources{Schema: layout.Fields})
}

func (f *fixture) writer(layout *block.Layout, writes ...taskdef.Write) *Writer {
	f.Helper()
	w, err := f.prepare(layout, writes...)
	if err != nil {
		f.Fatal(err)
	}
	return w
}

// entries makes a record of each line, in which ~ is NULL.
func entries(lines ...string) []block.Entry {
	all := make([]block.Entry, len(lines))
	for i, line := range lines {
		rec := record.Record{No: int64(i + 1)}
		for text := range strings.SplitSeq(line, ",") {
			if text == "~" {
				rec.Values = append(rec.Values, record.Value{Null: true})
			} else {
				rec.Values = append(rec.Values, record.Value{Text: text})
			}
		}
		all[i] = block.NewEntry(block.Ready, &rec)
	}
	return all
}

func (f *fixture) marker() Marker {
	f.blocks++
	return Marker{Run: "run", Step: "load", Block: f.blocks, Pass: 1}
}

// write writes a new block, and checks that the guard hears of each reject once.
func (f *fixture) write(w *Writer, lines ...string) []Reject {
	f.Helper()
	heard := 0
	rejects, err := w.Write(f.Context(), f.marker(), entries(lines...), Guard{Reject: func() bool { heard++; return true }})
	if err != nil || heard != len(rejects) {
		f.Fatalf("heard of %d rejects, got %v, %v", heard, rejects, err)
	}
	return rejects
}

// wantRejects takes "number code" for each, and any part of the code will do.
func (f *fixture) wantRejects(got []Reject, want ...string) {
	f.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		no, code, _ := strings.Cut(want[i], " ")
		ok = fmt.Sprint(got[i].No) == no && strings.Contains(got[i].Code, code) && got[i].Reason != ""
	}
	if !ok {
		f.Errorf("got the rejects %v, want %q", got, want)
	}
}

func (f *fixture) wantError(err error, part string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || Transient(err) {
		f.Errorf("got %v (transient: %t), want a lasting error with %q", err, Transient(err), part)
	}
}
