package home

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

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/taskdef"
)

// JobNames returns the names of the definitions that lie in jobs/.
func JobNames(s *config.Settings) (names []string) {
	entries, _ := os.ReadDir(plan.JobsDir(s)) // a home need have none
	for _, e := range entries {
		extension := filepath.Ext(e.Name())
		if slices.Contains(plan.JobExtensions, extension) && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			names = append(names, strings.TrimSuffix(e.Name(), extension))
		}
	}
	return slices.Compact(names)
}

// Register gives the job file of that name its row in taskdefinition. One with a fault gets it too, so that
// its tasks can fail with the reason.
func (h *Home) Register(ctx context.Context, name string) error {
	path, _ := plan.JobPath(h.Settings(), name)
	group := ""
	if job, err := taskdef.LoadJob(path, h.Config().Own()); err == nil {
		group = job.Group
	}
	return h.Store.Register(ctx, name, task.JobKey, group)
}

func isJobPath(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// PeekDefinition returns the order of a task of the definition that an operator names: by name, by id
// or by the path of a job file. It stores nothing, so a job that is new has no id yet.
func (h *Home) PeekDefinition(ctx context.Context, name string) (order task.Order, err error) {
	settings := h.Settings()
	if isJobPath(name) {
		name, order.JobFile, err = nameJob(settings, name)
		if err != nil {
			return order, err
		}
	}
	order.Definition, err = h.Store.Definition(ctx, name)
	if !errors.Is(err, store.ErrNotFound) {
		return order, err
	}
	for _, job := range append(JobNames(settings), name) {
		if path, _ := plan.JobPath(settings, job); strings.EqualFold(job, name) && path+order.JobFile != "" {
			order.Definition = task.Definition{Name: job, Key: task.JobKey}
			return order, nil
		}
	}
	return order, err
}

// Definition is PeekDefinition, and makes a job file known to every node.
func (h *Home) Definition(ctx context.Context, name string) (task.Definition, error) {
	order, err := h.PeekDefinition(ctx, name)
	def := order.Definition
	if err != nil {
		return def, err
	}
	if settings := h.Settings(); order.JobFile != "" {
		if known, _ := plan.JobPath(settings, def.Name); known == "" {
			if err := linkJob(settings, def.Name, order.JobFile); err != nil {
				return def, err
			}
		}
	}
	if def.Key != task.JobKey {
		return def, nil
	}
	path, _ := plan.JobPath(h.Settings(), def.Name)
	if job, err := taskdef.LoadJob(path, h.Config().Own()); def.ID != 0 && (err != nil || job.Group == def.Group) {
		return def, nil
	}
	if err := h.Register(ctx, def.Name); err != nil {
		return def, err
	}
	return h.Store.Definition(ctx, def.Name)
}

// nameJob returns the definition's name for a job file: its stem, made unique if another job has that.
func nameJob(s *config.Settings, given string) (name, path string, err error) {
	path, err = filepath.Abs(given)
	if err != nil {
		return "", "", err
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(given) == given {
		path = filepath.Join(plan.JobsDir(s), given)
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", "", problem.WrongCall.Errorf("cannot read the job file: %w", err)
	}
	name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for _, job := range JobNames(s) {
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

// CheckMembers finds a mistyped name in a coexistence group, which would let tasks overlap unnoticed.
func CheckMembers(members []string, definitions []task.Definition) error {
	for _, member := range members {
		if !HasDefinition(definitions, member) {
			return fmt.Errorf("there is no definition %s, so nothing keeps the one that is meant from overlapping. Correct the name", member)
		}
	}
	return nil
}

// HasDefinition reports whether a setting that gives a definition's name or id means one of these.
func HasDefinition(definitions []task.Definition, nameOrID string) bool {
	return slices.ContainsFunc(definitions, func(d task.Definition) bool { return task.InGroup([]string{nameOrID}, d.ID, d.Name) })
}
