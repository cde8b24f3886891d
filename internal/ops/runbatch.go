package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/home"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
)

// The ids of the built-in definitions.
const (
	persistEntitiesID = 80
	pureBatchID       = 100
)

// A link is a task of a chain that is about to be inserted, with its file if it names one.
type link struct {
	store.ChainTask
	file home.InputFile
	// upload is where a file that lies outside the input folders is to be copied.
	upload *Upload
}

// A Batch is a file with a whole request on each line, as runbatch.sh takes it.
type Batch struct {
	InputURL, OutputURL, Extension, BatchProperties, MDMInstance string
}

// SubmitBatch inserts a chain of one task, and returns its process id.
func (o *Ops) SubmitBatch(ctx context.Context, b Batch) (string, error) {
	l, err := o.batchLink(b)
	if err != nil {
		return "", err
	}
	return o.insertChain(ctx, "", []link{l})
}

// SubmitSIF inserts a chain with a task for each of SIF_INPUT_FILE_NAMES. The extension may be empty.
func (o *Ops) SubmitSIF(ctx context.Context, extension string) (string, error) {
	extension, settings, err := o.withExtension(extension)
	if err != nil {
		return "", problem.WrongCall.Errorf("a single argument names an extension file; an input takes an OutputURL after it. %w", err)
	}
	sif := settings.SIF
	if len(sif.FileNames) == 0 {
		sif.FileNames = strings.Split(os.Getenv("SIF_INPUT_FILE_NAMES"), ",")
	}
	var links []link
	seen := map[string]bool{}
	for _, name := range sif.FileNames {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		b := Batch{InputURL: name, Extension: extension}
		if !filepath.IsAbs(name) {
			b.InputURL = filepath.Join(cmp.Or(sif.InputPath, os.Getenv("SIF_INPUT_PATH"), o.home.InputDir()), name)
		}
		if seen[b.InputURL] {
			return "", problem.WrongCall.Errorf("SIF_INPUT_FILE_NAMES lists %s twice, so its records would be sent twice. List it once", name)
		}
		seen[b.InputURL] = true
		if dir := cmp.Or(sif.OutputPath, os.Getenv("SIF_OUTPUT_PATH")); dir != "" {
			// The stem of a file name prefixes the result files, which keeps those of each input apart.
			b.OutputURL = filepath.Join(dir, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))+".out")
		}
		l, err := o.batchLink(b)
		if err != nil {
			return "", err
		}
		links = append(links, l)
	}
	if len(links) == 0 {
		return "", problem.WrongCall.Errorf("there is nothing to run: SIF_INPUT_FILE_NAMES is set neither in the settings nor in the environment. `mdmbatch runbatch -help` shows the other forms")
	}
	return o.insertChain(ctx, "", links)
}

// withExtension returns the bare name of an extension file, which scripts also give by its path, and the settings under it.
func (o *Ops) withExtension(name string) (string, *config.Settings, error) {
	file := o.Config()
	given, err := os.Stat(filepath.Dir(name))
	if folder, folderErr := os.Stat(filepath.Join(file.Settings.Home, "properties")); name != "" && err == nil && folderErr == nil && os.SameFile(given, folder) {
		name = filepath.Base(name)
	}
	resolved, err := runtimeoverride.Resolve(file, runtimeoverride.Task{ExtProperties: name})
	if err != nil {
		return "", nil, problem.WrongCall.Wrap(err)
	}
	return name, &resolved.Settings, nil
}

func (o *Ops) batchLink(b Batch) (l link, err error) {
	extension, settings, err := o.withExtension(b.Extension)
	if err != nil {
		return l, err
	}
	c := taskdef.Comment{ExtProperties: extension, BatchProperties: b.BatchProperties, MDMInstance: b.MDMInstance}
	path, err := plan.FilePath("InputURL", b.InputURL, "")
	if err != nil {
		return l, problem.WrongCall.Wrap(err)
	}
	if l.file, err = o.home.FindInput(path); err != nil {
		return l, err
	}
	if l.file.Outside {
		l.upload = o.home.NewUpload(home.SafeName(l.file.Path))
		l.file.Name = l.upload.Name
	}
	c.File = l.file.Name
	if c.OutputURL, err = batchOutput(b.OutputURL, settings); err != nil {
		return l, problem.WrongCall.Wrap(err)
	}
	comment, err := c.Format()
	if err != nil {
		return l, problem.WrongCall.Wrap(err)
	}
	l.DefinitionID, l.Priority = pureBatchID, task.DefaultPriority
	l.CommentFor = func(string) (string, error) { return comment, nil }
	return l, nil
}

