package publish_test

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/internal/engine/tasktest"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/output"
)

// newExport returns a home with four records in input/a.csv, and a job that gives them to the writers.
func newExport(t *testing.T, url, writers string) (*tasktest.Home, int64) {
	home := tasktest.NewHome(t, url)
	home.Write("input/a.csv", "ID,LAND\n1,DE\n2,FR\n3,DE\n4,DE\n")
	return home, home.Job("Export", "params: {NAME: x}\nsteps:\n  - name: out\n    read: {csv: {}}\n"+writers)
}

// sharedFolder makes the tasks that have it in their comment append to the same files.
func sharedFolder(home *tasktest.Home) (dir, comment string) {
	dir = filepath.Join(home.Dir, "logs", "shared")
	return dir, "<File>a.csv</File><OutputURL>" + dir + "</OutputURL>"
}

func TestWritersGetTheRecordsThatTheyTake(t *testing.T) {
	home, job := newExport(t, testdb.SQLite(t), `
    write:
      - csv: {file: all.csv}
      - {csv: {file: de.csv}, when: LAND == "DE"}
    onSkip:
      - csv: {file: bad.csv}
`)
	r := newRig(t, home, job, "<File>a.csv</File>")
	r.settle(map[int64]task.Outcome{1: task.RecordSucceeded, 2: task.RecordSucceeded, 3: task.RecordFailed, 4: task.RecordSucceeded})
	tasktest.Must(t, r.publish())
	r.expect("all.csv", "ID,LAND\n1,DE\n2,FR\n4,DE\n")
	r.expect("de.csv", "ID,LAND\n1,DE\n4,DE\n")
	r.expect("bad.csv", "ID,LAND,_record,_reason_code,_reason\n3,DE,3,CODE,why\n")
}

// A breakingWriter writes all that its Writer does, and then fails as on a full disk.
type breakingWriter struct{ output.Writer }

var errDiskFull = errors.New("the disk is full")

func (b breakingWriter) Write(w io.Writer, records output.Records, at output.Place) error {
	return errors.Join(b.Writer.Write(w, records, at), errDiskFull)
}

func TestAWriterThatFailsLeavesTheOldFile(t *testing.T) {
	for _, appends := range []bool{false, true} {
		home, job := newExport(t, testdb.SQLite(t), fmt.Sprintf("    write: [{csv: {file: all.csv, append: %t}}]\n", appends))
		r := newRig(t, home, job, "<File>a.csv</File>")
		r.succeed(1)
		tasktest.Must(t, r.publish())

		r.succeed(2, 3, 4)
		step := r.Stored()[0]
		writers, err := r.bind(step)
		tasktest.Must(t, err)
		writers.Files[0].Writer = breakingWriter{writers.Files[0].Writer}
		if err := r.publisher.Step(t.Context(), step, writers); !errors.Is(err, errDiskFull) {
			t.Errorf("got %v, want the writer's error", err)
		}
		r.expect("all.csv", "ID,LAND\n1,DE\n")
		r.expectNames("all.csv out")

		tasktest.Must(t, r.publish())
		r.expect("all.csv", "ID,LAND\n1,DE\n2,FR\n3,DE\n4,DE\n")
	}
}

func TestARecordIsAppendedOnce(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		home, job := newExport(t, url, "    write: [{csv: {file: all.csv, append: true}}]\n")
		dir, comment := sharedFolder(home)
		all := filepath.Join(dir, "all.csv")
		first := newRig(t, home, job, comment)
		first.succeed(1, 3)
		tasktest.Must(t, first.publish())
		tasktest.Must(t, first.publish())
		first.expect(all, "ID,LAND\n1,DE\n3,DE\n")

		home.Write("input/a.csv", "ID,LAND\n9,CH\n")
		second := newRig(t, home, job, comment)
		second.succeed(1)
		tasktest.Must(t, second.publish())
		first.succeed(2)
		tasktest.Must(t, first.publish())
		first.expect(all, "ID,LAND\n1,DE\n3,DE\n9,CH\n2,FR\n")
	})
}

