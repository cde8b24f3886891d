package e2e

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// The tasks in every stored database.
const (
	storedStopped taskID = iota + 1
	storedJob
	storedValidated
)

// storedIDs is the input of each of them. The target refused the first two.
var storedIDs = append([]string{"bad1", "bad2"}, sequence(38)...)

const storedJobFile = `
settings: {Submitter.number: 1}
steps:
  - name: first
    read: csv
    write:
      - submit: {template: "<EntityId><<ENTITY_ID>>-first</EntityId>"}
      - csv: {file: appended.csv, append: true}
    after: {set: {job.word: "'second'"}}
  - name: second
    read: csv
    write:
      - submit: {template: "<EntityId><<ENTITY_ID>>-<<job.word>></EntityId>"}
      - csv: {file: second.csv}
`

func suffixed(ids []string, suffix string) (all []string) {
	for _, id := range ids {
		all = append(all, id+suffix)
	}
	return all
}

func databaseKind(url string) string {
	kind, _, _ := strings.Cut(url, ":")
	return kind
}

func (h *home) format(t *testing.T) (format int) {
	t.Helper()
	must(t, h.db.QueryRow(`SELECT max(version_id) FROM mdmbatch_version`).Scan(&format))
	return format
}

// storedName returns the path of a stored database, without its extension.
func storedName(format int, url string) string {
	return filepath.Join("testdata", "stored", fmt.Sprintf("format-%d.%s", format, databaseKind(url)))
}

func restore(t *testing.T, name, url string) {
	t.Helper()
	path, isSQLite := strings.CutPrefix(url, "sqlite:")
	if !isSQLite {
		db := testdb.Open(t, url)
		defer db.Close() // the dump changes its session's settings
		_, err := db.Exec(readFile(t, name+".sql"))
		must(t, err)
		return
	}
	r, err := gzip.NewReader(strings.NewReader(readFile(t, name+".gz")))
	must(t, err)
	data, err := io.ReadAll(r)
	must(t, err)
	must(t, os.WriteFile(path, data, 0o600))
}

func TestStoredDatabasesAreFinishedInAnotherHome(t *testing.T) {
	t.Parallel()
	for kind, fresh := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			url := fresh(t)
			if name := storedName(newHome(t, url).format(t), url); !exists(name + ".sent.json") {
				t.Errorf("today's format has no stored database %s. Write it with: %s", name, writeStoredCommand)
			}
			lists, err := filepath.Glob("testdata/stored/format-*." + kind + ".sent.json")
			must(t, err)
			for _, list := range lists {
				name := strings.TrimSuffix(list, ".sent.json")
				t.Run(filepath.Base(name), func(t *testing.T) { finishStored(t, name, fresh(t)) })
			}
		})
	}
}

// finishStored has nothing of the old home but its database and the job file.
func finishStored(t *testing.T, name, url string) {
	var sent map[taskID][]string
	must(t, json.Unmarshal([]byte(readFile(t, name+".sent.json")), &sent))
	restore(t, name, url)
	tg := newTarget(t, succeed)
	h := newHome(t, url, tg.property())
	h.write(t, "jobs/two.yaml", storedJobFile)
	h.entities(t, "tick.csv", []string{"tick"})
	h.serve(t)

	// The schedule's first tick comes after the daemon has had the chance to purge or start a task.
	waitFor(t, "two ticks", func() bool { return len(tg.requests(storedValidated+2)) > 0 })
	h.mustRun(t, "schedule", "pause", "1")
	for _, tick := range []taskID{storedValidated + 1, storedValidated + 2} {
		h.await(t, tick, "Completed")
		tg.wantOnce(t, tick, "tick")
	}

	finish := func(id taskID, status, command string, all []string) taskRow {
		t.Helper()
		h.await(t, id, status)
		args := []string{command, id.String()}
		// The target of the stored tasks had another port.
		if len(sent[id]) > 0 {
			wantMentions(t, h.wantExit(t, 1, append(args, "--wait")...), "--same-system")
			args = append(args, "--same-system")
		}
		h.mustRun(t, args...)
		rest := slices.DeleteFunc(slices.Clone(all), func(id2 string) bool { return slices.Contains(sent[id], id2) })
		if len(rest) == 0 || len(rest)+len(sent[id]) != len(all) {
			t.Fatalf("task %d had sent %v", id, sent[id])
		}
		if refused := slices.DeleteFunc(slices.Clone(sent[id]), func(id string) bool { return !strings.HasPrefix(id, "bad") }); len(refused) > 0 {
			h.await(t, id, "Completed With Errors").wantCounts(t, counts{total: len(all), succeeded: len(all) - len(refused), failed: len(refused)})
			tg.wantOnce(t, id, rest...)
			h.mustRun(t, "restart", id.String(), "--failed")
			rest = append(rest, refused...)
			if id == storedJob {
				wantMentions(t, h.await(t, id, "Completed With Errors").reason, "step second is out of date")
				h.mustRun(t, "resolve", id.String(), "--step", "second")
			}
		}
		row := h.await(t, id, "Completed")
		row.wantCounts(t, counts{total: len(all), succeeded: len(all)})
		tg.wantOnce(t, id, rest...)
		return row
	}
	wantIDs := func(path string, ids []string) {
		t.Helper()
		if got := cells(t, path, "ENTITY_ID"); got != strings.Join(ids, " ") {
			t.Errorf("%s holds %s, want %v", path, got, ids)
		}
	}
	wantIDs(h.output(finish(storedStopped, "Stopped", "restart", storedIDs), "succeeded.csv"), storedIDs)
	// It has the file that the stopped task has now sent.
	h.mustRun(t, "set", storedValidated.String(), "input.duplicate=allow")
	finish(storedValidated, "Validated", "confirm", storedIDs)
	wantIDs(h.path("logs", "chosen", "succeeded.csv"), storedIDs)
	row := finish(storedJob, "Stopped", "restart", append(suffixed(storedIDs, "-first"), suffixed(storedIDs, "-second")...))
	wantIDs(h.output(row, "second.csv"), storedIDs)
	wantIDs(h.output(row, "appended.csv"), storedIDs[:2]) // the others were appended in the old home
	wantMentions(t, h.mustRun(t, "status", storedJob.String()), h.output(row, ""))
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	for name, upgrade := range map[string]string{
		"ours":    `INSERT INTO mdmbatch_version (version_id, is_applied) VALUES (9999, TRUE)`,
		"River's": `INSERT INTO river_migration (line, version) VALUES ('main', 9999)`,
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, url string) {
				h := newHome(t, url, "Submitter.url=sandbox:")
				comment := h.entities(t, "ids.csv", sequence(3))
				h.insert(t, persistEntities, comment)
				h.exec(t, upgrade)
				must(t, h.db.Close())
				before := sha256.Sum256(dump(t, url))
				for _, args := range [][]string{{"serve"}, {"init"}, {"check"}, {"status"}, {"run", "PersistEntities", "--comment", comment}} {
					wantMentions(t, h.wantExit(t, 1, args...), "a newer mdmbatch", "9999", "Upgrade")
				}
				if sha256.Sum256(dump(t, url)) != before {
					t.Error("the database has changed")
				}
			})
		})
	}
}
