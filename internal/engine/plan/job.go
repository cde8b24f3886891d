package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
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
	entries, _ := os.ReadDir(JobsDir(s)) // a home need have none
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

// JobOf returns the job of an order's definition. That of a classic definition has no Path.
func JobOf(file *config.File, o task.Order) (*taskdef.Job, error) {
	s, def := &file.Settings, o.Definition
	path, err := JobPath(s, def.Name)
	switch path = cmp.Or(o.JobFile, path); {
	case err != nil:
		return nil, err
	case path == "" && def.Key == task.JobKey:
		return nil, fmt.Errorf("the job file %s is gone. Put it back, and restart the task", filepath.Join(JobsDir(s), def.Name+".yaml"))
	case path == "":
		submit := &taskdef.Submit{Template: def.Template, Inline: true, Key: taskdef.ParseKey(def.Key)}
		return &taskdef.Job{Steps: []*taskdef.Step{{Name: SubmitStep, Read: &taskdef.Read{}, Write: []taskdef.Write{{Submit: submit}}}}}, nil
	case def.Template != "" || isFlat(taskdef.ParseKey(def.Key)):
		return nil, fmt.Errorf("%s is both a definition in the database and the job file %s. Rename the file", def.Name, path)
	}
	return taskdef.LoadJob(path, file.Own())
}

func (p *Plan) loadJob() (err error) {
	if p.Job, err = JobOf(p.file, p.order); err != nil {
		return err
	}
	if p.Classic = p.Job.Path == ""; p.Classic {
		return nil
	}
	if c := p.comment; cmp.Or(c.SQLOverride, c.SQLPrefix, c.SQLSuffix, c.InputType) != "" || len(c.TaskParameters) > 0 || strings.HasPrefix(strings.ToLower(c.InputURL), "datasource:") {
		return fmt.Errorf("the job %s says itself what it reads, so its tasks take no SQL, TaskParameter, InputType or datasource. Give its params as VariableParameter", p.order.Definition.Name)
	}
	return p.bindParams()
}

func (p *Plan) bindParams() error {
	p.params = record.Context{}
	var names []string
	for _, param := range p.Job.Params {
		p.params[record.Fold(param.Name)], names = param.Default, append(names, param.Name)
	}
	for _, v := range p.comment.Variables {
		declared, ok := p.params[record.Fold(v.Name)]
		if !ok {
			return fmt.Errorf("the job %s has no param %s. Its params are: %s", p.order.Definition.Name, v.Name, cmp.Or(strings.Join(names, ", "), "none"))
		}
		value, err := transform.ParseScalar(declared.Kind, v.Value)
		if err != nil {
			return fmt.Errorf("the param %s must be of the same kind as its default: %w", v.Name, err)
		}
		p.params[record.Fold(v.Name)] = value
	}
	return nil
}

// checkTask finds what the job needs and the task does not give: a param, or its file.
func (p *Plan) checkTask() error {
	path, _, err := p.taskInput()
	for _, s := range p.Steps {
		if read := s.read(); err == nil && !p.Classic && path+p.order.Ticket == "" && s.readsTaskFile() && input.Builtin()[read.Type] != nil {
			return read.Errorf("this reader names no file, so it reads the task's, and the task has none. Give it as --file or <File>")
		}
	}
	if err != nil {
		return err
	}
	for _, param := range p.Job.Params {
		if param.Default.Null && p.params[record.Fold(param.Name)].Null {
			return param.Errorf("the param %s has no default. Give it as --var %[1]s=… or <VariableParameter>%[1]s=…</VariableParameter>", param.Name)
		}
	}
	return nil
}

// Context returns a stored context with today's params, and with the task's folder as job.output.
func (p *Plan) Context(stored record.Context) record.Context {
	if p.Classic {
		return record.Context{}
	}
	ctx := record.Context{}
	maps.Copy(ctx, stored)
	maps.Copy(ctx, p.params)
	ctx[record.JobPrefix+"OUTPUT"] = record.Scalar{Text: p.Folder}
	return ctx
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

// readText closes f.
func readText(f *os.File, limit int64) (string, error) {
	defer f.Close()
	text, err := usertext.Read(f, limit)
	if errors.Is(err, usertext.ErrTooLarge) {
		return "", fmt.Errorf("%s is larger than the limit of %d KiB", f.Name(), limit>>10)
	}
	return text, err
}

// datasource returns a database that the job, or the comment, names or spells out.
func (p *Plan) datasource(spec taskdef.Datasource) (config.Datasource, error) {
	if spec.URL != "" {
		return p.file.Datasource(spec.URL, spec.User, spec.Password)
	}
	name := cmp.Or(spec.Name, "default")
	ds, ok := p.file.Settings.Datasources[strings.ToLower(name)]
	if !ok {
		return ds, fmt.Errorf("there is no datasource %s. Set datasource.%[1]s.url in Batch.properties, with a login that may do what tasks need", name)
	}
	return ds, nil
}
