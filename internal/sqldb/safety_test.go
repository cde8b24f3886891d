package sqldb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/internal/store"
	"mdmbatch/internal/testdb"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

func (f *fixture) script(script string) error {
	return f.target.Script(f.Context(), f.marker(), "s.sql", script, template.Sources{}, nil)
}

func TestNothingIsCommittedToATableThatACrashEmpties(t *testing.T) {
	f := newFixture(t, testdb.Postgres(t), `CREATE UNLOGGED TABLE quick (id int); CREATE VIEW v AS SELECT id FROM quick;
		CREATE TABLE parts (id int) PARTITION BY LIST (id); CREATE UNLOGGED TABLE part PARTITION OF parts DEFAULT;
		CREATE TABLE safe (id int); CREATE TABLE routed (id int);
		CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO quick VALUES (new.id); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER route AFTER INSERT ON routed INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION route()`)
	for _, write := range []taskdef.Write{into("quick"), into("v"), into("parts"), statement("UPDATE parts SET id = <<ID>>")} {
		_, err := f.prepare(titled("ID"), write)
		f.wantError(err, "is UNLOGGED")
	}
	_, err := f.writer(titled("ID"), into("routed")).Write(t.Context(), f.marker(), entries("1"), Guard{})
	f.wantError(err, "ALTER TABLE quick SET LOGGED")
	for _, script := range []string{"INSERT INTO parts VALUES (1)", "INSERT INTO routed VALUES (1)", "CREATE UNLOGGED TABLE made AS SELECT 1"} {
		f.wantError(f.script(script), "is UNLOGGED")
	}
	f.want("SELECT id FROM quick UNION ALL SELECT id FROM parts UNION ALL SELECT id FROM routed", "")

	const scratch = "CREATE TEMP TABLE a AS SELECT 1 id; INSERT INTO quick TABLE a; INSERT INTO safe TABLE quick; TRUNCATE quick"
	if err := f.script(scratch); err != nil {
		t.Error(err)
	}
	w := f.writer(titled("ID"), into("safe"))
	f.exec("ALTER TABLE mdmbatch_marker SET UNLOGGED")
	_, err = w.Write(t.Context(), f.marker(), entries("2"), Guard{})
	f.wantError(err, "mdmbatch_marker is UNLOGGED")
	f.want("SELECT id FROM safe", "1")
}

func TestAServiceFileCanRequireTLS(t *testing.T) {
	server, err := testdb.StartServer(testdb.Options{TCP: true})
	testdb.Require(t, err)
	defer func() { _ = server.Stop() }()
	address, err := server.NewDatabase()
	testdb.Require(t, err)
	services := filepath.Join(t.TempDir(), "services")
	testdb.Require(t, os.WriteFile(services, []byte("[dw]\nsslmode=require\n"), 0o600))
	t.Setenv("PGSERVICEFILE", services)
	_, err = openTarget(t, strings.Replace(address, "sslmode=disable", "service=dw", 1)).HasMarkerTable(t.Context())
	if err == nil || !strings.Contains(err.Error(), "refused TLS") {
		t.Errorf("got %v from a server without TLS", err)
	}
}

func TestSQLCannotReadOtherTasks(t *testing.T) {
	address := testdb.SQLite(t)
	tasks, err := store.Open(t.Context(), address, time.Minute)
	testdb.Require(t, err)
	testdb.Require(t, tasks.Close())
	link := filepath.Join(t.TempDir(), "link.db")
	testdb.Require(t, os.Symlink(strings.TrimPrefix(address, "sqlite:"), link))
	f := newFixture(t, address, "CREATE TABLE task_list (id text); CREATE VIEW mine AS SELECT record FROM task_failure;"+dialect.MarkerDDL(dialect.MarkerTable))

	source, err := OpenSource(config.Datasource{Name: "dw", URL: address})
	testdb.Require(t, err)
	defer source.Close()
	read := func(query string) error {
		r, err := source.Read(t.Context(), taskdef.Query{SQL: query}, nil)
		if err != nil {
			return err
		}
		return r.Close()
	}
	for _, query := range []string{
		"SELECT record FROM task_failure", "SELECT data FROM main.TASK_BLOCK", "SELECT * FROM mine", "SELECT * FROM task_request",
		"SELECT ticket FROM task_run", "SELECT reason FROM taskinstance", "SELECT args FROM river_job", "SELECT rejects FROM mdmbatch_marker",
	} {
		f.wantError(read(query), "prohibited")
	}
	if err := read("SELECT id, status, task_name FROM task_list, taskinstance, taskdefinition"); err != nil {
		t.Error(err)
	}
	_, err = f.prepare(titled("ID"), statement("INSERT INTO task_list SELECT record FROM task_failure WHERE task_id = <<ID>>"))
	f.wantError(err, "prohibited")
	f.wantError(f.script("ALTER TABLE task_failure RENAME TO open"), "not authorized")
	for _, query := range []string{"SELECT record FROM task_failure", "SELECT reason FROM taskinstance", "SELECT description FROM alert"} {
		f.wantError(f.script("WITH taskinstance_delete AS ("+query+") INSERT INTO task_list SELECT * FROM taskinstance_delete"), "prohibited")
	}
	// Our own triggers still work.
	if err := f.script(`INSERT INTO task_request (task_name, description) SELECT min(task_name), '' FROM taskdefinition;
		UPDATE taskinstance SET due_at = '2030-01-31 08:00'; UPDATE taskinstance SET status = 'Terminated'; DELETE FROM taskinstance`); err != nil {
		t.Error(err)
	}

	other := newFixture(t, testdb.SQLite(t), "CREATE TABLE alert (id text)")
	attach := "ATTACH '" + link + "' || '' AS t; "
	other.wantError(other.script(attach+"INSERT INTO alert SELECT record FROM task_failure"), "prohibited")
	if err := other.script(attach + "INSERT INTO alert SELECT id FROM alert"); err != nil {
		t.Error(err)
	}
}

func TestFilesThatAScriptMakesArePrivate(t *testing.T) {
	dir := t.TempDir()
	testdb.Require(t, os.Symlink(filepath.Join(dir, "dw.db"), filepath.Join(dir, "link")))
	f := &fixture{TB: t, target: openTarget(t, "sqlite:"+filepath.Join(dir, "link"))}
	script := "CREATE TABLE a AS SELECT 1; ATTACH '" + dir + "/' || 'more.db' AS more; CREATE TABLE more.b AS SELECT 1"
	err := f.target.Script(t.Context(), f.marker(), "s.sql", script, template.Sources{}, func() error {
		for _, name := range []string{"dw.db", "dw.db-journal", "more.db", "more.db-journal"} {
			info, err := os.Stat(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			if info.Mode()&0o007 != 0 {
				t.Errorf("%s has the mode %v", name, info.Mode())
			}
		}
		return nil
	})
	testdb.Require(t, err)
	f.wantError(f.script("VACUUM INTO '"+dir+"/copy.db'"), "cannot VACUUM")
	if _, err := os.Stat(filepath.Join(dir, "copy.db")); err == nil {
		t.Error("VACUUM INTO made a file")
	}
}

func TestAScriptChangesAnAttachedFileOnlyAtomically(t *testing.T) {
	f := newFixture(t, testdb.SQLite(t), "PRAGMA journal_mode = WAL")
	f.wantError(f.script("ATTACH '"+t.TempDir()+"/more.db' AS more; CREATE TABLE more.b AS SELECT 1"), "journal_mode=wal")
}
