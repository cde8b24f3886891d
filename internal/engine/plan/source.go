package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/copybook"
	"mdmbatch/input"
	"mdmbatch/taskdef"
)

const copybookType = "copybook"

// TypeFor returns the input type of a file for which none is named.
func TypeFor(path string, in *config.Input) string {
	switch {
	case in.Layout != "":
		return copybookType
	case len(in.Columns) > 0 && in.Columns[0].From > 0:
		return "fixed"
	}
	return input.TypeFor(path)
}

// SourceOf returns how a file is read: as a job's reader says and, where that is silent, as the
// settings do. layout is nil for a file that has none.
func SourceOf(read *taskdef.Read, in config.Input, layout *copybook.Layout) input.Source {
	if read.File != "" {
		// A task describes its own file, and must not make a job skip part of another.
		in = config.Input{Encoding: in.Encoding, Delimiter: in.Delimiter}
	}
	src := input.Source{
		Encoding: cmp.Or(read.Encoding, in.Encoding), Delimiter: cmp.Or(read.Delimiter, in.Delimiter), Sheet: cmp.Or(read.Sheet, in.Sheet),
		Columns: orList(read.Columns, in.Columns), Bytes: read.Bytes || in.Bytes, Skip: cmp.Or(read.Skip, in.Skip),
	}
	if layout == nil {
		return src
	}
	own, set := cmp.Or(read.Copybook, &taskdef.Copybook{}).Options, in.Copybook
	src.Copybook = &copybook.Options{
		Layout: layout, RecordFormat: cmp.Or(own.RecordFormat, set.RecordFormat), RecordLength: cmp.Or(own.RecordLength, set.RecordLength),
		Segments: orList(own.Segments, set.Segments), DependingOn: cmp.Or(own.DependingOn, set.DependingOn),
		RDWByteOrder: cmp.Or(own.RDWByteOrder, set.RDWByteOrder), RDWExcludesItself: own.RDWExcludesItself || set.RDWExcludesItself,
		Floats: cmp.Or(own.Floats, set.Floats), ByteOrder: cmp.Or(own.ByteOrder, set.ByteOrder), AsText: orList(own.AsText, set.AsText),
	}
	return src
}

func orList[T any](list, otherwise []T) []T {
	if len(list) > 0 {
		return list
	}
	return otherwise
}

// planSource settles how the step's file is read, so that a bad layout is found before any effect.
func (s *Step) planSource(read *taskdef.Read) (err error) {
	var layout *copybook.Layout
	switch {
	case read.Copybook != nil:
		layout, err = ReadLayout(s.plan.beside(read.Copybook.File))
	case s.layers.InputType == copybookType:
		layout, err = taskLayout(&s.Settings.Settings)
	}
	if s.source = SourceOf(read, s.Settings.Input, layout); layout == nil {
		return err
	}
	if s.source.Skip > 0 {
		return errors.New("the input type copybook skips no records. Remove input.skip; a job takes a header off with `control`")
	}
	return s.source.Copybook.Check(s.source.Encoding)
}

// planLayout gives a copybook writer its layout.
func (p *Plan) planLayout(f *taskdef.File) (err error) {
	o := f.Layout.Options
	if o.Layout, err = ReadLayout(p.beside(f.Layout.File)); err != nil {
		return err
	}
	f.Copybook = &o
	return o.Check(f.Encoding)
}

// ReadLayout parses a copybook that someone trusted has named.
func ReadLayout(path string) (*copybook.Layout, error) {
	text, err := ReadText(path, copybook.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the layout: %w", err)
	}
	return copybook.Parse(filepath.Base(path), text)
}

// layoutExtensions are those that a layout may have among the administrator's files. A fault in a layout
// is quoted in the task's reason, and other files there hold passwords.
var layoutExtensions = []string{".cpy", ".cbl", ".cob", ".cpb", ".copybook"}

// taskLayout parses the copybook of input.layout, which a task row may have set.
func taskLayout(s *config.Settings) (*copybook.Layout, error) {
	name, properties := s.Input.Layout, filepath.Join(s.Home, "properties")
	if name == "" {
		return nil, errors.New("the input type copybook needs a layout. Set input.layout to the copybook's file, such as customer.cpy in properties/")
	}
	paths := []string{name}
	if !filepath.IsAbs(name) {
		paths = []string{filepath.Join(properties, name), filepath.Join(JobsDir(s), name), filepath.Join(InputDir(s), name)}
	}
	roots := InputRoots(s).with(JobsDir(s)).with(properties)
	for _, path := range paths {
		_, rel, err := roots.Locate(path)
		if err != nil {
			return nil, fmt.Errorf("input.layout: %w", err)
		}
		if _, err := os.Stat(path); err != nil {
			continue
		}
		if _, _, err := InputRoots(s).Locate(path); err != nil && !slices.Contains(layoutExtensions, strings.ToLower(filepath.Ext(rel))) {
			return nil, fmt.Errorf("input.layout: a copybook in properties/ or jobs/ must end in one of %s. Rename %s", strings.Join(layoutExtensions, ", "), name)
		}
		f, err := roots.open(path)
		if err != nil {
			return nil, fmt.Errorf("input.layout: %w", err)
		}
		text, err := readText(f, copybook.MaxSize)
		if err != nil {
			return nil, err
		}
		return copybook.Parse(filepath.Base(path), text)
	}
	return nil, fmt.Errorf("input.layout: there is no %s. Put the copybook there, or correct its name, and restart the task", strings.Join(paths, " or "))
}
