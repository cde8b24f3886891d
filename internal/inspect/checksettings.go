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
func (r *Report) checkWatches(s *config.Settings, definitions []task.Definition) {
	for _, name := range slices.Sorted(maps.Keys(s.Watches)) {
		if w := s.Watches[name]; w.Pattern == "" {
			r.Findings = append(r.Findings, Finding{Warning, "watch." + w.Definition, "it names no files, so nothing is taken. Set watch." + w.Definition + ", as to drop/*.csv"})
		}
	}
	for _, w := range drop.Watches(s) {
		_, err := taskdef.ParseComment(w.Comment)
		if !home.HasDefinition(definitions, w.Definition) {
			err = fmt.Errorf("there is no definition %s, so its files are not taken. Correct the name, or add it with `mdmbatch define`", w.Definition)
		}
		r.add("watch."+w.Definition, filepath.Join(w.Dir, filepath.Base(w.Pattern)), cmp.Or(err, w.Prepare()))
	}
}
