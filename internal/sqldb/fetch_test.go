package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"mdmbatch/input"
	"mdmbatch/internal/testdb"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

func execute(t *testing.T, url, script string) {
	t.Helper()
	if _, err := testdb.Open(t, url).ExecContext(t.Context(), script); err != nil {
		t.Fatal(err)
	}
}

// fetchOf takes the columns of `on` in pairs: the child's, and the parent's.
func fetchOf(name, query, on string, nested ...Fetch) Fetch {
	f := Fetch{Name: name, Query: taskdef.Query{SQL: query}, Fetch: nested}
	for pair := range slices.Chunk(strings.Fields(on), 2) {
		f.On = append(f.On, taskdef.Match{Child: pair[0], Parent: pair[1]})
	}
	return f
}

func start(t *testing.T, s *Source, query string, fetch ...Fetch) input.Reader {
	t.Helper()
	r, err := s.Read(t.Context(), taskdef.Query{SQL: query}, fetch)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// spell writes a record as its values, with each list and each of its items in brackets.
func spell(schema record.Schema, values []record.Value) string {
	var parts []string
	for i, v := range values {
		if schema[i].Kind == record.List {
			for _, item := range v.Items {
				v.Text += "(" + spell(schema[i].Fields[0].Fields, item.Items) + ")"
			}
			v.Text = "[" + v.Text + "]"
		}
		parts = append(parts, v.Text)
	}
	return strings.Join(parts, " ")
}

func readAll(t *testing.T, r input.Reader) (all []string) {
	t.Helper()
	for rec := new(record.Record); ; {
		err := r.Read(rec)
		switch reject, ok := errors.AsType[*record.Reject](err); {
		case ok:
			all = append(all, reject.Code)
		case errors.Is(err, io.EOF):
			return all
		case err != nil:
			t.Fatal(err)
		default:
			all = append(all, spell(r.Schema(), rec.Values))
		}
	}
}

func numbers(n int) string {
	return fmt.Sprintf("WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < %d) ", n)
}

func TestFetchNestsInOrderAcrossBatchesInOneSnapshot(t *testing.T) {
	const parents = 2500
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		if strings.HasPrefix(url, "sqlite:") {
			execute(t, url, "PRAGMA journal_mode = WAL")
		}
		execute(t, url, `CREATE TABLE p (id bigint); CREATE TABLE a (id integer, p integer); CREATE INDEX a_p ON a (p);`+
			numbers(parents)+`INSERT INTO p SELECT i FROM s;
			INSERT INTO a SELECT p.id * 10 + c.id, p.id FROM p, c WHERE c.id <= p.id % 4; ANALYZE`)
		addresses := fetchOf("A", "select id, p from a where id > $1 order by id desc; -- all", "p id",
			fetchOf("B", "select id from a", "id id"))
		addresses.Query.Args = []taskdef.Arg{{Text: "0", Number: true}}
		r := start(t, s, "select id from p order by id desc", addresses, fetchOf("C", "select id from c", "id id"))
		execute(t, url, "DELETE FROM a")
		got := readAll(t, r)
		if len(got) != parents {
			t.Fatalf("%d records", len(got))
		}
		for i, text := range got {
			id, a, c := parents-i, "", ""
			for n := id % 4; n > 0; n-- {
				a += fmt.Sprintf("(%d %d [(%[1]d)])", id*10+n, id)
			}
			if id <= 5 {
				c = fmt.Sprintf("(%d)", id)
			}
			if want := fmt.Sprintf("%d [%s] [%s]", id, a, c); text != want {
				t.Fatalf("got %s, want %s", text, want)
			}
		}
	})
}

