package plan

import (
	"path/filepath"
	"slices"
)

// KeepOwnSkipFiles drops the files that a step must not write unless it is through, since some of the
// records would pass for all of them. Those of onSkip in the task's folder stay: like failed.csv, they
// show what has failed so far, and replace no other task's file.
func (w *Writers) KeepOwnSkipFiles(taskFolder string) {
	w.Files = nil
	w.SkipFiles = slices.DeleteFunc(w.SkipFiles, func(f File) bool {
		below, err := filepath.Rel(taskFolder, f.Path)
		return f.Append || err != nil || !filepath.IsLocal(below)
	})
}
