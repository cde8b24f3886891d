package home

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
)

// An Upload is a task's own copy of its file, in a folder of its own below input/uploads. It has come
// over the network, or was made when the task was submitted.
type Upload struct {
	// Name is what <File> holds.
	Name, Path string
}

// uploadFolder matches the names that NewUpload gives.
var uploadFolder = regexp.MustCompile(`^\d{8}-\d{6}-[a-z2-7]{10}$`)

// NewUpload returns a place that no task has had. It makes nothing there.
func (h *Home) NewUpload(fileName string) *Upload {
	folder := time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:10])
	name := filepath.Join(plan.UploadsDir, folder, fileName)
	return &Upload{Name: name, Path: filepath.Join(h.InputDir(), name)}
}

// Fill makes the upload a copy of a file.
func (u *Upload) Fill(path string) error {
	err := CopyFile(path, u.Path)
	if err != nil {
		u.Discard()
	}
	return err
}

// SaveUpload stores a file under the name that its sender gave, as far as that is safe.
func (h *Home) SaveUpload(name string, content io.Reader) (u *Upload, err error) {
	u = h.NewUpload(SafeName(name))
	if err := os.MkdirAll(filepath.Dir(u.Path), 0o750); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(u.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err == nil {
		_, err = io.Copy(f, content)
		err = errors.Join(err, f.Sync(), f.Close())
	}
	if err != nil {
		u.Discard()
		return nil, err
	}
	return u, nil
}

// Discard removes an upload that no task reads. It does nothing for nil.
func (u *Upload) Discard() {
	if u != nil {
		_ = os.RemoveAll(filepath.Dir(u.Path))
	}
}

// Folder returns the name of the upload's folder, as the task's row holds it. It is empty for nil.
func (u *Upload) Folder() string {
	if u == nil {
		return ""
	}
	return filepath.Base(filepath.Dir(u.Path))
}

// RemoveSpentUploads removes the uploads that retention keeps no longer.
func (h *Home) RemoveSpentUploads(ctx context.Context) error {
	spent, err := h.Store.SpentUploads(ctx, h.Settings().Retention)
	if err != nil {
		return err
	}
	stray, err := h.strayUploads(ctx)
	return errors.Join(err, h.removeUploads(ctx, append(spent, stray...)))
}

// strayUploads returns the uploads that no task has, as after its row was deleted or a submit was killed.
// A young one is left alone, since its task may be about to be inserted.
func (h *Home) strayUploads(ctx context.Context) (stray []store.Upload, err error) {
	entries, _ := os.ReadDir(filepath.Join(h.InputDir(), plan.UploadsDir)) // a home need have none
	folders, err := h.Store.UploadFolders(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(folders)
	keep := max(h.Settings().Retention.Failed, 24*time.Hour)
	for _, entry := range entries {
		if _, owned := slices.BinarySearch(folders, entry.Name()); owned || !uploadFolder.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keep {
			stray = append(stray, store.Upload{Folder: entry.Name()})
		}
	}
	return stray, nil
}

func (h *Home) removeUploads(ctx context.Context, spent []store.Upload) error {
	if len(spent) == 0 {
		return nil
	}
	// The names come from the database, so they get no further than this folder.
	root, err := os.OpenRoot(filepath.Join(h.InputDir(), plan.UploadsDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	var faults []error
	for _, u := range spent {
		if err := root.RemoveAll(u.Folder); err != nil {
			faults = append(faults, err)
		} else if err := h.Store.ForgetUpload(ctx, u.TaskID); err != nil {
			return err
		}
	}
	return errors.Join(faults...)
}

// SafeName returns the last part of a path, without what a file system or a definition comment would trip on.
func SafeName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || runtime.GOOS == "windows" && strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, strings.NewReplacer("<<", "__", "]]>", "___").Replace(name))
	// The end is kept, for the extension chooses the reader.
	name = strings.Trim(strings.ToValidUTF8(name[max(0, len(name)-200):], ""), ". ")
	if name == "" {
		return "upload"
	}
	return name
}