// batchOutput starts a relative path at the working folder if tasks may write there, and otherwise
// leaves it to start at the chain's folder in logs/, as any OutputURL does.
func batchOutput(url string, s *config.Settings) (string, error) {
	if url == "" {
		return "", nil
	}
	given, err := plan.FilePath("OutputURL", url, "")
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	if _, _, err := plan.OutputRoots(s).Locate(path); err != nil && filepath.IsLocal(given) {
		path = given
	} else if err != nil {
		return "", err
	} else {
		path = outputName(path, s)
	}
	if os.IsPathSeparator(url[len(url)-1]) {
		path += string(filepath.Separator)
	}
	return path, nil
}

// SubmitAddTasks inserts a chain with a task for each addTask request, and returns its process id.
func (o *Ops) SubmitAddTasks(ctx context.Context, name string, files []string) (string, error) {
	links := make([]link, len(files))
	for i, file := range files {
		request, err := o.readAddTask(file)
		if err != nil {
			return "", err
		}
		if _, err := o.store.Definition(ctx, strconv.FormatInt(request.DefinitionID, 10)); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		l := &links[i]
		l.DefinitionID, l.DueAt, l.Priority = request.DefinitionID, request.Due, task.DefaultPriority
		if request.Priority != nil {
			l.Priority = *request.Priority
		}
		// A chain runs by priority, definition id and task id, so a priority rises as far as the order takes.
		if i > 0 && l.DefinitionID < links[i-1].DefinitionID {
			l.Priority = max(l.Priority, links[i-1].Priority+1)
		} else if i > 0 {
			l.Priority = max(l.Priority, links[i-1].Priority)
		}
		requester := o.home.Settings().RequesterName
		l.CommentFor = func(processID string) (string, error) {
			comment, err := request.FillComment(processID, l.Priority, requester)
			if err != nil {
				return "", problem.WrongCall.Errorf("%s: %w", file, err)
			}
			return comment, nil
		}
	}
	return o.insertChain(ctx, chainName(name), links)
}

func (o *Ops) readAddTask(name string) (request taskdef.AddTask, err error) {
	path, folder := name, filepath.Join(o.home.Settings().Home, "templates", "jobs")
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
	if request, err = taskdef.ParseAddTask(text, time.Local); err != nil {
		return request, problem.WrongCall.Errorf("%s: %w", path, err)
	}
	return request, nil
}

// chainName lets a name have spaces, which a process id cannot.
func chainName(name string) string { return strings.ReplaceAll(strings.TrimSpace(name), " ", "_") }

var numberedRun = regexp.MustCompile(regexp.QuoteMeta(store.RunMark) + `\d+$`)

// secureFile sees to it that a task of a chain sends what its file holds now, or fails.
func (o *Ops) secureFile(l *link, first bool) error {
	if l.upload != nil {
		l.Upload = l.upload.Folder()
		return l.upload.Fill(l.file.Path)
	}
	// The file of a later addTask request may be one that an earlier task of the chain is to write.
	if l.file.Path == "" && !first {
		return nil
	}
	// The process id is not known yet. No file whose name holds it can be there.
	comment, err := l.CommentFor("0")
	if err != nil {
		return err
	}
	return o.home.TieToFile(&l.NewTask, comment, false)
}

// insertChain inserts all tasks or none, and adds their process id to taskchain.txt.
func (o *Ops) insertChain(ctx context.Context, name string, links []link) (string, error) {
	if name != "" && (!processID.MatchString(name) || len(name) > 90 || numberedRun.MatchString(name)) {
		return "", problem.WrongCall.Errorf("%q cannot name a chain. Use up to 90 letters, digits, spaces and _ . -, start with neither . nor -, and do not end in %s and a number", name, store.RunMark)
	}
	// It is opened first, so that a chain is not left behind by a home that cannot be written.
	list, err := os.OpenFile(filepath.Join(o.home.Settings().Home, "taskchain.txt"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return "", fmt.Errorf("cannot note the process id, so no task was submitted: %w", err)
	}
	defer list.Close()
	var tasks []store.ChainTask
	for i, l := range links {
		if err := o.secureFile(&l, i == 0); err != nil {
			return "", err
		}
		l.CreatedBy = UserName()
		tasks = append(tasks, l.ChainTask)
	}
	id, err := o.store.InsertChain(ctx, name, tasks)
	if err != nil {
		return "", err
	}
	cluster.Wake(ctx, o.store)
	if _, err := fmt.Fprintln(list, id); err != nil {
		return "", fmt.Errorf("the chain %s is inserted, but its id could not be noted: %w. Follow it with `mdmbatch runbatch -restart %[1]s`, and do not submit it again", id, err)
	}
	return id, nil
}

// outputName returns what <OutputURL> holds for a path. One in logs/ starts at the chain's folder there,
// and so holds when the home is moved.
func outputName(path string, s *config.Settings) string {
	if rel, err := filepath.Rel(filepath.Join(s.Home, "logs"), path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join("..", rel)
	}
	return path
}
