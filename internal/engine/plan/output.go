package plan

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/engine/folders"
	"mdmbatch/internal/store/task"
)

// An Output is where a task asks for its files to go.
type Output struct {
	Dir string
	// Prefix starts the name of each file.
	Prefix string
	Roots  folders.Roots
}

// DefaultOutput returns the place of a task that names none.
func DefaultOutput(t task.Task, s *config.Settings) Output {
	return Output{Dir: filepath.Join(s.Home, "logs", t.ProcessID, strconv.FormatInt(t.ID, 10)), Roots: OutputRoots(s)}
}

// extension tells out.csv, a file, from 2030.01.31, a folder.
var extension = regexp.MustCompile(`[^/\\.]\.[A-Za-z][A-Za-z0-9]{0,4}$`)

// planOutput reads the comment's OutputURL. One that names a file, such as out/a.csv, gives the folder out
// and the prefix a-.
func (p *Plan) planOutput() (o Output, err error) {
	first, outputURL := p.Steps[0], p.comment.OutputURL
	o = DefaultOutput(p.order.Task, &first.Settings.Settings)
	if outputURL == "" {
		return o, nil
	}
	if o.Dir, err = FilePath("OutputURL", outputURL, filepath.Dir(o.Dir)); err != nil {
		return o, err
	}
	if extension.MatchString(outputURL) && !isDir(o.Dir) {
		dir, name := filepath.Split(o.Dir)
		o.Dir = filepath.Clean(dir)
		o.Prefix = strings.TrimSuffix(name, filepath.Ext(name)) + "-"
	}
	if _, _, err := o.Roots.Locate(o.Dir); err != nil {
		return o, err
	}
	// A prefix would not keep the steps' folders apart from another task's, so it becomes a folder around them.
	if o.Prefix != "" && first.Folder != "" {
		o.Dir = filepath.Join(o.Dir, strings.TrimSuffix(o.Prefix, "-"))
		o.Prefix = ""
	}
	return o, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
