package e2e

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

const (
	pickyItems = `CREATE TABLE item (id INTEGER CONSTRAINT small CHECK (id < 2))`
	loadItems  = "steps: [{name: load, read: csv, write: [{table: {datasource: dw, name: item}}]}]"
)

// loadHalf runs task 1, of whose two records the database takes one.
func (h jobHome) loadHalf(t *testing.T) {
	t.Helper()
	h.write(t, "jobs/items.yaml", loadItems)
	h.write(t, "input/items.csv", "ID\n1\n2\n")
	h.ended(t, 3, "run", "items", "--file", "items.csv")
}

// wantQuestion checks that task 1 writes its second record to the table only when told that it may.
func (h jobHome) wantQuestion(t *testing.T, table string, words ...string) {
	t.Helper()
	wantMentions(t, h.ended(t, 1, "restart", "1", "--failed", "--wait").reason, append(words, "--same-system")...)
	h.ended(t, 1, "restart", "1", "--wait")
	h.wantRows(t, "SELECT count(*) FROM "+table, "0")
	h.ended(t, 0, "restart", "1", "--same-system", "--wait")
	h.wantRows(t, "SELECT id FROM "+table, "2")
}

// useService writes a service file that leads to a database, and returns a URL that names the service.
func (h jobHome) useService(t *testing.T, database string) string {
	t.Helper()
	u, err := url.Parse(database)
	must(t, err)
	h.write(t, "services", fmt.Sprintf("[dw]\nhost=%s\nport=%s\nuser=postgres\ndbname=%s\n", u.Query().Get("host"), u.Query().Get("port"), u.Path[1:]))
	return "postgres://?service=dw&servicefile=" + h.path("services")
}

func TestSQLStepNoticesThatItsServiceNamesAnotherDatabase(t *testing.T) {
	t.Parallel()
	first, second := testdb.Postgres(t), testdb.Postgres(t)
	h := newJobHome(t, first, pickyItems)
	h.edit(t, "datasource.dw.url="+h.useService(t, first))
	h.loadHalf(t)
	h.useService(t, second)
	h.dw = testdb.Open(t, second)
	h.change(t, `CREATE TABLE item (id INTEGER)`)
	h.wantQuestion(t, "item", "today's settings name")
}

func TestSameSystemMeansTheDatabaseThatTheNodeHasFound(t *testing.T) {
	first, second := testdb.Postgres(t), testdb.Postgres(t)
	u, err := url.Parse(second)
	must(t, err)
	h := newJobHome(t, first, pickyItems)
	h.loadHalf(t)
	h.dw = testdb.Open(t, second)
	h.change(t, `CREATE TABLE item (id INTEGER)`)
	h.edit(t, "datasource.dw.url="+strings.Replace(second, u.Path, "/", 1))

	// Only the daemon has the variable that names the database.
	t.Setenv("PGDATABASE", u.Path[1:])
	h.serve(t).awaitEvent(t, "node.started")
	t.Setenv("PGDATABASE", "")
	h.wantQuestion(t, "item", "today's settings name")
}

func TestSQLStepNoticesAnotherSearchPath(t *testing.T) {
	t.Parallel()
	database := testdb.Postgres(t)
	h := newJobHome(t, database, pickyItems+`; CREATE SCHEMA app; CREATE TABLE app.item (id INTEGER)`)
	h.loadHalf(t)
	h.edit(t, "datasource.dw.url="+database+"&search_path=app")
	h.wantQuestion(t, "app.item", "search path")
	h.wantRows(t, "SELECT schemaname FROM pg_tables WHERE tablename = 'mdmbatch_marker'", "public")
}

func TestSQLStepNoticesAnotherDatabaseUnderTheSameName(t *testing.T) {
	t.Parallel()
	database := testdb.SQLite(t)
	h := newJobHome(t, database, pickyItems)
	h.loadHalf(t)
	must(t, h.dw.Close())
	must(t, os.Remove(strings.TrimPrefix(database, "sqlite:")))
	h.dw = testdb.Open(t, database)
	h.change(t, `CREATE TABLE item (id INTEGER)`)
	h.wantQuestion(t, "item", "none of its markers")
}

func TestSQLStepGoesOnUnaskedAtAnotherOfItsHosts(t *testing.T) {
	t.Parallel()
	database := testdb.Postgres(t)
	h := newJobHome(t, database, pickyItems)
	var hosts []string
	var name string
	for range 2 {
		u, err := url.Parse(testdb.PgBouncer(t, database))
		must(t, err)
		hosts = append(hosts, u.Host)
		name = u.Path
	}
	h.edit(t, "datasource.dw.url=postgres://postgres@"+hosts[0]+","+hosts[1]+name)
	h.loadHalf(t)
	h.change(t, `ALTER TABLE item DROP CONSTRAINT small`)
	h.edit(t, "datasource.dw.url=postgres://postgres@"+hosts[1]+","+hosts[0]+name)
	h.ended(t, 0, "restart", "1", "--failed", "--wait")
	h.wantRows(t, "SELECT id FROM item ORDER BY id", "1 2")
}

func TestScriptThatCommittedNothingMayGoElsewhere(t *testing.T) {
	h := onSQLite(t, `CREATE TABLE other (id INTEGER)`)
	h.write(t, "jobs/fill.yaml", "steps: [{name: fill, script: {datasource: dw, sql: 'INSERT INTO item VALUES (1)'}}]")
	h.ended(t, 1, "run", "fill")
	right := testdb.SQLite(t)
	h.edit(t, "datasource.dw.url="+right)
	h.dw = testdb.Open(t, right)
	h.change(t, pickyItems)
	h.ended(t, 0, "restart", "1", "--wait")
	h.wantRows(t, "SELECT id FROM item", "1")
}

func TestSameFileIsRefusedUnderAnotherSpellingOfItsDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		h := newJobHome(t, database, pickyItems)
		h.loadHalf(t)
		if path, isFile := strings.CutPrefix(database, "sqlite:"); isFile {
			must(t, os.Symlink(path, h.path("link.db")))
			h.edit(t, "datasource.dw.url=sqlite:link.db")
		} else {
			h.edit(t, "datasource.dw.url="+h.useService(t, database))
		}
		wantMentions(t, h.ended(t, 1, "run", "items", "--file", "items.csv").reason, "is refused", "task 1")
		h.wantRows(t, "SELECT id FROM item", "1")
	})
}
