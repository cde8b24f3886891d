package stage

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"

	"mdmbatch/input"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/sqldb"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// A Reading is an open input, which gives rows as they are: unnumbered and unchecked.
type Reading struct {
	input.Reader
	closers []io.Closer

	// file is nil unless a file is read. opened describes it as it was then, and sum has seen all that was read.
	file   *os.File
	opened fs.FileInfo
	sum    hash.Hash
}

// StartReading opens the file, or runs the query, that a plan describes.
func StartReading(ctx context.Context, in *plan.Input) (*Reading, error) {
	r := &Reading{}
	if err := r.open(ctx, in); err != nil {
		_ = r.Close()
		return nil, notAnEnd(err)
	}
	return r, nil
}

// Read is the reader's Read. Only io.EOF itself ends the input, and no other error that it returns wraps that.
func (r *Reading) Read(rec *record.Record) error {
	err := r.Reader.Read(rec)
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
		return err
	}
	return notAnEnd(err)
}

// notAnEnd takes io.EOF out of a failure's chain, and keeps its words. A reader whose server hangs up returns
// such an error, and callers would take it for the end of the input.
func notAnEnd(failure error) error {
	if !errors.Is(failure, io.EOF) {
		return failure
	}
	return problem.Restore(failure.Error(), problem.Of(failure).Marks())
}

func (r *Reading) open(ctx context.Context, in *plan.Input) (err error) {
	src, newReader := in.Source, in.NewReader
	if in.Path != "" {
		if err := r.openFile(in, &src); err != nil {
			return err
		}
	}
	if in.Query != nil {
		db, err := sqldb.OpenSource(in.Datasource)
		if err != nil {
			return err
		}
		r.closers = append(r.closers, db)
		src.Query = func(ctx context.Context) (*sql.Rows, error) { return db.Query(ctx, *in.Query) }
		src.ColumnType = db.ColumnType
		if len(in.Fetch) > 0 {
			newReader = func(ctx context.Context, _ input.Source) (input.Reader, error) {
				return db.Read(ctx, *in.Query, fetchesOf(in.Fetch))
			}
		}
	}
	if r.Reader, err = newReader(ctx, src); err != nil {
		return err
	}
	r.closers = append(r.closers, r.Reader)
	return nil
}

func (r *Reading) openFile(in *plan.Input, src *input.Source) (err error) {
	if r.file, err = in.Roots.Open(in.Path); err != nil {
		return err
	}
	r.closers = append(r.closers, r.file)
	if r.opened, err = r.file.Stat(); err != nil {
		return err
	}
	r.sum = sha256.New()
	src.Data = io.TeeReader(r.file, r.sum)
	src.File = io.NewSectionReader(r.file, 0, r.opened.Size())
	return nil
}

func fetchesOf(planned []plan.Fetch) (fetches []sqldb.Fetch) {
	for _, f := range planned {
		fetches = append(fetches, sqldb.Fetch{Name: f.Name, Query: f.Query, On: f.On, Fetch: fetchesOf(f.Fetch)})
	}
	return fetches
}

// Finish is called after the last record. It returns the SHA-256 of a file.
func (r *Reading) Finish() (string, error) {
	if r.file == nil {
		return "", nil
	}
	// The reader may have left some of the file unread, or have read it through Source.File.
	if _, err := io.Copy(r.sum, r.file); err != nil {
		return "", err
	}
	now, err := r.file.Stat()
	if err != nil {
		return "", err
	}
	if now.Size() != r.opened.Size() || !now.ModTime().Equal(r.opened.ModTime()) {
		return "", problem.Errorf("%s changed while it was being read. Wait until it is complete, and restart the task", now.Name())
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
