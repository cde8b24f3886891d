package drop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

const (
	// complainEvery is how often a lasting fault is logged.
	complainEvery = time.Minute
	// abandonedAfter is the age at which an empty folder in taken/ is no longer about to get its file.
	abandonedAfter = time.Minute
)

// A Scanner is one node's view of the drop folders.
type Scanner struct {
	Store *store.Store
	// Definition finds a definition by its name.
	Definition func(ctx context.Context, name string) (task.Definition, error)
	// Wake is called for each new task.
	Wake func()
	Log  *zap.Logger

	// previous is what the scan before has found, and current what the present one finds.
	previous, current findings
	renames           renames
	settle            time.Duration
	complained        map[string]time.Time
}

type findings struct {
	// sightings is keyed by path.
	sightings map[string]sighting
	// hasTask holds the keys in taken/ that have a task.
	hasTask map[string]bool
	// renamed says, for the paths that the system has reported changes of, whether the last was a rename.
	renamed map[string]bool
	// uploads holds, by folder, the files whose names say that they are not yet whole.
	uploads map[string][]fs.FileInfo
}

// Run scans until ctx ends. current returns Batch.properties as it now stands.
func (s *Scanner) Run(ctx context.Context, current func() *config.File) {
	defer s.renames.close()
	for {
		settings := &current().Settings
		s.scan(ctx, settings)
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(time.Second, settings.WatchSettle)):
		}
	}
}

// scan looks once into every drop folder, and makes a task of each file that is ready.
func (s *Scanner) scan(ctx context.Context, settings *config.Settings) {
	s.previous = s.current
	s.current = findings{sightings: map[string]sighting{}, hasTask: map[string]bool{}, renamed: s.renames.news(), uploads: map[string][]fs.FileInfo{}}
	s.settle = settings.WatchSettle
	maps.DeleteFunc(s.complained, func(_ string, at time.Time) bool { return time.Since(at) > complainEvery })
	// A watch with a fault gets no definition here. It still matches its files, so that they wait for it
	// and no later watch takes them.
	definitions := map[Watch]int64{}
	byDir := map[string][]Watch{}
	for _, w := range Watches(settings) {
		byDir[w.Dir] = append(byDir[w.Dir], w)
		def, err := s.Definition(ctx, w.Definition)
		err = errors.Join(w.Prepare(), err)
		if err == nil {
			definitions[w] = def.ID
		}
		s.complain(ctx, w, err)
	}
	for _, watches := range byDir {
		if !slices.ContainsFunc(watches, func(w Watch) bool { return definitions[w] != 0 }) {
			continue
		}
		s.renames.watch(watches[0].Dir)
		f, err := readFolder(watches)
		if err != nil {
			s.complain(ctx, watches[0], err)
			continue
		}
		s.current.uploads[f.dir] = f.uploads
		s.complain(ctx, watches[0], s.recover(ctx, f, definitions))
		for _, a := range f.arrivals {
			path := filepath.Join(f.dir, a.Name())
			settled := s.settled(path, a.FileInfo)
			if f.due(a, settled) && definitions[a.watch] != 0 && ctx.Err() == nil && !beingWritten(path) {
				s.complain(ctx, a.watch, s.take(ctx, f, a, definitions[a.watch]))
			}
		}
	}
}

// keyPrefix starts the key of each file of a watch. The rest of a key has no dot.
func keyPrefix(w Watch) string { return url.QueryEscape(strings.ToLower(w.Definition)) + "." }

// take moves a file into a folder of its own in taken/, and gives it a task.
func (s *Scanner) take(ctx context.Context, f *folder, a arrival, definition int64) error {
	if !utf8.ValidString(a.Name()) {
		return fmt.Errorf("the name of the file %q is not UTF-8. Rename it", a.Name())
	}
	key := keyPrefix(a.watch) + strings.ToLower(rand.Text()[:16])
	from := filepath.Join(f.dir, a.Name())
	own := filepath.Join(f.dir, takenDir, key)
	to := filepath.Join(own, a.Name())
	if err := os.Mkdir(own, dirMode); err != nil {
		return unusable(errors.Unwrap(err)) // without the random path, so that it is one complaint
	}
	err := fs.ErrNotExist
	if unchanged(from, a.FileInfo) {
		err = rename(from, to)
	}
	if err != nil {
		_ = os.Remove(own)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // another node was first, or the sender has gone on
		}
		return unusable(fmt.Errorf("moving %s: %w", from, errors.Unwrap(err)))
	}
	if !unchanged(to, a.FileInfo) {
		return nil // it changed at the last moment, and has to settle where it now is
	}
	return errors.Join(f.removeReady(a.Name()), s.insert(ctx, a.watch, definition, key, to))
}

