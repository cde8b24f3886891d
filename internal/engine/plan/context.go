package plan

import (
	"maps"
	"slices"

	"mdmbatch/record"
	"mdmbatch/template"
)

// A <<requestId>> reads as the task's id, the step's place and the record's number.
const (
	requestsPerTask = 100_000_000_000
	requestsPerStep = 1_000_000_000
)

// Context returns a copy of a stored context, with today's params and the task's folder in it.
func (p *Plan) Context(stored record.Context) record.Context {
	ctx := record.Context{}
	maps.Copy(ctx, stored)
	maps.Copy(ctx, p.params)
	if p.folderVariable != "" {
		ctx[p.folderVariable] = record.Scalar{Text: p.Folder}
	}
	return ctx
}

// NeedsFolder reports whether the steps can name the task's folder, which must then be claimed before the
// first of them runs. Otherwise the folder is not made until there are results to write.
func (p *Plan) NeedsFolder() bool { return p.folderVariable != "" }

// Sources returns what placeholders stand for in records of a schema.
func (s *Step) Sources(ctx record.Context, schema record.Schema, inputName string) template.Sources {
	src := s.sources(ctx)
	src.Schema = schema
	src.Input = inputName
	return src
}

// sources returns what placeholders can stand for in a step, besides a record's fields.
func (s *Step) sources(ctx record.Context) template.Sources {
	p := s.plan
	src := template.Sources{
		Variables: slices.Clone(p.variables),
		Builtins: template.Builtins{
			TaskID:        p.order.Task.ID,
			ProcessID:     p.order.Task.ProcessID,
			RequesterName: s.Settings.RequesterName,
			RequestBase:   p.order.Task.ID*requestsPerTask + int64(s.position)*requestsPerStep,
			Due:           p.due,
		},
	}
	// An empty context is left out, so that it does not take names such as job.ID away from the columns.
	if len(ctx) > 0 {
		src.Context = ctx
	}
	for name, value := range p.taskHeaders() {
		src.Variables = append(src.Variables, template.Variable{Name: name, Value: value})
	}
	return src
}
