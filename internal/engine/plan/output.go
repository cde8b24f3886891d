package plan

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/store/task"
)

// An Output is where a task asks for its files to go.
type Output struct {
	Dir string
	// Prefix starts the name of each file.
	Prefix string
	Roots  Roots
}

// DefaultOutput returns the place of a task that names none.
func DefaultOutput(t task.Task, s *config.Settings) Output {
	return Output{Dir: filepath.Join(s.Home, "logs", t.ProcessID, strconv.FormatInt(t.ID, 10)), Roots: OutputRoots(s)}
}

// extension tells out.csv, a file, from 2030.01.31, a folder.
var extension = regexp.MustCompile(`[^/\\.]\.[A-Za-z][A-Za-z0-9]{0,4}$`)

func planOutput(outputURL string, t task.Task, s *config.Settings) (o Output, err error) {
	o = DefaultOutput(t, s)
	if outputURL == "" {
		return o, nil
	}
	if o.Dir, err = FilePath("OutputURL", outputURL, filepath.Dir(o.Dir)); err != nil {
		return o, err
	}
	if info, err := os.Stat(o.Dir); extension.MatchString(outputURL) && (err != nil || !info.IsDir()) {
		dir, name := filepath.Split(o.Dir)
		o.Dir, o.Prefix = filepath.Clean(dir), strings.TrimSuffix(name, filepath.Ext(name))+"-"
	}
	_, _, err = o.Roots.Locate(o.Dir)
	return o, err
}
