package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/daemon/drop"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/home"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
)

// checkExclusive finds a mistyped name in a coexistence group.
func (r *Report) checkExclusive(s *config.Settings, definitions []task.Definition) {
	for _, group := range slices.Sorted(maps.Keys(s.Exclusive)) {
		members := s.Exclusive[group]
		r.add("coexistence.exclusive."+group, strings.Join(members, ", "), home.CheckMembers(members, definitions))
	}
}

// checkWatches finds what would leave dropped files lying, or fail their tasks.
func (r *Report) checkWatches(file *config.File, definitions []task.Definition, parts plan.Parts) {
	s := &file.Settings
	for _, name := range slices.Sorted(maps.Keys(s.Watches)) {
		if w := s.Watches[name]; w.Pattern == "" {
			r.Findings = append(r.Findings, Finding{Warning, "watch." + w.Definition, "it names no files, so nothing is taken. Set watch." + w.Definition + ", as to drop/*.csv"})
		}
	}
	for _, w := range drop.Watches(s) {
		_, err := taskdef.ParseComment(w.Comment)
		at := slices.IndexFunc(definitions, func(d task.Definition) bool { return task.InGroup([]string{w.Definition}, d.ID, d.Name) })
		if at < 0 {
			err = fmt.Errorf("there is no definition %s, so its files are not taken. Correct the name, or add it with `mdmbatch define`", w.Definition)
		} else if ignoresFiles(file, definitions[at], parts) {
			err = fmt.Errorf("no step of the job %s reads the task's file, so the task of each dropped file would fail. Take `file` out of the reader that is to read it", w.Definition)
		}
		r.add("watch."+w.Definition, filepath.Join(w.Dir, filepath.Base(w.Pattern)), cmp.Or(err, w.Prepare()))
	}
}

// ignoresFiles reports whether a definition is a job whose steps all name their input. A job that cannot be
// planned has a finding of its own.
func ignoresFiles(file *config.File, def task.Definition, parts plan.Parts) bool {
	p, err := plan.Draft(file, task.Order{Definition: def, Task: task.Task{ProcessID: "0"}}, parts)
	return err == nil && !p.TakesFile()
}