// A run that dies in an append has stored its intent, and may or may not have renamed its draft.
func TestAnAppendSurvivesACrashOnEitherSideOfTheRename(t *testing.T) {
	const old, whole = "ID,LAND\n0,AT\n", "ID,LAND\n0,AT\n1,DE\n2,FR\n"
	for _, left := range []string{old, whole} {
		home, job := newExport(t, testdb.SQLite(t), "    write: [{csv: {file: all.csv, append: true}}]\n")
		_, comment := sharedFolder(home)
		all := home.Write("logs/shared/all.csv", old)
		r := newRig(t, home, job, comment)
		r.succeed(1, 2)
		tasktest.Must(t, r.publish())

		step := r.Stored()[0]
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(whole[len(old):])))
		intent := &store.Addition{Offset: int64(len(old)), Length: int64(len(whole) - len(old)), SHA256: sum, Records: step.Facts.Appends[all].Records}
		step.Facts.Appends[all] = &store.Append{Intent: intent}
		tasktest.Must(t, r.Run.Save(t.Context(), step))
		home.Write("logs/shared/all.csv", left)

		tasktest.Must(t, r.publish())
		r.expect(all, whole)
	}
}

func TestAnAppendEndsTheLastLineOfACompressedFile(t *testing.T) {
	home, job := newExport(t, testdb.SQLite(t), "    write: [{csv: {file: all.csv.gz, append: true}}]\n")
	_, comment := sharedFolder(home)
	var old strings.Builder
	compressor := gzip.NewWriter(&old)
	_, err := io.WriteString(compressor, "ID,LAND\n0,AT")
	tasktest.Must(t, errors.Join(err, compressor.Close()))
	path := home.Write("logs/shared/all.csv.gz", old.String())
	r := newRig(t, home, job, comment)
	r.succeed(1)
	tasktest.Must(t, r.publish())

	file, err := os.Open(path)
	tasktest.Must(t, err)
	defer file.Close()
	content, err := gzip.NewReader(file)
	tasktest.Must(t, err)
	if got, err := io.ReadAll(content); err != nil || string(got) != "ID,LAND\n0,AT\n1,DE\n" {
		t.Errorf("the file holds %q (%v)", got, err)
	}
}

func TestRecordsAreNotAppendedUnderOtherTitles(t *testing.T) {
	home, job := newExport(t, testdb.SQLite(t), "    write: [{csv: {file: all.csv, append: true}}]\n")
	_, comment := sharedFolder(home)
	all := home.Write("logs/shared/all.csv", "LAND,ID\nAT,0\n")
	r := newRig(t, home, job, comment)
	r.succeed(1)
	refused(t, r.publish(), "cannot append to")
	r.expect(all, "LAND,ID\nAT,0\n")
}

func TestAPlaceholderDoesNotLeadIntoAnotherTasksFolder(t *testing.T) {
	home, job := newExport(t, testdb.SQLite(t), "    write: [{csv: {file: \"../<<NAME>>.csv\"}}]\n")
	const comment = "<File>a.csv</File><OutputURL>$dir</OutputURL><VariableParameter>NAME=$name</VariableParameter>"
	start := func(dir, name string) *rig {
		return newRig(t, home, job, strings.NewReplacer("$dir", filepath.Join(home.Dir, "logs", dir), "$name", name).Replace(comment))
	}
	first := start("first", "beside")
	tasktest.Must(t, first.publish())
	second := start("second", "first/mine")
	refused(t, second.publish(), fmt.Sprintf("among the files of task %d", first.ID))
	first.expect("mine.csv", absent)
}

func TestALinkThatAppearsLaterDoesNotLeadOutOfTheRoots(t *testing.T) {
	home, job := newExport(t, testdb.SQLite(t), "    write: [{csv: {file: \"<<NAME>>/all.csv\"}}]\n")
	outside := filepath.Dir(home.Write("secret/keep", ""))
	r := newRig(t, home, job, "<File>a.csv</File>")
	r.succeed(1)
	step := r.Stored()[0]
	writers, err := r.bind(step)
	tasktest.Must(t, err)
	tasktest.Must(t, os.Symlink(outside, filepath.Join(r.Plan.Folder, "x")))
	refused(t, r.publisher.Step(t.Context(), step, writers), "outside the folders that tasks may use")
	r.expect(filepath.Join(outside, "all.csv"), absent)
}
