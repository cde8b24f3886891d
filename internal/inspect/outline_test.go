package inspect

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
)

func TestOutlineSaysWhatATaskMayGive(t *testing.T) {
	properties := filepath.Join(t.TempDir(), "Batch.properties")
	if err := os.WriteFile(properties, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load(properties)
	if err != nil {
		t.Fatal(err)
	}
	jobFile := func(reader string) string {
		path := filepath.Join(t.TempDir(), "D.yaml")
		text := "steps:\n  - name: s\n    read: " + reader + "\n    write: [{submit: {template: '<a><<ID>> <<job.output>></a>'}}]\n"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	names := func(fields []taskdef.Field) (names []string) {
		for _, f := range fields {
			names = append(names, f.Name)
		}
		return names
	}
	for _, c := range []struct{ key, template, jobFile, want string }{
		{key: "CONTACT.ID", template: "<a><<ID>> <<NAME>> <<taskId>></a>", want: "file true, query true, columns [], variables [CONTACT.ID NAME]"},
		{key: taskdef.NoTitleLine, want: "file true, query true, columns [], variables []"},
		{jobFile: jobFile("csv"), want: "file true, query false, columns [ID], variables []"},
		{jobFile: jobFile("{sql: {query: SELECT 1 AS ID}}"), want: "file false, query false, columns [], variables []"},
	} {
		job, err := plan.JobOf(file, task.Order{Definition: task.Definition{Name: "D", Key: c.key, Template: c.template}, JobFile: c.jobFile})
		if err != nil {
			t.Fatal(err)
		}
		o, err := OutlineOf(job)
		got := fmt.Sprintf("file %t, query %t, columns %s, variables %s", o.TakesFile, o.TakesQuery, names(o.Columns), names(o.VariableFields))
		if err != nil || got != c.want {
			t.Errorf("got %s (%v), want %s", got, err, c.want)
		}
	}
}
