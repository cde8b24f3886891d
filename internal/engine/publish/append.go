package publish

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/output"
	"mdmbatch/record"
)

// errNothingNew leaves a file as it is.
var errNothingNew = errors.New("nothing to append")

// appendTo adds to a file the records that it does not have yet. The file is copied, added to and
// renamed, so an addition is there whole or not at all. Its place and checksum are stored first, and
// after a crash they tell which.
func (p *Publisher) appendTo(ctx context.Context, step *store.Step, f plan.File, records output.Records) error {
	dir, name, err := place(f)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.LockDir, fmt.Sprintf("%x.append", sha256.Sum256([]byte(filepath.Join(dir, name))))))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if step.Facts.Appends == nil {
		step.Facts.Appends = map[string]*store.Append{}
	}
	if step.Facts.Appends[f.Path] == nil {
		step.Facts.Appends[f.Path] = &store.Append{}
	}
	state := step.Facts.Appends[f.Path]
	err = p.inFolder(ctx, f.Roots, dir, "", func(in *folder) error {
		if err := draftAddition(in, name, f, state, records); err != nil {
			return err
		}
		return p.Run.Save(ctx, step)
	})
	if err == nil {
		*state = store.Append{Records: state.Intent.Records, Once: true}
	} else if !errors.Is(err, errNothingNew) {
		return err
	}
	return p.Run.Save(ctx, step)
}

// draftAddition drafts the old file with the new records after it, and notes that as the intent.
func draftAddition(in *folder, name string, f plan.File, state *store.Append, records output.Records) error {
	d, err := in.create(name)
	if err != nil {
		return err
	}
	add := &store.Addition{}
	if old, err := in.root.Open(name); err == nil {
		defer old.Close()
		if state.Intent != nil && holds(old, state.Intent) {
			*state = store.Append{Records: state.Intent.Records, Once: true}
		}
		if err := checkOld(old, f); err != nil {
			return err
		}
		if add.Offset, err = copyOld(d, old, f); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	add.Records = slices.Clone(state.Records)
	fresh := func(yield func(*record.Record, error) bool) {
		for rec, err := range records {
			if err == nil && state.Records.Has(rec.No) {
				continue
			} else if err == nil {
				add.Records.Add(rec.No)
			}
			if !yield(rec, err) {
				return
			}
		}
	}
	at, sum := output.Start, sha256.New()
	if add.Offset > 0 {
		at = output.AfterOthers
	}
	write := func(w io.Writer) error { return f.Write(w, fresh, at) }
	if err := errors.Join(packed(io.MultiWriter(d, sum), f, write), d.Flush()); err != nil {
		return err
	}
	if state.Once && add.Records.Len() == state.Records.Len() {
		state.Intent = nil
		return errNothingNew
	}
	end, err := d.file.Seek(0, io.SeekCurrent)
	add.Length, add.SHA256, state.Intent = end-add.Offset, hex.EncodeToString(sum.Sum(nil)), add
	return err
}

func holds(f *os.File, a *store.Addition) bool {
	sum := sha256.New()
	n, err := io.Copy(sum, io.NewSectionReader(f, a.Offset, a.Length))
	return err == nil && n == a.Length && hex.EncodeToString(sum.Sum(nil)) == a.SHA256
}

// copyOld starts a draft with the old file's content and mode, and ends its last line if that is open.
func copyOld(d *draft, old *os.File, f plan.File) (size int64, err error) {
	info, err := old.Stat()
	if err != nil {
		return 0, err
	}
	if err := d.file.Chmod(info.Mode().Perm()); err != nil {
		return 0, err
	}
	last, err := lastByte(old, info.Size(), f)
	if err != nil || len(last) == 0 {
		return 0, err
	}
	if size, err = io.Copy(d.file, old); err != nil || !f.Lines || last[0] == '\n' {
		return size, err
	}
	if err := packed(d.file, f, func(w io.Writer) error {
		_, err := io.WriteString(w, "\n")
		return err
	}); err != nil {
		return 0, err
	}
	return d.file.Seek(0, io.SeekCurrent)
}
