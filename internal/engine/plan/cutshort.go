package plan

import (
	"path/filepath"
	"slices"
)

// KeepOwnSkipFiles leaves only the files that a step may write although it was cut short: those of onSkip in
// the task's folder. Like failed.csv, they show what has failed so far, and replace no other task's file. Any
// other file would hold some of the records, and pass for all of them.
func (w *Writers) KeepOwnSkipFiles(taskFolder string) {
	w.Files = nil
	w.SkipFiles = slices.DeleteFunc(w.SkipFiles, func(f File) bool {
		below, err := filepath.Rel(taskFolder, f.Path)
		return f.Append || err != nil || !filepath.IsLocal(below)
	})
}
