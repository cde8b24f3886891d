package plan

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store/block"
	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// Writers are a step's requests and files, bound to the layout of its records. The SQL writers need
// their database for that, so they are bound apart.
type Writers struct {
	// Requests is nil for a step that sends none.
	Requests *Requests
	// Files get the records that succeeded, and SkipFiles those that failed.
	Files, SkipFiles []File
	// Skips says which writers of onSkip take a record.
	Skips *transform.Skips

	layout *block.Layout
}

// A File is a file that a step writes.
type File struct {
	output.Writer
	Path   string
	Roots  Roots
	Append bool
	// Lines is true for a file whose lines end in one LF byte.
	Lines bool
	// Gzip is true for a name that ends in .gz. The Writer itself writes plain bytes.
	Gzip bool
	// Spelled is the folder that the job names before the first placeholder. It is empty if there is none.
	Spelled string
	// Position is the writer's place in the step's list.
	Position int
}

// Bind makes the step's writers for records of a layout.
func (s *Step) Bind(ctx record.Context, layout *block.Layout, inputName string) (w *Writers, err error) {
	if slices.ContainsFunc(layout.When, func(at int) bool { return at >= 0 }) && len(layout.When) != len(s.Spec.Write) {
		return nil, s.Spec.Errorf("the step was staged with %d writers, some with `when`, and now has %d. Put them back as they were", len(layout.When), len(s.Spec.Write))
	}
	w = &Writers{layout: layout}
	src := s.Sources(ctx, layout.Fields, inputName)
	if at := slices.IndexFunc(s.Spec.Write, func(w taskdef.Write) bool { return w.Submit != nil }); at >= 0 && len(layout.Fields) > 0 {
		if w.Requests, err = s.Submit.bind(src); err != nil {
			return nil, s.at(s.Spec.Write[at].At, err)
		}
		if err := checkCaptureColumns(&s.Settings.Submitter, layout.Columns(), inputName); err != nil {
			return nil, s.at(s.Spec.Write[at].At, err)
		}
		w.Requests.Writer = at
	}
	paths := map[string]bool{}
	if w.Files, err = s.bindFiles(s.Spec.Write, src, paths); err != nil {
		return nil, err
	}
	if w.Skips, err = transform.CompileSkips(s.Spec.OnSkip, layout, ctx, s.Functions()); err != nil {
		return nil, err
	}
	w.SkipFiles, err = s.bindFiles(s.Spec.OnSkip, s.Sources(ctx, layout.SkipFields(), inputName), paths)
	return w, err
}

func (s *Step) bindFiles(writes []taskdef.Write, src template.Sources, paths map[string]bool) (files []File, err error) {
	p := s.plan
	for i, w := range writes {
		if w.File == nil {
			continue
		}
		f := File{Append: w.File.Append, Lines: w.File.Encoding == "" && w.File.Copybook == nil, Position: i}
		base := p.writerBase(w.File)
		roots := Roots{p.file.Settings.OutputRoots, "output.roots"}
		if f.Path, f.Roots, err = s.jobPath(w.File.Name, base, roots.with(p.Folder), s.sources(src.Context)); err != nil {
			return nil, s.at(w.At, err)
		}
		f.Gzip = strings.EqualFold(filepath.Ext(f.Path), ".gz")
		if spelled, _, open := strings.Cut(w.File.Name, "<<"); open {
			if f.Spelled = filepath.Dir(spelled + "x"); !filepath.IsAbs(f.Spelled) {
				f.Spelled = filepath.Join(base, f.Spelled)
			}
		}
		if paths[f.Path] {
			return nil, w.Errorf("two writers of the step write %s. Give each its own file", f.Path)
		}
		if p.reserved(f.Path) {
			return nil, w.Errorf("%s is kept for the task's own results. Give the file another name", f.Path)
		}
		paths[f.Path] = true
		spec := output.Spec{Options: w.File.Options, Sources: src, Time: p.order.Task.DueAt}
		if f.Writer, err = p.parts.Outputs[w.File.Type](spec); err != nil && len(src.Schema) == 0 {
			f.Writer = emptyWriter{}
		} else if err != nil {
			return nil, s.at(w.At, fmt.Errorf("%s: %w", w.File.Type, err))
		}
		files = append(files, f)
	}
	return files, nil
}

// reserved reports whether a path is the task's summary, a step's folder or one of its result files.
func (p *Plan) reserved(path string) bool {
	rel, err := filepath.Rel(p.Folder, path)
	first, _, _ := strings.Cut(rel, string(filepath.Separator))
	return err == nil && (first == "summary.json" || p.Step(first) != nil && (first == rel || resultFile.MatchString(filepath.ToSlash(rel))))
}

var resultFile = regexp.MustCompile(`^[^/]+/((succeeded|failed|in-doubt|pending|valid)\.csv|output\.log)$`)

// Check returns a *record.Reject for a record that one of the writers cannot take.
func (w *Writers) Check(rec *record.Record) error {
	if r := w.Requests; r != nil && w.layout.Takes(r.Writer, rec.Values) {
		if err := r.Check(rec); err != nil {
			return err
		}
	}
	for i := range w.Files {
		if f := &w.Files[i]; w.layout.Takes(f.Position, rec.Values) {
			if err := f.Check(rec); err != nil {
				return err
			}
		}
	}
	return nil
}

// An emptyWriter writes the file of an input with no title and no record, where the real writer misses its columns.
type emptyWriter struct{}

func (emptyWriter) Check(*record.Record) error                          { return nil }
func (emptyWriter) Write(io.Writer, output.Records, output.Place) error { return nil }
