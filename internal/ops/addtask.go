package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/taskdef"
)

// SubmitAddTasks inserts a chain with a task for each addTask request, and returns its process id.
func (o *Ops) SubmitAddTasks(ctx context.Context, name string, files []string) (string, error) {
	entries := make([]chainEntry, len(files))
	for i, file := range files {
		request, err := o.readAddTask(file)
		if err != nil {
			return "", err
		}
		if _, err := o.store.Definition(ctx, strconv.FormatInt(request.DefinitionID, 10)); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		entry := &entries[i]
		entry.DefinitionID = request.DefinitionID
		entry.DueAt = request.Due
		entry.Priority = task.DefaultPriority
		if request.Priority != nil {
			entry.Priority = *request.Priority
		}
		// A chain runs by priority, definition id and task id, so a priority rises as far as the order takes.
		if i > 0 && entry.DefinitionID < entries[i-1].DefinitionID {
			entry.Priority = max(entry.Priority, entries[i-1].Priority+1)
		} else if i > 0 {
			entry.Priority = max(entry.Priority, entries[i-1].Priority)
		}
		requester := o.home.Settings().RequesterName
		entry.CommentFor = func(processID string) (string, error) {
			comment, err := request.FillComment(processID, entry.Priority, requester)
			if err != nil {
				return "", problem.WrongCall.Errorf("%s: %w", file, err)
			}
			return comment, nil
		}
	}
	return o.insertChain(ctx, chainName(name), entries)
}

func (o *Ops) readAddTask(name string) (request taskdef.AddTask, err error) {
	path := name
	folder := filepath.Join(o.home.Settings().Home, "templates", "jobs")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
		path = filepath.Join(folder, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return request, problem.WrongCall.Errorf("the file %s does not exist, in the working folder or in %s", name, folder)
		}
	}
	text, err := readText("addTask request", path, 2*taskdef.MaxCommentSize)
	if err != nil {
		return request, err
	}
	request, err = taskdef.ParseAddTask(text, time.Local)
	if err != nil {
		return request, problem.WrongCall.Errorf("%s: %w", path, err)
	}
	return request, nil
}
