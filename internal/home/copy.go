package home

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"mdmbatch/problem"
)

// CopyFile makes the copy appear whole or not at all.
func CopyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return problem.WrongCall.Errorf("cannot read the input: %w", err)
	}
	defer src.Close()
	return copyOpenFile(src, to)
}

func copyOpenFile(src *os.File, to string) (err error) {
	part := filepath.Join(filepath.Dir(to), "."+filepath.Base(to)+".part")
	defer func() {
		if err != nil {
			_ = os.Remove(part)
			err = fmt.Errorf("cannot copy %s into %s, so no task was submitted: %w", src.Name(), filepath.Dir(to), err)
		}
	}()
	before, err := src.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	dst, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	err = errors.Join(err, dst.Sync(), dst.Close())
	if err != nil {
		return err
	}
	if err := checkUnchanged(src, before); err != nil {
		return err
	}
	return os.Rename(part, to)
}

func checkUnchanged(f *os.File, before fs.FileInfo) error {
	after, err := f.Stat()
	if err != nil {
		return err
	}
	if before.Mode().IsRegular() && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		return problem.Conflict.Errorf("it changed while it was being read. Wait until it is complete")
	}
	return nil
}
