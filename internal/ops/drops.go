package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mdmbatch/config"
	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/daemon/drop"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
)

// watchFolders is the duty of taking dropped files.
func (o *Ops) watchFolders(current func() *config.File, logs *logging.Logs) cluster.Duty {
	return func(ctx context.Context, d cluster.Daemon) {
		scanner := drop.Scanner{Store: o.Store, Definition: o.definition, Wake: d.Wake, Log: logs.Logger}
		scanner.Run(ctx, current)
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
		if !slices.ContainsFunc(definitions, func(d task.Definition) bool { return task.InGroup([]string{w.Definition}, d.ID, d.Name) }) {
			err = fmt.Errorf("there is no definition %s, so its files are not taken. Correct the name, or add it with `mdmbatch define`", w.Definition)
		}
		r.add("watch."+w.Definition, filepath.Join(w.Dir, filepath.Base(w.Pattern)), cmp.Or(err, w.Prepare()))
	}
}
