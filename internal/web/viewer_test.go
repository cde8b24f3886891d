package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"mdmbatch/internal/testdb"
)

func TestAViewerGetsReasonsWithoutValues(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	d := startDaemon(t, testdb.SQLite(t), "datasource.dw.url="+url)
	conn, err := pgx.Connect(t.Context(), url)
	d.must(err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `CREATE TABLE people (id int PRIMARY KEY, name text CHECK (name <> 'Lovelace'));
		CREATE FUNCTION vet() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF NEW.id = 3 THEN RAISE '% is barred, as Byron is', upper(NEW.name) USING DETAIL = 'like Babbage'; END IF; RETURN NEW; END $$;
		CREATE TRIGGER vet BEFORE INSERT ON people FOR EACH ROW EXECUTE FUNCTION vet()`)
	d.must(err)
	d.write("jobs/People.yaml", `steps:
  - name: load
    settings: {MaxExceptionsAllowed: -1}
    read: {csv: {}}
    write:
      - sql: {datasource: dw, statement: "INSERT INTO people VALUES (<<ID>>, <<NAME>>)"}
`)
	const csv = "ID,NAME\n918273,Ada\n918273,Ada\n2,Lovelace\nHopper,Grace\n3,Turing\n"
	done := d.rested(d.upload("operator", "POST /api/v1/tasks", "people.csv", csv, []string{"task_name=People"}).task())
	values := []string{"918273", "Lovelace", "Hopper", "TURING", "Byron", "Babbage"}
	for _, path := range []string{"/api/v1/tasks/%d/failures", "/tasks/%d", "/tasks/%d/failures"} {
		request := "GET " + fmt.Sprintf(path, done.ID)
		d.ask("operator", request, "").is(200, values...)
		d.ask("viewer", request, "").is(200, "people_pkey", "people_name_check", "invalid input syntax for type integer", "P0001")
	}
	for _, r := range new(server).routes() {
		if request := fill(r.pattern, done); strings.HasPrefix(request, "GET ") && r.roles != nil {
			d.wantHidden(d.ask("viewer", request, ""), values...)
		}
	}
}

func TestAViewerGetsNoRecordThatWasTakenForTitles(t *testing.T) {
	eachDaemon(t, func(d *daemon) {
		d.write("jobs/Other.yaml", strings.Replace(peopleJob, "    fields:\n      ID: {type: integer}\n      NAME: {required: true}\n", "", 1))
		for _, name := range []string{"People", "Other"} {
			failed := d.rested(d.upload("operator", "POST /api/v1/tasks", "a.csv", "A. Lovelace,London\nG. Hopper,Arlington\n", []string{"task_name=" + name}).task())
			for _, path := range []string{"/api/v1/tasks", "/tasks", fmt.Sprint("/api/v1/tasks/", failed.ID), fmt.Sprint("/tasks/", failed.ID)} {
				d.ask("operator", "GET "+path, "").is(200, "Lovelace")
				d.wantHidden(d.ask("viewer", "GET "+path, "").is(200, "•••"), "Lovelace", "London")
			}
		}
		d.equal("found", []any{d.listed("operator", "?q=lovelace"), d.listed("viewer", "?q=lovelace")}, "[[2 1] []]")
	})
}

func TestAViewerGetsOnlyReasonsThatAreVouchedFor(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) {
		d := startDaemon(t, url)
		chained := `{"task_name": "People", "file": "missing.csv", "process_id": "night"}`
		first := d.rested(d.ask("operator", "POST /api/v1/tasks", chained).task())
		second := d.ask("operator", "POST /api/v1/tasks", chained).task()
		d.ask("viewer", on("GET", first, ""), "").is(200, "missing.csv does not exist")

		d.ask("operator", on("POST", first, "/cancel"), "").is(200)
		d.equal("the trigger's reason", d.ask("viewer", on("GET", second, ""), "").task().Reason, "task 1 of its chain was cancelled")

		// Such a reason has no marks of its own, like one that format 4 stored.
		d.rested(first)
		_, err := testdb.Open(t, url).ExecContext(t.Context(), `UPDATE taskinstance SET reason = 'Lovelace is barred'`)
		d.must(err)
		d.ask("operator", "GET /api/v1/tasks", "").is(200, "Lovelace")
		d.wantHidden(d.ask("viewer", "GET /api/v1/tasks", "").is(200, "•••"), "Lovelace")
	})
}

func TestAFaultOfOursAnswers500(t *testing.T) {
	t.Parallel()
	url := testdb.SQLite(t)
	d := startDaemon(t, url)
	done := d.run("operator", "task_name=People")
	_, err := testdb.Open(t, url).ExecContext(t.Context(), `UPDATE task_run SET notes = 'damaged'`)
	d.must(err)
	d.ask("operator", on("GET", done, ""), "").is(500)
}
