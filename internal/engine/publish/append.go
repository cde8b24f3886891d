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

// appendTo adds to a file the records that it does not have yet. The file is copied, added to and renamed,
// so an addition is there whole or not at all. Before the rename, the addition's offset and checksum are stored
// as the intent. After a crash, looking for those bytes in the file tells whether the rename took place.
func (p *Publisher) appendTo(ctx context.Context, step *store.Step, f plan.File, records output.Records) error {
	dir, name, err := locate(f)
	if err != nil {
		return err
	}
	// Tasks that append to one file take turns, or one's copy would lack what the other has added.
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
		markAppended(state)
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
	if add.Offset, err = startFromOld(d, in.root, name, f, state); err != nil {
		return err
	}
	add.Records = slices.Clone(state.Records)
	missing := func(yield func(*record.Record, error) bool) {
		for rec, err := range records {
			if err == nil {
				if state.Records.Has(rec.No) {
					continue
				}
				add.Records.Add(rec.No)
			}
			if !yield(rec, err) {
				return
			}
		}
	}
	at := output.Start
	if add.Offset > 0 {
		at = output.AfterOthers
	}
	sum := sha256.New()
	write := func(w io.Writer) error { return f.Write(w, missing, at) }
	if err := errors.Join(writeContent(io.MultiWriter(d, sum), f, write), d.Flush()); err != nil {
		return err
	}
	// The first addition is made even with no record, for the sake of its title line or header.
	if state.Once && add.Records.Len() == state.Records.Len() {
		state.Intent = nil
		return errNothingNew
	}
	end, err := d.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	add.Length = end - add.Offset
	add.SHA256 = hex.EncodeToString(sum.Sum(nil))
	state.Intent = add
	return nil
}

// startFromOld copies the file as it is, if there is one, into the draft, and returns where the addition starts.
// If the file shows that a run which crashed has carried out its intent, those records are noted as appended.
func startFromOld(d *draft, dir *os.Root, name string, f plan.File, state *store.Append) (offset int64, err error) {
	old, err := dir.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer old.Close()
	if state.Intent != nil && hasAddition(old, state.Intent) {
		markAppended(state)
	}
	if err := checkOld(old, f); err != nil {
		return 0, err
	}
	return copyOld(d, old, f)
}

// markAppended notes that the intent has been carried out.
func markAppended(state *store.Append) {
	*state = store.Append{Records: state.Intent.Records, Once: true, Doubted: state.Doubted}
}

func hasAddition(f *os.File, a *store.Addition) bool {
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
	if size, err = io.Copy(d.file, old); err != nil {
		return 0, err
	}
	if !f.Lines || last[0] == '\n' {
		return size, nil
	}
	if err := writeContent(d.file, f, func(w io.Writer) error {
		_, err := io.WriteString(w, "\n")
		return err
	}); err != nil {
		return 0, err
	}
	return d.file.Seek(0, io.SeekCurrent)
}
