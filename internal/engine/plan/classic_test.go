package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/input"
	"mdmbatch/internal/store/task"
	"mdmbatch/submitter"
)

// Targets remember Idempotency-Keys, and users' scripts know the folders, so neither may ever change.
func TestWhatACommentAndAJobFileComeTo(t *testing.T) {
	h := newHome(t)
	jobFile := filepath.Join(h.dir, "D.yaml")
	const yaml = "steps:\n  - name: zähle\n    read: csv\n    write: [{submit: {template: '<a/>'}}]\n"
	if err := os.WriteFile(jobFile, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"":      `files "/logs/p" "out-" "", key "", context 0, error "bad"`,
		jobFile: `files "/logs/p/out" "" "zähle", key "-z%C3%A4hle", context 1, error "step zähle: bad"`,
	} {
		p, err := New(h.file, task.Order{
			Task:       task.Task{ID: 7, ProcessID: "p"},
			Definition: task.Definition{ID: 1, Name: "D"},
			Comment:    "<File>a.csv</File><OutputURL>out.csv</OutputURL>",
			JobFile:    path,
		}, Parts{Inputs: input.Builtin(), Submitters: map[string]submitter.Type{"test": submitter.HTTP}})
		check(t, path, want, err, func() string {
			step := p.Steps[0]
			return fmt.Sprintf("files %q %q %q, key %q, context %d, error %q", strings.TrimPrefix(p.Output.Dir, h.dir), p.Output.Prefix, step.Folder,
				step.KeySuffix, len(p.Context(nil)), step.Labelled(errors.New("bad")))
		})
	}
}