func TestFetchMatchesKeysOfOtherTypes(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		execute(t, url, `CREATE TABLE k (small smallint, padded char(8), v varchar(8), day date);
			INSERT INTO k VALUES (7, 'a"\,{', 'a"\,{', '2030-01-31'), (1, 'NULL', 'NULL', NULL)`)
		for _, c := range []struct{ parent, child, on, want string }{
			{"select code from c order by id", "select small from k", "small code", "007 [(7)]|7 [(7)]|1.10 []| []|O'Neil []"},
			{"select small from k order by 1", "select code from c", "code small", "1 []|7 [(7)]"},
			{"select 9007199254740993 as id union all select 7 union all select 7", "select small from k", "small id", "9007199254740993 []|7 [(7)]|7 [(7)]"},
			{"select id from c where id = 2", "select small + 1 as x from k", "x id", "2 [(2)]"},
			{"select padded from k order by small", "select v from k", "v padded", `NULL [(NULL)]|a"\,{ [(a"\,{)]`},
			{"select day from k order by small", "select day from k", "day day", "[]|2030-01-31 [(2030-01-31)]"},
			{"select id, code from c where id < 3 order by 1", "select a.id, b.code from c a, c b", "id id code code", "1 007 [(1 007)]|2 7 [(2 7)]"},
			{"select id from c where id < 0", "select id from c", "id id", ""},
		} {
			got := strings.Join(readAll(t, start(t, s, c.parent, fetchOf("L", c.child, c.on))), "|")
			if got = strings.Join(strings.Fields(got), " "); got != c.want {
				t.Errorf("%s; %s: got %s, want %s", c.parent, c.child, got, c.want)
			}
		}
	})
}

func TestFetchUsesTheChildsIndex(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		execute(t, url, `CREATE TABLE a (id integer PRIMARY KEY, n integer, v varchar(9)); CREATE INDEX a_n ON a (n); CREATE INDEX a_v ON a (v);`+
			numbers(5000)+`INSERT INTO a SELECT i, i, i FROM s; ANALYZE`)
		for _, column := range []string{"n", "v"} {
			r := start(t, s, "select id from c", fetchOf("L", "select n, v from a order by id", column+" id")).(*fetchReader)
			// A Source runs nothing but queries, so the plan comes from a user's connection.
			explain, keys := "EXPLAIN ", "{1,2}"
			if strings.HasPrefix(url, "sqlite:") {
				explain, keys = "EXPLAIN QUERY PLAN ", `[["1"]]`
			}
			steps, err := input.DB(t.Context(), input.Source{Query: func(ctx context.Context) (*sql.Rows, error) {
				return testdb.Open(t, url).QueryContext(ctx, explain+r.root.children[0].statement, keys)
			}})
			if err != nil {
				t.Fatal(err)
			}
			// Without an index of its own for the join, SQLite compares each key with each row.
			plan := strings.Join(readAll(t, steps), "\n")
			if !strings.Contains(plan, " a_"+column) || strings.HasPrefix(url, "sqlite:") && (strings.Contains(plan, "SCAN a") || !strings.Contains(plan, "SEARCH r USING AUTOMATIC")) {
				t.Errorf("the plan for %s is\n%s", column, plan)
			}
		}
	})
}

func TestTooManyChildrenRejectTheirParentAlone(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		execute(t, url, "CREATE TABLE a (p integer); INSERT INTO a VALUES (1), (3);"+numbers(MaxChildren+1)+"INSERT INTO a SELECT 2 FROM s")
		got := readAll(t, start(t, s, "select id from c where id < 4 order by id", fetchOf("L", "select p from a", "p id")))
		if want := []string{"1 [(1)]", "RECORD_SIZE", "3 [(3)]"}; !slices.Equal(got, want) {
			t.Errorf("got %.100q", got)
		}
	})
}

func TestFetchErrors(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		for want, f := range map[string]Fetch{
			"fetch L: its query has no column p":       fetchOf("L", "select id from c", "p id"),
			"the parent's query has no column code":    fetchOf("L", "select id from c", "id code"),
			"has a column or another fetch":            fetchOf("ID", "select id from c", "id id"),
			"fetch L: datasource dw refused the query": fetchOf("L", "select id from nowhere", "id id"),
			"read-only": fetchOf("L", "delete from c returning id", "id id"),
			"Add on:":   fetchOf("L", "select id from c", ""),
		} {
			_, err := s.Read(t.Context(), taskdef.Query{SQL: "select id from c"}, []Fetch{f})
			wantError(t, err, want)
		}
	})
}
