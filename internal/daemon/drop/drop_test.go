package drop

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"mdmbatch/config"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

// A rig is a scanner for which a file has settled once two scans have seen it the same.
type rig struct {
	*Scanner
	t        *testing.T
	dir      string
	settings config.Settings
	logs     *observer.ObservedLogs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, watches ...config.Watch) *rig {
	t.Parallel()
	db, err := store.Open(t.Context(), testdb.SQLite(t), time.Minute)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	core, logs := observer.New(zap.WarnLevel)
	r := &rig{t: t, logs: logs, settings: config.Settings{Home: t.TempDir(), Watches: map[string]config.Watch{}}}
	r.Scanner = &Scanner{Store: db, Definition: db.Definition, Wake: func() {}, Log: zap.New(core)}
	t.Cleanup(r.renames.close)
	r.dir = filepath.Join(r.settings.Home, "input", "drop")
	for _, w := range watches {
		r.settings.Watches[strings.ToLower(w.Definition)] = w
	}
	r.takes()
	return r
}

var everything = config.Watch{Definition: "PersistEntities", Pattern: "drop/*"}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(names ...string) {
	for _, name := range names {
		must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o750))
		must(r.t, os.WriteFile(r.path(name), []byte(name), 0o600))
	}
}

func (r *rig) gone(name string) {
	r.t.Helper()
	if _, err := os.Lstat(r.path(name)); err == nil {
		r.t.Fatalf("%s is still there", name)
	}
}

// takes scans once, and checks the names of all files that have a task.
func (r *rig) takes(want ...string) {
	r.t.Helper()
	r.scan(r.t.Context(), &r.settings)
	tasks, err := r.Store.Tasks(r.t.Context(), task.Filter{Limit: 100})
	must(r.t, err)
	var got []string
	for _, row := range tasks {
		order, err := r.Store.Order(r.t.Context(), row.ID)
		must(r.t, err)
		got = append(got, filepath.Base(order.Dropped))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.t.Fatalf("taken: %q, want %q; log: %v", got, want, r.logs.All())
	}
}

func TestOnlyWholeRegularFilesAreTaken(t *testing.T) {
	r := newRig(t, everything)
	r.write("a.csv", ".a.csv", "~$a.xlsx", "b.TMP", "b.csv.part", "b.filepart", "b.crdownload", "c.csv.ok", "sub/d.csv")
	must(t, os.Symlink(r.path("sub/d.csv"), r.path("link.csv")))
	r.takes()
	must(t, os.WriteFile(r.path("a.csv"), []byte("it has grown"), 0o600))
	r.takes()
	r.takes("a.csv")
	r.takes("a.csv")
	r.gone("a.csv")
}

func TestFileThatIsOpenForWritingWaits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	r := newRig(t, everything)
	f, err := os.Create(r.path("a.csv"))
	must(t, err)
	r.takes()
	r.takes()
	must(t, f.Close())
	r.takes("a.csv")
}

func TestReadyFile(t *testing.T) {
	r := newRig(t, everything)
	r.settings.WatchSettle = time.Hour
	r.write("a.csv", "a.csv.ready", "b.csv", "b.csv.OK", "c.csv", "c.csv.done", "old.csv.ok", "old.csv")
	must(t, os.Chtimes(r.path("old.csv.ok"), time.Time{}, time.Now().Add(-24*time.Hour)))
	r.takes("a.csv", "b.csv", "c.csv")
	r.gone("b.csv.OK")
}

func TestRequiredReadyFile(t *testing.T) {
	r := newRig(t, config.Watch{Definition: "PersistEntities", Pattern: "drop/a*", Ready: ".go"})
	r.write("A.CSV", "A.CSV.ok")
	r.takes()
	r.takes()
	r.write("A.CSV.go")
	r.takes("A.CSV")
	r.gone("A.CSV.go")
}

func TestFaultyWatchKeepsItsFiles(t *testing.T) {
	r := newRig(t, everything, config.Watch{Definition: "Absent", Pattern: "drop/*.csv"})
	r.write("a.csv", "b.txt")
	r.takes()
	r.takes("b.txt")
	if n := r.logs.Len(); n != 1 {
		t.Errorf("%d complaints, want 1: %v", n, r.logs.All())
	}
	_, err := r.Store.Define(t.Context(), task.Definition{Name: "Absent"})
	must(t, err)
	r.takes("a.csv", "b.txt")
	if row, _ := r.Store.Task(t.Context(), 2); row.Name != "Absent" {
		t.Errorf("a.csv went to %s", row.Name)
	}
}

func TestFileLeftInTakenGetsItsTask(t *testing.T) {
	r := newRig(t, everything)
	r.write("a.csv.ok", "taken/persistentities.x/a.csv", "taken/gone.x/b.csv")
	r.takes()
	r.gone("a.csv.ok")
	r.takes("a.csv")
	r.Scanner = &Scanner{Store: r.Store, Definition: r.Definition, Wake: r.Wake, Log: r.Log}
	r.takes("a.csv")
	r.takes("a.csv")
}

func TestPutAwaySurvivesACrashAndOverwritesNothing(t *testing.T) {
	r, ctx := newRig(t, everything), t.Context()
	r.write("a.csv", "a.csv.ok", "done/a.csv", "done/1")
	r.takes("a.csv")
	_, err := r.Store.Admit(ctx, store.Admission{Only: 1, Self: task.Host{ID: "n", Slots: 1},
		Enqueue: func(context.Context, *sql.Tx, int64, string) (int64, error) { return 7, nil }})
	must(t, err)
	run := r.Store.Run(1, 7, func(err error) { t.Error(err) })
	d, err := run.Drop(ctx)
	must(t, err)
	// The node dies after its rename.
	to, err := claim(ctx, run, 1, r.path(failedDir), "a.csv")
	must(t, err)
	must(t, os.Rename(d.Path, to))
	for range 2 {
		_, err = PutAway(ctx, run, 1, task.Completed)
		must(t, err)
	}
	for name, want := range map[string]string{"done/a.csv": "done/a.csv", "done/1-2/a.csv": "a.csv"} {
		if got, err := os.ReadFile(r.path(name)); string(got) != want {
			t.Errorf("%s holds %q, want %q: %v", name, got, want, err)
		}
	}
	r.gone("failed/a.csv")
	r.gone("taken/" + d.Key)
}
