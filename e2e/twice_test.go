package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// runFile runs PersistEntities on a file in input/, and returns what the command printed.
func (h *home) runFile(t *testing.T, wantExit int, file string, flags ...string) string {
	t.Helper()
	args := append([]string{"run", "PersistEntities", "--file", file}, flags...)
	stdout, stderr, code := h.run(t, args...)
	if code != wantExit {
		t.Fatalf("mdmbatch %q exited %d, want %d:\n%s%s", args, code, wantExit, stdout, stderr)
	}
	return stdout + stderr
}

// entityFile is a file that PersistEntities can send with no variables.
func entityFile(ids ...string) string {
	return "ENTITY_ID,ENTITY_TYPE,INSTANCE_PK\n" + strings.Join(ids, ",mdmper,1\n") + ",mdmper,1\n"
}

const exitFailed = 1

// allowSameFile is the setting for a test that sends the same records in several tasks.
const allowSameFile = "input.duplicate=allow"

func TestTheSameFileIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, "Submitter.url=sandbox:")
		h.write(t, "input/a.csv", "ENTITY_ID\n1\n")
		h.write(t, "elsewhere.csv", "ENTITY_ID\n1\n")
		vars := []string{"--var", "ENTITY_TYPE=mdmper", "--var", "INSTANCE_PK=1"}
		h.runFile(t, 0, "a.csv", vars...)
		h.runFile(t, 0, "a.csv", vars...)

		h.edit(t, tg.property())
		h.runFile(t, 0, "a.csv", vars...)
		tg.wantOnce(t, 3, "1")
		h.edit(t, tg.property()+"&token=new")
		wantMentions(t, h.runFile(t, exitFailed, "elsewhere.csv", "--var", "instance_pk=1", "--var", "Entity_Type=mdmper"), "task 3 has sent", "set 4 input.duplicate=allow")
		h.runFile(t, 0, "a.csv", "--var", "ENTITY_TYPE=mdmorg", "--var", "INSTANCE_PK=1")

		h.exec(t, `DELETE FROM taskinstance WHERE task_id = 3`)
		h.wantExit(t, exitFailed, "restart", "4", "--wait")
		wantMentions(t, h.task(t, 4).reason, "task 3, which has been deleted")
		tg.wantOnce(t, 4)
		h.mustRun(t, "set", "4", "input.duplicate=allow")
		h.mustRun(t, "restart", "4", "--wait")
		tg.wantOnce(t, 4, "1")

		h.edit(t, tg.property(), "Submitter.idempotent=true")
		h.runFile(t, 0, "a.csv", vars...)
		h.edit(t, newTarget(t, succeed).property())
		h.runFile(t, 0, "a.csv", vars...)
	})
}

func TestTheSameFileIsJudgedAgainAtAConfirmAndARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, refuseBad)
		h := newHome(t, url, tg.property())
		h.serve(t)
		submit := func(settings string, ids ...string) taskID {
			return h.insert(t, 80, h.entities(t, ids[0]+".csv", ids)+"<RuntimeOverride>"+settings+"</RuntimeOverride>")
		}
		waiting := h.await(t, submit("confirm=true", "a"), "Validated").id
		second := h.await(t, submit("", "a"), "Failed")
		wantMentions(t, second.reason, "mdmbatch confirm "+waiting.String())
		h.await(t, submit("input.duplicate=allow", "a"), "Completed")
		h.run(t, "confirm", waiting.String())
		h.await(t, waiting, "Failed")
		tg.wantOnce(t, waiting)

		cancelled := h.await(t, submit("confirm=true", "b"), "Validated").id
		h.setStatus(t, cancelled, "Terminated")
		h.await(t, submit("confirm=false", "b"), "Completed")

		// The target has none of a file whose records all failed.
		allFailed := h.await(t, submit("", "bad"), "Completed With Errors").id
		tg.setReply(succeed)
		h.await(t, submit("", "bad"), "Completed")
		h.run(t, "restart", allFailed.String(), "--failed")
		h.await(t, allFailed, "Failed")
		tg.wantOnce(t, allFailed, "bad")
	})
}

func TestOneOfManyTasksOnTwoNodesGetsAFile(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		comment := h.entities(t, "a.csv", sequence(3))
		var ids []taskID
		for range 6 {
			ids = append(ids, h.insert(t, 80, comment))
		}
		h.node(t, "one")
		h.node(t, "two")
		sent := 0
		for _, id := range ids {
			waitFor(t, "the end of task "+id.String(), func() bool { return h.task(t, id).atRest() })
			sent += len(tg.requests(id))
		}
		if sent != 3 {
			t.Errorf("%d requests were sent for 3 records", sent)
		}
	})
}

func TestAKilledRunThatIsRepeatedPointsToItsTask(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		arrived := make(chan struct{}, 1)
		tg := newTarget(t, func(http.ResponseWriter, *request) {
			arrived <- struct{}{}
			<-t.Context().Done()
		})
		h := newHome(t, url, tg.property(), "Submitter.number=1")
		h.write(t, "input/a.csv", entityFile(sequence(50)...))
		first := h.start(t, "run", "PersistEntities", "--file", "a.csv")
		<-arrived
		first.kill()
		tg.setReply(succeed)
		wantMentions(t, h.runFile(t, exitFailed, "a.csv"), "mdmbatch restart 1")
		tg.wantOnce(t, 2)
		h.run(t, "restart", "1", "--wait")
		h.await(t, 1, "Completed With Errors")
	})
}

