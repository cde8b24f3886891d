package e2e

import (
	"strconv"
	"strings"
	"testing"
)

// The built-in definitions.
const (
	persistEntities = 80
	pureBatch       = 100
)

// entityVariables completes a PersistEntities comment whose input has only ENTITY_ID.
const entityVariables = `<VariableParameter>ENTITY_TYPE=mdmorg</VariableParameter>
<VariableParameter>INSTANCE_PK=42</VariableParameter>`

type taskID int64

func (id taskID) String() string { return strconv.FormatInt(int64(id), 10) }

type counts struct{ total, succeeded, failed, filtered, inDoubt, pending int }

// A taskRow is what taskinstance says of a task.
type taskRow struct {
	id                        taskID
	processID, status, reason string
	counts
}

// A failure is a row of task_failure.
type failure struct {
	recordNo, line              int
	outcome, reasonCode, reason string
}

// sequence returns the ids "1" to n.
func sequence(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = strconv.Itoa(i + 1)
	}
	return ids
}

// entities writes an input file of these ids, and returns the comment that
// sends it with PersistEntities.
func (h *home) entities(t testing.TB, name string, ids []string) string {
	t.Helper()
	h.write(t, "input/"+name, "ENTITY_ID\n"+strings.Join(ids, "\n")+"\n")
	return "<File>" + name + "</File>\n" + entityVariables
}

func (h *home) define(t testing.TB, id int, name, key, template string) {
	t.Helper()
	h.exec(t, `INSERT INTO taskdefinition (task_definition_id, task_name, metadata_key, task_launch_action_data)
		VALUES ($1, $2, $3, $4)`, id, name, key, template)
}

// insert adds a task and then its comment, as two statements of a SQL prompt would.
func (h *home) insert(t testing.TB, definition int, comment string) taskID {
	t.Helper()
	var id taskID
	must(t, h.db.QueryRow(`INSERT INTO taskinstance (task_definition_id) VALUES ($1) RETURNING task_id`, definition).Scan(&id))
	h.exec(t, `INSERT INTO alert (instance_pk, description) VALUES ($1, $2)`, id, comment)
	return id
}

// task reads a task's row, and checks the sum that holds at every commit.
func (h *home) task(t testing.TB, id taskID) taskRow {
	t.Helper()
	r := taskRow{id: id}
	must(t, h.db.QueryRow(`SELECT COALESCE(process_id, ''), status, COALESCE(reason, ''),
		COALESCE(total, 0), COALESCE(succeeded, 0), COALESCE(failed, 0),
		COALESCE(filtered, 0), COALESCE(in_doubt, 0), COALESCE(pending, 0)
		FROM taskinstance WHERE task_id = $1`, id).Scan(&r.processID, &r.status, &r.reason,
		&r.total, &r.succeeded, &r.failed, &r.filtered, &r.inDoubt, &r.pending))
	if r.total != r.succeeded+r.failed+r.filtered+r.inDoubt+r.pending {
		t.Fatalf("the counts do not add up: %+v", r)
	}
	return r
}

// await waits until a task comes to rest, and expects it to be in this status.
func (h *home) await(t testing.TB, id taskID, status string) taskRow {
	t.Helper()
	var row taskRow
	eventually(func() bool {
		row = h.task(t, id)
		return row.atRest()
	})
	if row.status != status {
		t.Fatalf("want status %s, got %+v", status, row)
	}
	return row
}

func (r taskRow) wantCounts(t testing.TB, want counts) {
	t.Helper()
	if r.counts != want {
		t.Errorf("task %d: got %+v, want %+v", r.id, r.counts, want)
	}
}

// failures returns a task's failed and in-doubt records, in input order.
func (h *home) failures(t testing.TB, id taskID) []failure {
	t.Helper()
	rows, err := h.db.Query(`SELECT record_no, COALESCE(line, 0), outcome, COALESCE(reason_code, ''), reason
		FROM task_failure WHERE task_id = $1 ORDER BY record_no`, id)
	must(t, err)
	defer rows.Close()
	var all []failure
	for rows.Next() {
		var f failure
		must(t, rows.Scan(&f.recordNo, &f.line, &f.outcome, &f.reasonCode, &f.reason))
		all = append(all, f)
	}
	must(t, rows.Err())
	return all
}
