package ops

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode"
)

const uploadsDir = "uploads"

// An Upload is a file that has come over the network, in a folder of its own below input/uploads.
type Upload struct {
	// Name is what <File> holds.
	Name, Path string
}

// SaveUpload stores a file under the name that its sender gave, as far as that is safe.
func (o *Ops) SaveUpload(name string, content io.Reader) (u *Upload, err error) {
	u = &Upload{Name: filepath.Join(uploadsDir, time.Now().Format("20060102-150405-")+strings.ToLower(rand.Text()[:10]), safeName(name))}
	u.Path = filepath.Join(o.inputDir(), u.Name)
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

func (u *Upload) folder() string {
	if u == nil {
		return ""
	}
	return filepath.Base(filepath.Dir(u.Path))
}

// removeSpentUploads removes the uploads that retention keeps no longer.
func (o *Ops) removeSpentUploads(ctx context.Context) error {
	spent, err := o.Store.SpentUploads(ctx, o.Config().Settings.Retention)
	if err != nil || len(spent) == 0 {
		return err
	}
	// The names come from the database, so they get no further than this folder.
	root, err := os.OpenRoot(filepath.Join(o.inputDir(), uploadsDir))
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
		} else if err := o.Store.ForgetUpload(ctx, u.TaskID); err != nil {
			return err
		}
	}
	return errors.Join(faults...)
}

func safeName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || runtime.GOOS == "windows" && strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, strings.NewReplacer("<<", "__", "]]>", "___").Replace(name))
	// The end is kept, for the extension chooses the reader.
	if name = strings.Trim(strings.ToValidUTF8(name[max(0, len(name)-200):], ""), ". "); name == "" {
		return "upload"
	}
	return name
}
