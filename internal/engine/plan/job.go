package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
	"mdmbatch/usertext"
)

// LinkExtension ends the name of a file in jobs/ that holds the path of a job file elsewhere. Writing
// one takes the same right as writing a job, so a task row still cannot name a job of its own.
const LinkExtension = ".link"

// JobExtensions end the names of the files in jobs/ that are definitions.
var JobExtensions = []string{".yaml", ".yml", LinkExtension}

// JobsDir returns the folder of the job files.
func JobsDir(s *config.Settings) string { return filepath.Join(s.Home, "jobs") }

// JobPath returns the job file of a definition's name, or "" if there is none.
func JobPath(s *config.Settings, name string) (string, error) {
	// Names match in any letter case, as those of definitions do.
	entries, _ := os.ReadDir(JobsDir(s)) // A home need not have the folder.
	for _, extension := range JobExtensions {
		at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name+extension) })
		if at < 0 {
			continue
		}
		path := filepath.Join(JobsDir(s), entries[at].Name())
		if extension != LinkExtension {
			return path, nil
		}
		target, err := ReadText(path, 64<<10)
		return strings.TrimSpace(target), err
	}
	return "", nil
}

// jobFileOf returns the job file of an order's definition, or "" if the database holds all of the definition.
func jobFileOf(s *config.Settings, o task.Order) (string, error) {
	def := o.Definition
	path, err := JobPath(s, def.Name)
	if err != nil {
		return "", err
	}
	path = cmp.Or(o.JobFile, path)
	if path == "" && def.Key == task.JobKey {
		return "", fmt.Errorf("the job file %s is gone. Put it back, and restart the task", filepath.Join(JobsDir(s), def.Name+".yaml"))
	}
	if path != "" && (def.Template != "" || isFlat(taskdef.ParseKey(def.Key))) {
		return "", fmt.Errorf("%s is both a definition in the database and the job file %s. Rename the file", def.Name, path)
	}
	return path, nil
}

// JobOf returns the job of an order's definition, without what a task's comment adds to it.
func JobOf(file *config.File, o task.Order) (*taskdef.Job, error) {
	path, err := jobFileOf(&file.Settings, o)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return classicJob(o, taskdef.Comment{}), nil
	}
	return taskdef.LoadJob(path, file.Own())
}

// loadJob gives the plan its job, and a Step for each of the job's.
func (p *Plan) loadJob() error {
	path, err := jobFileOf(&p.file.Settings, p.order)
	if err != nil {
		return err
	}
	if path == "" {
		p.lowerComment()
		return nil
	}
	return p.loadJobFile(path)
}

// beside returns the path of a file that lies beside the job file.
func (p *Plan) beside(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(p.Job.Path), name)
}

func (p *Plan) readBeside(name string, limit int64) (string, error) {
	return ReadText(p.beside(name), limit)
}

// ReadText reads a template, script or the like: UTF-8, or UTF-16 with a byte-order mark.
func ReadText(path string, limit int64) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	return readText(f, limit)
}

// readText reads such a text from f, and closes f.
func readText(f *os.File, limit int64) (string, error) {
	defer f.Close()
	text, err := usertext.Read(f, limit)
	if errors.Is(err, usertext.ErrTooLarge) {
		return "", fmt.Errorf("%s is larger than the limit of %d KiB", f.Name(), limit>>10)
	}
	return text, err
}

const defaultDatasource = "default"

// datasource returns a database that the job, or the comment, names or spells out.
func (p *Plan) datasource(spec taskdef.Datasource) (config.Datasource, error) {
	if spec.URL != "" {
		return p.file.Datasource(spec.URL, spec.User, spec.Password)
	}
	name := cmp.Or(spec.Name, defaultDatasource)
	ds, ok := p.file.Settings.Datasources[strings.ToLower(name)]
	if !ok {
		return ds, fmt.Errorf("there is no datasource %s. Set datasource.%[1]s.url in Batch.properties, with a login that may do what tasks need", name)
	}
	return ds, nil
}
