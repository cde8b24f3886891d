package plan

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"

	"mdmbatch/input"
	"mdmbatch/internal/datasource"
)

// A Reading is an open input.
type Reading struct {
	input.Reader
	closers []io.Closer
	file    *os.File
	before  fs.FileInfo
	sum     hash.Hash
}

// Open starts to read.
func (in *Input) Open(ctx context.Context) (*Reading, error) {
	r := &Reading{}
	if err := r.open(ctx, in); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reading) open(ctx context.Context, in *Input) (err error) {
	src, open := in.source, in.open
	if in.Path != "" {
		if r.file, err = in.roots.open(in.Path); err != nil {
			return err
		}
		r.closers = append(r.closers, r.file)
		if r.before, err = r.file.Stat(); err != nil {
			return err
		}
		r.sum = sha256.New()
		src.Data, src.File = io.TeeReader(r.file, r.sum), io.NewSectionReader(r.file, 0, r.before.Size())
	}
	if in.Query != nil {
		db, err := datasource.Open(in.datasource)
		if err != nil {
			return err
		}
		r.closers = append(r.closers, db)
		src.Query = func(ctx context.Context) (*sql.Rows, error) { return db.Query(ctx, *in.Query) }
		if len(in.fetch) > 0 {
			open = func(ctx context.Context, _ input.Source) (input.Reader, error) {
				return db.Read(ctx, *in.Query, in.fetch)
			}
		}
	}
	if r.Reader, err = open(ctx, src); err != nil {
		return err
	}
	r.closers = append(r.closers, r.Reader)
	return nil
}

// Finish is called after the last record. It returns the SHA-256 of a file.
func (r *Reading) Finish() (string, error) {
	if r.file == nil {
		return "", nil
	}
	if _, err := io.Copy(r.sum, r.file); err != nil {
		return "", err
	}
	after, err := r.file.Stat()
	if err != nil {
		return "", err
	}
	if after.Size() != r.before.Size() || !after.ModTime().Equal(r.before.ModTime()) {
		return "", fmt.Errorf("%s changed while it was being read. Wait until it is complete, and restart the task", after.Name())
	}
	return hex.EncodeToString(r.sum.Sum(nil)), nil
}

// Close frees the reader and what it reads.
func (r *Reading) Close() (err error) {
	for _, c := range slices.Backward(r.closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}
