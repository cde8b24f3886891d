package e2e

import (
	"testing"

	"mdmbatch/internal/testdb"
)

func TestStepGoesOnAtAnotherHostOnlyIfItIsTheSameSystem(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		first, second := newTarget(t, held.before(succeed, "3")), newTarget(t, succeed)
		h := newHome(t, url, first.property(), "Submitter.number=1")
		id := h.send(t, sequence(40))
		d := h.serve(t)
		first.awaitRequests(t, id, 3)
		d.kill()

		h.edit(t, second.property())
		h.serve(t)
		wantMentions(t, h.await(t, id, "Failed").reason, first.server.URL, second.server.URL, "--same-system")
		h.setStatus(t, id, "New")
		h.await(t, id, "Failed")
		h.wantExit(t, 1, "restart", id.String(), "--in-doubt", "--wait")
		second.wantOnce(t, id)

		before := h.task(t, id)
		h.wantExit(t, 3, "restart", id.String(), "--same-system", "--wait")
		second.wantOnce(t, id, sequence(40)[before.succeeded+before.inDoubt:]...)
		wantMentions(t, h.mustRun(t, "status", id.String()), "same system")
		wantMentions(t, h.wantExit(t, 2, "restart", id.String(), "--in-doubt", "--same-system"), "Leave out --same-system")
	})
}

func TestStepThatHasDeliveredNothingMayGoElsewhere(t *testing.T) {
	t.Parallel()
	wrong, right := newTarget(t, status(401)), newTarget(t, succeed)
	h := jobHome{home: newHome(t, testdb.SQLite(t), wrong.property())}
	id := h.ended(t, 1, "run", "PersistEntities", "--comment", h.entities(t, "ids.csv", sequence(3))).id
	h.edit(t, right.property())
	h.ended(t, 0, "restart", id.String(), "--wait")
	right.wantOnce(t, id, sequence(3)...)
}

func TestSQLStepGoesOnInAnotherDatabaseOnlyIfItIsTheSameSystem(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, `CREATE TABLE item (id INTEGER CHECK (id < 2))`)
		h.write(t, "jobs/items.yaml", "steps: [{name: load, read: csv, write: [{table: {datasource: dw, name: item}}]}]")
		h.write(t, "input/items.csv", "ID\n1\n2\n")
		h.ended(t, 3, "run", "items", "--file", "items.csv")

		other := testdb.SQLite(t)
		h.edit(t, "datasource.dw.url="+other)
		h.dw = testdb.Open(t, other)
		h.change(t, `CREATE TABLE item (id INTEGER)`)
		wantMentions(t, h.ended(t, 1, "restart", "1", "--failed", "--wait").reason, other, "--same-system")
		h.wantRows(t, "SELECT count(*) FROM item", "0")
		h.ended(t, 0, "restart", "1", "--same-system", "--wait")
		h.wantRows(t, "SELECT id FROM item", "2")
	})
}