const relayJob = `
steps:
  - name: note
    script: {datasource: {url: "sqlite:notes.db"}, sql: "CREATE TABLE IF NOT EXISTS runs (n); INSERT INTO runs VALUES (1)"}
  - name: countries
    read: {csv: {file: countries.csv}}
    write: [{submit: {template: "<EntityId><<CODE>></EntityId>"}}]
  - name: split
    read: csv
    write: [{csv: {file: part.csv}}]
  - name: send
    read: {csv: {file: "<<job.output>>/part.csv"}}
    write: [{submit: {template: "<EntityId><<ENTITY_ID>></EntityId>"}}]
`

func TestOnlyTheTasksOwnFileIsGuardedAndBeforeAnyStep(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		h.write(t, "jobs/relay.yaml", relayJob)
		h.write(t, "jobs/convert.yaml", "steps: [{name: copy, read: csv, write: [{jsonl: {file: out.jsonl}}]}]")
		h.write(t, "input/countries.csv", "CODE\nDE\n")
		run := func(wantExit int, job, content string) {
			t.Helper()
			h.write(t, "input/daily.csv", content)
			h.wantExit(t, wantExit, "run", job, "--file", "daily.csv")
		}
		run(0, "relay", "ENTITY_ID\nmonday\n")
		run(0, "relay", "ENTITY_ID\ntuesday\n")
		tg.wantOnce(t, 2, "DE", "tuesday")
		run(exitFailed, "relay", "ENTITY_ID\ntuesday\n")
		var begun int
		must(t, h.db.QueryRow(`SELECT count(*) FROM task_step WHERE task_id = 3`).Scan(&begun))
		if begun != 0 {
			t.Errorf("the refused task began %d steps", begun)
		}
		for range 2 {
			run(0, "relay", "ENTITY_ID\n")
			run(0, "convert", "ENTITY_ID\n1\n")
		}
	})
}

func TestATaskSendsWhatItWasGiven(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		submit := func(id string, flags ...string) {
			h.write(t, "input/daily.csv", entityFile(id))
			h.mustRun(t, append([]string{"submit", "PersistEntities"}, flags...)...)
		}
		submit("one", "--file", "daily.csv")
		submit("two", "--comment", "<File>daily.csv</File>")
		submit("chained", "--file", "daily.csv", "--process-id", "night")
		submit("unread", "--comment", "<File>later.csv</File>")
		bySQL := h.insert(t, 80, "<File>daily.csv</File>")
		h.write(t, "input/daily.csv", entityFile("last"))
		h.write(t, "input/later.csv", entityFile("later"))
		h.serve(t)
		for id, want := range map[taskID]string{1: "one", 2: "two", 4: "later", bySQL: "last"} {
			h.await(t, id, "Completed")
			tg.wantOnce(t, id, want)
		}
		wantMentions(t, h.await(t, 3, "Failed").reason, "has changed since the task was submitted")
		tg.wantOnce(t, 3)
		h.write(t, "input/daily.csv", entityFile("chained"))
		h.setStatus(t, 3, "New")
		h.await(t, 3, "Completed")
		tg.wantOnce(t, 3, "chained")
		waitFor(t, "the removal of the copies", func() bool {
			left, err := filepath.Glob(h.path("input", "uploads", "*"))
			return err == nil && len(left) == 0
		})
	})
}

func TestACopyThatNoTaskHasIsRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newHome(t, url, "Submitter.url=sandbox:", "retention.succeeded=1s")
		h.write(t, "elsewhere.csv", entityFile("1"))
		for range 2 {
			h.mustRun(t, "submit", "PersistEntities", "--file", "elsewhere.csv", "--due", "2099-01-01 00:00")
		}
		kept := h.path("input", "uploads", h.column(t, 2, "upload"))
		stray := h.path("input", "uploads", h.column(t, 1, "upload"))
		h.exec(t, `DELETE FROM taskinstance WHERE task_id = 1`)
		longAgo := time.Now().AddDate(-1, 0, 0)
		must(t, os.Chtimes(kept, longAgo, longAgo))
		must(t, os.Chtimes(stray, longAgo, longAgo))
		h.serve(t)
		waitFor(t, "the removal of the copy", func() bool { return !exists(stray) })
		if !exists(kept) {
			t.Error("the copy of a task that waits was removed")
		}
	})
}

func TestTheFilesOfFormat4AreKnown(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		restore(t, storedName(4, url), url)
		h := newHome(t, url, newTarget(t, succeed).property())
		comment := h.entities(t, "ids.csv", storedIDs)
		h.wantExit(t, exitFailed, "run", "PersistEntities", "--comment", comment)
		wantMentions(t, h.task(t, storedValidated+1).reason, "mdmbatch restart "+storedStopped.String())
		h.mustRun(t, "run", "PersistEntities", "--comment", comment, "--var", "ENTITY_TYPE=another")
	})
}