func (s *Scanner) insert(ctx context.Context, w Watch, definition int64, key, path string) error {
	id, err := s.Store.InsertDrop(ctx, store.Drop{Key: key, Dir: w.Dir, Path: path},
		store.NewTask{DefinitionID: definition, Comment: w.Comment, Priority: task.DefaultPriority, CreatedBy: "watch." + w.Definition})
	if err != nil {
		return err
	}
	s.current.hasTask[key] = true
	if id != 0 {
		s.Log.Info("a dropped file has become a task", logging.Event("drop.taken"), zap.Int64("task_id", id), zap.String("file", path))
		s.Wake()
	}
	return nil
}

// recover gives a task to each file in taken/ whose node did not get that far.
func (s *Scanner) recover(ctx context.Context, f *folder, definitions map[Watch]int64) error {
	entries, err := os.ReadDir(filepath.Join(f.dir, takenDir))
	if err != nil {
		return unusable(err)
	}
	for _, entry := range entries {
		key := entry.Name()
		if !entry.IsDir() {
			continue
		}
		hasTask := s.previous.hasTask[key]
		if !hasTask {
			if hasTask, err = s.Store.HasDrop(ctx, key); err != nil {
				return err
			}
		}
		s.current.hasTask[key] = hasTask
		if !hasTask {
			s.complain(ctx, f.watches[0], s.adopt(ctx, f, key, definitions))
		}
	}
	return nil
}

// adopt deals with a folder in taken/ that has no task. Its file gets one once it has settled, and an
// empty folder is removed once it is old.
func (s *Scanner) adopt(ctx context.Context, f *folder, key string, definitions map[Watch]int64) error {
	own := filepath.Join(f.dir, takenDir, key)
	taken, statErr := os.Lstat(own)
	files, err := os.ReadDir(own)
	err = errors.Join(statErr, err)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return unusable(err)
	}
	files = slices.DeleteFunc(files, func(e fs.DirEntry) bool { return unfinished(e.Name()) })
	if len(files) == 0 {
		if time.Since(taken.ModTime()) > abandonedAfter {
			_ = os.Remove(own) // this fails if the file has come after all
		}
		return nil
	}
	prefix := key[:strings.LastIndex(key, ".")+1]
	at := slices.IndexFunc(f.watches, func(w Watch) bool { return keyPrefix(w) == prefix })
	if at < 0 || len(files) > 1 || !files[0].Type().IsRegular() {
		return fmt.Errorf("%s has no task, and no watch of this folder has left it so. Move what is in it back to %s, or away", own, f.dir)
	}
	w := f.watches[at]
	name := files[0].Name()
	// A ready file from after the taking belongs to the next file of that name.
	if !slices.ContainsFunc(f.ready[name], func(ready fs.FileInfo) bool { return ready.ModTime().After(taken.ModTime()) }) {
		s.complain(ctx, w, f.removeReady(name))
		delete(f.ready, name)
	}
	path := filepath.Join(own, name)
	if info, err := os.Lstat(path); err == nil && s.settled(path, info) && definitions[w] != 0 && !beingWritten(path) {
		return s.insert(ctx, w, definitions[w], key, path)
	}
	return nil
}

// complain logs err, unless it is nil or has been logged lately.
func (s *Scanner) complain(ctx context.Context, w Watch, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	text := w.Definition + err.Error()
	if _, lately := s.complained[text]; lately {
		return
	}
	if s.complained == nil {
		s.complained = map[string]time.Time{}
	}
	s.complained[text] = time.Now()
	s.Log.Warn("a drop folder has a fault; its files wait", logging.Event("drop.fault"), zap.String("watch", w.Definition), zap.Error(err))
}
