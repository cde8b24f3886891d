package publish

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/output"
	"mdmbatch/record"
)

// errPlaceTaken leaves a file as it is, since it is no longer the one that the step wrote.
var errPlaceTaken = errors.New("another file has taken the place")

// replace writes the whole file of a writer. The first time, that replaces whatever is there. Later it
// replaces only the step's own file: yesterday's restart must not undo today's task. The new file then goes
// into the step's folder.
func (p *Publisher) replace(ctx context.Context, step *store.Step, f plan.File, records output.Records) error {
	dir, name, err := locate(f)
	if err != nil {
		return err
	}
	earlier, wrote := step.Facts.Files[f.Path]
	var now store.WrittenFile
	err = p.inFolder(ctx, f.Roots, dir, "", func(in *folder) (err error) {
		now.SHA256, err = draftWhole(in, name, f, records)
		// The new bytes are there already if a run has died before it could note them.
		if err == nil && wrote && holdsOther(filepath.Join(dir, name), earlier.SHA256, now.SHA256) {
			return errPlaceTaken
		}
		return err
	})
	if errors.Is(err, errPlaceTaken) {
		// The digest keeps apart files of one name from different folders.
		name = "unplaced-" + record.Digest([]string{dir}) + "-" + name
		now.Instead = filepath.Join(step.Facts.Folder, name)
		err = p.inFolder(ctx, p.Roots, filepath.Join(p.Output.Dir, step.Facts.Folder), "", func(in *folder) (err error) {
			now.SHA256, err = draftWhole(in, name, f, records)
			return err
		})
	}
	if err != nil {
		return err
	}
	p.noteWritten(&step.Facts, f.Path, now)
	// This is stored at once, since a run that only writes files stores no step afterwards.
	return p.Run.Save(ctx, step)
}

// draftWhole drafts a writer's file, and returns its checksum.
func draftWhole(in *folder, name string, f plan.File, records output.Records) (string, error) {
	d, err := in.create(name)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	err = writeContent(io.MultiWriter(d, sum), f, func(w io.Writer) error { return f.Write(w, records, output.Start) })
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (p *Publisher) noteWritten(facts *store.Facts, path string, file store.WrittenFile) {
	paths := []string{path}
	if file.Instead != "" {
		paths = append(paths, filepath.Join(p.Output.Dir, file.Instead))
	}
	for _, path := range paths {
		if !slices.Contains(facts.Written, path) {
			facts.Written = append(facts.Written, path)
		}
	}
	if below, err := filepath.Rel(p.Output.Dir, path); err == nil && filepath.IsLocal(below) && p.RunsCommands {
		return
	}
	if facts.Files == nil {
		facts.Files = map[string]store.WrittenFile{}
	}
	facts.Files[path] = file
}

// Rewrite writes one file of a step again, and leaves its others alone, which may have been collected.
func (p *Publisher) Rewrite(ctx context.Context, step *store.Step, w *plan.Writers, path string) error {
	isOther := func(f plan.File) bool { return f.Path != path || f.Append }
	w.Files = slices.DeleteFunc(w.Files, isOther)
	w.SkipFiles = slices.DeleteFunc(w.SkipFiles, isOther)
	return p.writeFiles(ctx, step, w)
}

// TakenPlace returns a path at which the step has written a file and another now lies, or "" if there is none.
func TakenPlace(step *store.Step) string {
	for _, path := range slices.Sorted(maps.Keys(step.Facts.Files)) {
		if IsTaken(step, path) {
			return path
		}
	}
	return ""
}

// IsTaken reports whether another file lies at a path at which the step has written one.
func IsTaken(step *store.Step, path string) bool {
	return holdsOther(path, step.Facts.Files[path].SHA256)
}

// holdsOther reports whether something is at a path that is not known to have one of the checksums.
func holdsOther(path string, checksums ...string) bool {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return !errors.Is(err, fs.ErrNotExist)
	}
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return err != nil || !slices.Contains(checksums, hex.EncodeToString(sum.Sum(nil)))
}
