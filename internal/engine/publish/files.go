package publish

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/output"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// writeFiles writes the files of a step's writers.
func (p *Publisher) writeFiles(ctx context.Context, step *store.Step, w *plan.Writers) error {
	write := func(f plan.File, records output.Records) (err error) {
		if !f.Append {
			if err = p.replace(ctx, f, records); !slices.Contains(step.Facts.Written, f.Path) {
				step.Facts.Written = append(step.Facts.Written, f.Path)
			}
		} else {
			err = p.appendTo(ctx, step, f, records)
		}
		if err != nil {
			return problem.Errorf("%s: %w", f.Path, err)
		}
		return nil
	}
	for _, f := range w.Files {
		if err := write(f, p.succeeded(ctx, step, f.Position)); err != nil {
			return err
		}
	}
	for _, f := range w.SkipFiles {
		if err := write(f, p.skipped(ctx, step, f, w.Skips)); err != nil {
			return err
		}
	}
	return nil
}

// place returns the folder and the name of a file, with links followed.
func place(f plan.File) (dir, name string, err error) {
	root, rel, err := f.Roots.Locate(f.Path)
	return filepath.Join(root, filepath.Dir(rel)), filepath.Base(rel), err
}

func (p *Publisher) replace(ctx context.Context, f plan.File, records output.Records) error {
	dir, name, err := place(f)
	if err != nil {
		return err
	}
	return p.inFolder(ctx, f.Roots, dir, "", func(in *folder) error {
		d, err := in.create(name)
		if err != nil {
			return err
		}
		return packed(d, f, func(w io.Writer) error { return f.Write(w, records, output.Start) })
	})
}

// succeeded returns the records that succeeded and that the writer at a position takes.
func (p *Publisher) succeeded(ctx context.Context, step *store.Step, writer int) output.Records {
	return func(yield func(*record.Record, error) bool) {
		var rec record.Record
		for f, err := range fates(ctx, p.Run, step, true) {
			if err != nil {
				yield(nil, err)
				return
			}
			if f.outcome != task.RecordSucceeded {
				continue
			}
			if f.Decode(&rec); step.Facts.Layout.Takes(writer, rec.Values) && !yield(&rec, nil) {
				return
			}
		}
	}
}

// skipped returns the records that failed, as the writers of onSkip see them.
func (p *Publisher) skipped(ctx context.Context, step *store.Step, to plan.File, skips *transform.Skips) output.Records {
	return func(yield func(*record.Record, error) bool) {
		for f, err := range fates(ctx, p.Run, step, false) {
			if err != nil {
				yield(nil, err)
				return
			}
			if f.outcome != task.RecordFailed {
				continue
			}
			for rec := range step.Facts.Layout.SkipRecords(f.Entry, f.failure.Code, f.failure.Reason) {
				if err := skips.Judge(rec); err != nil {
					yield(nil, err)
					return
				}
				if !skips.Layout.Takes(to.Position, rec.Values) {
					continue
				}
				if err := to.Check(rec); err != nil {
					yield(nil, problem.Errorf("onSkip cannot write record %d: %w", rec.No, err))
					return
				}
				if !yield(rec, nil) {
					return
				}
			}
		}
	}
}
