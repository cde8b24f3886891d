package e2e

import (
	"database/sql"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// TestDocumentedGrantsAreEnough runs the SQL of docs/postgresql.md as it stands there.
func TestDocumentedGrantsAreEnough(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/postgresql.md"), -1)
	if len(blocks) != 2 {
		t.Fatalf("want the SQL for the roles and that for the grants, found %d blocks", len(blocks))
	}
	runBlock := func(db *sql.DB, block []string) {
		for statement := range strings.SplitAfterSeq(block[1], ";\n") {
			_, err := db.Exec(statement)
			must(t, err)
		}
	}
	_, superuser := ownServer(t)
	as := func(role string) string {
		u, err := url.Parse(superuser)
		must(t, err)
		u.User, u.Path = url.User(role), "/mdmbatch"
		return u.String()
	}
	runBlock(testdb.Open(t, superuser), blocks[0])
	held := make(gate)
	tg := newTarget(t, held.before(refuseBad))
	h := newHome(t, as("mdmbatch"), tg.property())
	runBlock(h.db, blocks[1])
	h.serve(t)

	requester, operator := &home{db: testdb.Open(t, as("mdmbatch_requester"))}, &home{db: testdb.Open(t, as("mdmbatch_operator"))}
	request := func(due string) (id taskID) {
		must(t, requester.db.QueryRow(`INSERT INTO task_request (task_name, description, due_at) VALUES ('PersistEntities', $1, $2) RETURNING task_id`,
			h.entities(t, due+".csv", []string{"1", "bad"}), due).Scan(&id))
		return id
	}
	id, unwanted := request("2999-01-01"), request("2999-01-02")
	if by := operator.column(t, id, "created_by"); by != "mdmbatch_requester" {
		t.Errorf("created_by is %q", by)
	}
	operator.setStatus(t, id, "Stopping")
	operator.await(t, id, "Stopped")
	operator.exec(t, `UPDATE taskinstance SET status = 'New', priority = 1, due_at = now() WHERE task_id = $1`, id)
	operator.setStatus(t, unwanted, "Terminated")
	held.open()
	operator.await(t, id, "Completed With Errors")
	if f := operator.failures(t, id); len(f) != 1 {
		t.Errorf("the operator sees the failures %+v", f)
	}

	for who, statements := range map[*home][]string{
		requester: {`SELECT description FROM task_request`, `SELECT record FROM task_failure`, `UPDATE taskinstance SET status = 'Terminated'`},
		operator:  {`UPDATE taskinstance SET succeeded = 0`, `UPDATE taskdefinition SET task_launch_action_data = ''`, `DELETE FROM task_failure`},
	} {
		for _, statement := range statements {
			if _, err := who.db.Exec(statement); err == nil || !strings.Contains(err.Error(), "permission denied") {
				t.Errorf("%s: got %v, want permission denied", statement, err)
			}
		}
	}
}
