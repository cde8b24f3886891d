package ops

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/home"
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

// A Batch is a file with a whole request on each line, as runbatch.sh takes it.
type Batch struct {
	InputURL, OutputURL, Extension, BatchProperties, MDMInstance string
}

// SubmitBatch inserts a chain of one task, and returns its process id.
func (o *Ops) SubmitBatch(ctx context.Context, b Batch) (string, error) {
	entry, err := o.batchEntry(b)
	if err != nil {
		return "", err
	}
	return o.insertChain(ctx, "", []chainEntry{entry})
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
	var entries []chainEntry
	seen := map[string]bool{}
	for _, name := range sif.FileNames {
		name = strings.TrimSpace(name)
		if name == "" {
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
		entry, err := o.batchEntry(b)
		if err != nil {
			return "", err
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return "", problem.WrongCall.Errorf("there is nothing to run: SIF_INPUT_FILE_NAMES is set neither in the settings nor in the environment. `mdmbatch runbatch -help` shows the other forms")
	}
	return o.insertChain(ctx, "", entries)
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

func (o *Ops) batchEntry(b Batch) (entry chainEntry, err error) {
	extension, settings, err := o.withExtension(b.Extension)
	if err != nil {
		return entry, err
	}
	c := taskdef.Comment{ExtProperties: extension, BatchProperties: b.BatchProperties, MDMInstance: b.MDMInstance}
	path, err := plan.FilePath("InputURL", b.InputURL, "")
	if err != nil {
		return entry, problem.WrongCall.Wrap(err)
	}
	entry.file, err = o.home.FindInput(path)
	if err != nil {
		return entry, err
	}
	if entry.file.Outside {
		entry.upload = o.home.NewUpload(home.SafeName(entry.file.Path))
		entry.file.Name = entry.upload.Name
	}
	c.File = entry.file.Name
	c.OutputURL, err = batchOutput(b.OutputURL, settings)
	if err != nil {
		return entry, problem.WrongCall.Wrap(err)
	}
	comment, err := c.Format()
	if err != nil {
		return entry, problem.WrongCall.Wrap(err)
	}
	entry.DefinitionID = pureBatchID
	entry.Priority = task.DefaultPriority
	entry.CommentFor = func(string) (string, error) { return comment, nil }
	return entry, nil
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

// outputName returns what <OutputURL> holds for a path. One in logs/ starts at the chain's folder there,
// and so holds when the home is moved.
func outputName(path string, s *config.Settings) string {
	if rel, err := filepath.Rel(filepath.Join(s.Home, "logs"), path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join("..", rel)
	}
	return path
}
