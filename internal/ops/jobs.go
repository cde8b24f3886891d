package ops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
)

// jobNames returns the names of the definitions that lie in jobs/.
func jobNames(s *config.Settings) (names []string) {
	entries, _ := os.ReadDir(plan.JobsDir(s)) // a home need have none
	for _, e := range entries {
		extension := filepath.Ext(e.Name())
		if slices.Contains(plan.JobExtensions, extension) && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			names = append(names, strings.TrimSuffix(e.Name(), extension))
		}
	}
	return slices.Compact(names)
}

// followJobs gives each job file a row in taskdefinition, which task rows need, until ctx ends.
func (o *Ops) followJobs(ctx context.Context, current func() *config.File, logs *logging.Logs) {
	complain := logging.Throttled(logs.Logger, "cannot register a job file; trying again", "database.waiting")
	known := map[string]time.Time{}
	var checked *config.File
	for {
		file := current()
		settings := &file.Settings
		for _, name := range jobNames(settings) {
			path, _ := plan.JobPath(settings, name)
			info, err := os.Stat(path)
			if err != nil || info.ModTime().Equal(known[name]) {
				continue
			}
			if err := register(ctx, o.Store, file, name, path); err == nil {
				known[name] = info.ModTime()
			} else if ctx.Err() == nil {
				complain(err)
			}
		}
		if file != checked && o.warnOfStrayMembers(ctx, settings, logs) == nil {
			checked = file
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(settings.PollInterval):
		}
	}
}

// warnOfStrayMembers logs the names in coexistence groups that no definition has.
func (o *Ops) warnOfStrayMembers(ctx context.Context, s *config.Settings, logs *logging.Logs) error {
	if len(s.Exclusive) == 0 {
		return nil
	}
	definitions, err := o.Store.Definitions(ctx)
	if err != nil {
		return err
	}
	var r Report
	r.checkExclusive(s, definitions)
	for _, f := range r.Findings {
		if f.Verdict == Fault {
			logs.Warn(f.Part+": "+f.Detail, logging.Event("settings.warning"))
		}
	}
	return nil
}

// register gives a job its row. One with a fault gets it too, so that its tasks can fail with the reason.
func register(ctx context.Context, db *store.Store, file *config.File, name, path string) error {
	group := ""
	if job, err := taskdef.LoadJob(path, file.Own()); err == nil {
		group = job.Group
	}
	return db.Register(ctx, name, task.JobKey, group)
}

func isJobPath(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// peekDefinition returns the order of a task of the definition that an operator names: by name, by id
// or by the path of a job file. It stores nothing, so a job that is new has no id yet.
func (o *Ops) peekDefinition(ctx context.Context, name string) (order task.Order, err error) {
	settings := &o.Config().Settings
	if isJobPath(name) {
		if name, order.JobFile, err = nameJob(settings, name); err != nil {
			return order, err
		}
	}
	order.Definition, err = o.Store.Definition(ctx, name)
	if !errors.Is(err, store.ErrNotFound) {
		return order, err
	}
	for _, job := range append(jobNames(settings), name) {
		if path, _ := plan.JobPath(settings, job); strings.EqualFold(job, name) && path+order.JobFile != "" {
			order.Definition = task.Definition{Name: job, Key: task.JobKey}
			return order, nil
		}
	}
	return order, err
}

// definition is peekDefinition, and makes a job file known to every node.
func (o *Ops) definition(ctx context.Context, name string) (task.Definition, error) {
	order, err := o.peekDefinition(ctx, name)
	def := order.Definition
	if err != nil {
		return def, err
	}
	if settings := &o.Config().Settings; order.JobFile != "" {
		if known, _ := plan.JobPath(settings, def.Name); known == "" {
			if err := linkJob(settings, def.Name, order.JobFile); err != nil {
				return def, err
			}
		}
	}
	if def.Key != task.JobKey {
		return def, nil
	}
	path, _ := plan.JobPath(&o.Config().Settings, def.Name)
	if job, err := taskdef.LoadJob(path, o.Config().Own()); def.ID != 0 && (err != nil || job.Group == def.Group) {
		return def, nil
	}
	if err := register(ctx, o.Store, o.Config(), def.Name, path); err != nil {
		return def, err
	}
	return o.Store.Definition(ctx, def.Name)
}

// nameJob returns the definition's name for a job file: its stem, made unique if another job has that.
func nameJob(s *config.Settings, given string) (name, path string, err error) {
	if path, err = filepath.Abs(given); err != nil {
		return "", "", err
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(given) == given {
		path = filepath.Join(plan.JobsDir(s), given)
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", "", WrongCall("cannot read the job file: %w", err)
	}
	name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for _, job := range jobNames(s) {
		if !strings.EqualFold(job, name) {
			continue
		}
		other, _ := plan.JobPath(s, job)
		if otherInfo, err := os.Stat(other); err == nil && os.SameFile(info, otherInfo) {
			return job, path, nil
		}
		return fmt.Sprintf("%s-%.3x", name, sha256.Sum256([]byte(path))), path, nil
	}
	return name, path, nil
}

func linkJob(s *config.Settings, name, path string) error {
	err := os.MkdirAll(plan.JobsDir(s), 0o750)
	if err == nil {
		err = os.WriteFile(filepath.Join(plan.JobsDir(s), name+plan.LinkExtension), []byte(path+"\n"), 0o640)
	}
	if err != nil {
		return fmt.Errorf("running a job file from elsewhere takes the right to write to jobs/: %w", err)
	}
	return nil
}

// Job returns the job of a definition's name or a path.
func (o *Ops) Job(ctx context.Context, name string) (*taskdef.Job, error) {
	order, err := o.peekDefinition(ctx, name)
	if err != nil {
		return nil, err
	}
	return plan.JobOf(o.Config(), order)
}
