package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/datasource"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// An Input is what a step reads: a file, a query or, for a custom type, neither.
type Input struct {
	Type string
	// Name is what messages call it.
	Name  string
	Path  string
	Query *taskdef.Query

	open           input.Type
	datasourceName string
	datasource     config.Datasource
	roots          Roots
	source         input.Source
}

// locateInput finds the file or datasource, and the input type.
func locateInput(c taskdef.Comment, key []string, s *config.Settings, parts Parts) (in Input, err error) {
	in.datasourceName = "default"
	scheme, name, _ := strings.Cut(c.InputURL, ":")
	switch {
	case c.File != "":
		in.Path, err = filePath("File", c.File, InputDir(s))
	case strings.EqualFold(scheme, "datasource"):
		in.datasourceName = strings.TrimSpace(name)
	case c.InputURL != "":
		in.Path, err = filePath("InputURL", c.InputURL, InputDir(s))
	}
	if err != nil {
		return in, err
	}
	switch in.Type = strings.ToLower(c.InputType); {
	case in.Type != "":
	case in.Path == "":
		in.Type = "db"
	case s.ReaderQueue != "":
		in.Type = strings.ToLower(s.ReaderQueue)
	case isFlat(key):
		in.Type = "flat"
	default:
		in.Type = "csv"
	}
	if in.open = parts.Inputs[in.Type]; in.open == nil {
		return in, fmt.Errorf("there is no input type %s. Give one of %s as <InputType>",
			cmp.Or(c.InputType, s.ReaderQueue), strings.Join(slices.Sorted(maps.Keys(parts.Inputs)), ", "))
	}
	return in, nil
}

func isFlat(key []string) bool {
	return len(key) == 1 && strings.EqualFold(key[0], taskdef.NoTitleLine)
}

// complete adds what depends on all five layers.
func (in *Input) complete(c taskdef.Comment, key []string, s *config.Settings, builtins template.Builtins, wanted []string) error {
	in.roots = InputRoots(s)
	switch {
	case in.Path != "":
		in.Name = filepath.Base(in.Path)
	case in.Type == "db" || c.SQLOverride != "" || len(c.TaskParameters) > 0:
		query, err := c.Query(key, s.Search, builtins)
		if err != nil {
			return err
		}
		in.Name, in.Query = "the query", &query
		if in.datasource, err = searchable(in.datasourceName, s); err != nil {
			return err
		}
	default:
		in.Name = "the input " + in.Type
	}
	in.source = input.Source{Name: in.Name, Encoding: s.Input.Encoding, Delimiter: s.Input.Delimiter, Wanted: wanted}
	return nil
}

// searchable returns a datasource that a task row may query.
func searchable(name string, s *config.Settings) (config.Datasource, error) {
	ds, ok := s.Datasources[strings.ToLower(name)]
	switch {
	case !ok:
		return ds, fmt.Errorf("there is no datasource %s. Set datasource.%[1]s.url in Batch.properties, with a login that may read what tasks need", name)
	case !ds.Search && !strings.EqualFold(name, "default"):
		return ds, fmt.Errorf("task rows may not query the datasource %s. To allow it, set datasource.%[1]s.search=true in Batch.properties", ds.Name)
	}
	return ds, nil
}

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
	src := in.source
	if in.Path != "" {
		if r.file, err = in.roots.open(in.Path); err != nil {
			return err
		}
		r.closers = append(r.closers, r.file)
		if r.before, err = r.file.Stat(); err != nil {
			return err
		}
		r.sum = sha256.New()
		src.Data = io.TeeReader(r.file, r.sum)
	}
	if in.Query != nil {
		db, err := datasource.Open(in.datasource)
		if err != nil {
			return err
		}
		r.closers = append(r.closers, db)
		src.Query = func(ctx context.Context) (*sql.Rows, error) { return db.Query(ctx, *in.Query) }
	}
	if r.Reader, err = in.open(ctx, src); err != nil {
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
