package sqldb

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/sqlite"
	"mdmbatch/internal/testdb"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

func open(t *testing.T, url string) *Source {
	t.Helper()
	if _, err := testdb.Open(t, url).ExecContext(t.Context(), `CREATE TABLE c (id integer, code text, amount numeric);
		INSERT INTO c VALUES (1, '007', 10.5), (2, '7', 2), (3, '1.10', 100), (4, NULL, 0), (5, 'O''Neil', 1)`); err != nil {
		t.Fatal(err)
	}
	s, err := OpenSource(config.Datasource{Name: "dw", URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// column returns the values of a result's only column, with spaces between them.
func column(rows *sql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var values []string
	for rows.Next() {
		var v string
		if err := rows.Scan(&v); err != nil {
			return "", err
		}
		values = append(values, v)
	}
	return strings.Join(values, " "), rows.Err()
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestValuesCompareAlikeOnBothDatabases(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		for _, c := range []struct{ sql, parameters, want string }{
			{"select count(*) from c having count(*) > <<X>>", "X=4", "5"},
			{"select count(*) from c having count(*) > <<X>>", "X=04", "5"},
			{"select count(*) from c having sum(amount) = <<X>>", "X=113.50", "5"},
			{"select id from c where amount * 2 > <<X>> order by id", "X=20.50", "1 3"},
			{"select id from c order by id desc limit <<X>>;", "X=2", "5 4"},
			{"with a as (select id from c) select id from a order by id desc -- all", "", "5 4 3 2 1"},
			{"select id from c where code = <<X>>", "X=007", "1"},
			{"select id from c where code = <<X>>", "X=7", "2"},
			{"select id from c where code = <<X>>", "X=1.10", "3"},
			{"select id from c where trim(code) = <<X>>", "X=007", "1"},
			{"select id from c where id = '<<X>>'", "X=3", "3"},
			{"select id from c where substr(code, 1, 1) = '<<X>>'", "X=7", "2"},
			{"select id from c where code like '%<<X>>%'", "X='N", "5"},
			{"select id from c where code = '<<X>>'", "X=x' or '1'='1", ""},
			{"select id from c where code in (<<X>>) order by id", "X=007,X=O'Neil", "1 5"},
			{"select <<X>> as a", "X=12345678901234567890.12", "12345678901234567890.12"},
			{"select id /* <<A>>; */ as \"a;b\" from c where id = <<X>> -- <<B>>", "X=1", "1"},
			{"", "C.CODE_NOT=007,C.CODE_NOT=7", "3 4 5"},
			{"", "C.AMOUNT=10.50", "1"},
		} {
			comment := taskdef.Comment{SQLOverride: c.sql, TaskParameters: strings.FieldsFunc(c.parameters, func(r rune) bool { return r == ',' })}
			if c.sql == "" {
				comment.SQLSuffix = "ORDER BY 1"
			}
			q, err := s.syntax.BindComment(comment, []string{"C.ID"}, config.Search{}, template.Builtins{})
			if err != nil {
				t.Fatal(err)
			}
			if got, err := column(s.Query(t.Context(), q)); err != nil || got != c.want {
				t.Errorf("%s %v: got %q, %v; want %q", q.SQL, q.Args, got, err, c.want)
			}
		}
	})
}

func TestNothingIsWritten(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		file := filepath.Join(t.TempDir(), "out")
		for statement, want := range map[string]string{
			"delete from c":                                          "read-only",
			"select 1; delete from c":                                "more than one statement",
			"select 1; commit; delete from c":                        "more than one statement",
			"with d as (delete from c returning id) select * from d": "writes (DELETE)",
			"with d as (select 1) update c set id = 0 returning id":  "writes (UPDATE)",
			"select * into d from c":                                 "writes (INTO)",
			"pragma query_only = 0":                                  "read-only",
			"attach '" + file + "' as other":                         "read-only",
			"vacuum into '" + file + "'":                             "read-only",
			"copy c to '" + file + "'":                               "read-only",
		} {
			_, err := column(s.Query(t.Context(), taskdef.Query{SQL: statement}))
			wantError(t, err, want)
			// The database holds the line also where the check by keywords does not. COPY TO only
			// reads the database, so there its first word is the one guard.
			if !strings.HasPrefix(statement, "copy") {
				if _, err := column(s.db.QueryContext(t.Context(), statement)); err == nil {
					t.Errorf("the database ran %q", statement)
				}
			}
		}
		if got, err := column(s.Query(t.Context(), taskdef.Query{SQL: "select sum(id) from c"})); got != "15" {
			t.Errorf("the table has changed: %q, %v", got, err)
		}
		if _, err := os.Stat(file); err == nil {
			t.Error("a file was written")
		}
		if n := s.db.Stats().OpenConnections; n != 0 {
			t.Errorf("%d connections are left open", n)
		}
	})
}

func TestPostgresErrors(t *testing.T) {
	s := open(t, testdb.Postgres(t))
	for statement, want := range map[string]string{
		"select id from c for update":                              "remove what writes or locks",
		"select set_config('transaction_read_only', 'off', false)": "read-write mode",
		"select code::int from c where id = 5":                     "integer: …",
		"select id from c where id = 'x'":                          `integer: "x"`,
	} {
		_, err := column(s.Query(t.Context(), taskdef.Query{SQL: statement}))
		wantError(t, err, want)
	}
	_, err := column(s.Query(t.Context(), taskdef.Query{SQL: "select id from c where id = $1", Args: []taskdef.Arg{{Text: "abc"}}}))
	wantError(t, err, `"abc"`)
}

func TestAMistypedColumnIsAnError(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		if err := s.Ping(t.Context()); err != nil {
			t.Error(err)
		}
		_, err := column(s.Query(t.Context(), taskdef.Query{SQL: `select "idd" from c`}))
		wantError(t, err, "datasource dw refused the query")
	})
}

func TestSQLiteFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?c#d%41.db")
	ds := config.Datasource{Name: "dw", URL: "sqlite:" + path}
	_, err := OpenSource(ds)
	wantError(t, err, "does not exist")

	db, err := sql.Open("sqlite", sqlite.URI(path))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), "create table t (a)"); err != nil {
		t.Fatal(err)
	}
	s, err := OpenSource(ds)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if got, err := column(s.Query(t.Context(), taskdef.Query{SQL: "select count(*) from t"})); got != "0" {
		t.Errorf("got %q, %v", got, err)
	}
	if err := os.WriteFile(path, []byte(strings.Repeat("id,name\n", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	wantError(t, s.Ping(t.Context()), "not a database")
}
