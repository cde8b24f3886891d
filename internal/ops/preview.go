package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/copybook"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// MaxPreview is the most records that a preview holds.
const MaxPreview = 10_000

// A PreviewRequest names a file and says how to read it.
type PreviewRequest struct {
	// Type is empty to choose the reader as a task would.
	File, Type string
	// Settings are input.* settings. Here input.layout is any path.
	Settings []config.Assignment
	Records  int
}

// A Preview is the start of a file, as a task would read it.
type Preview struct {
	Type string
	// Layout is nil but for a mainframe file.
	Layout  *copybook.Layout
	Schema  record.Schema
	Records []PreviewRecord
	// More is true if the file goes on after Records.
	More bool
}

// A PreviewRecord is a record and, if the reader rejects it, the reason.
type PreviewRecord struct {
	record.Record
	Reject *record.Reject
}

// PreviewFile reads the first records of a file. It needs no home. With an error that puts the whole
// file in doubt it also returns what it knows by then, since a layout's offsets help to find the cause.
func PreviewFile(ctx context.Context, parts plan.Parts, r PreviewRequest) (p *Preview, err error) {
	var settings config.Settings
	for _, a := range r.Settings {
		a.Apply(&settings)
	}
	p = &Preview{Type: cmp.Or(strings.ToLower(r.Type), plan.TypeFor(r.File, &settings.Input))}
	switch {
	case parts.Inputs[p.Type] == nil:
		return nil, WrongCall("there is no input type %s. Use one of %s", p.Type, strings.Join(slices.Sorted(maps.Keys(parts.Inputs)), ", "))
	case r.Records < 0 || r.Records > MaxPreview:
		return nil, WrongCall("a preview shows 0 to %d records", MaxPreview)
	case (p.Type == "copybook") != (settings.Input.Layout != ""):
		return nil, WrongCall("the input type copybook needs --layout, and no other takes it")
	}
	info, err := os.Stat(r.File)
	if err != nil {
		return nil, WrongCall("cannot read the file: %w", err)
	} else if !info.Mode().IsRegular() {
		return nil, WrongCall("%s is a folder or a device. Name a file", r.File)
	}
	if settings.Input.Layout != "" {
		if p.Layout, err = plan.ReadLayout(settings.Input.Layout); errors.Is(err, os.ErrNotExist) {
			return nil, CallError{err}
		} else if err != nil {
			return nil, err
		}
	}
	f, err := os.Open(r.File)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", err)
	}
	defer f.Close()
	src := plan.SourceOf(&taskdef.Read{}, settings.Input, p.Layout)
	src.Name, src.Data, src.File = filepath.Base(r.File), f, io.NewSectionReader(f, 0, info.Size())
	reader, err := parts.Inputs[p.Type](ctx, src)
	if err != nil {
		return p, err
	}
	defer reader.Close()
	p.Schema = reader.Schema()
	return p, p.read(reader.Read, r.Records)
}

func (p *Preview) read(read func(*record.Record) error, most int) error {
	for {
		var rec PreviewRecord
		err := read(&rec.Record)
		rec.Reject, _ = errors.AsType[*record.Reject](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && rec.Reject == nil:
			return err
		case len(p.Records) == most:
			p.More = true
			return nil
		}
		rec.No, rec.Values = int64(len(p.Records)+1), cloneValues(rec.Values)
		p.Records = append(p.Records, rec)
	}
}

// cloneValues outlasts the next Read, which may reuse the items of groups and lists.
func cloneValues(values []record.Value) []record.Value {
	values = slices.Clone(values)
	for i := range values {
		values[i].Items = cloneValues(values[i].Items)
	}
	return values
}
