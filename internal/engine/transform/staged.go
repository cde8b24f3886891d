package transform

import (
	"mdmbatch/internal/store/block"
	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// Skips tests the `when` of the writers of onSkip. It is for one goroutine.
type Skips struct {
	// Layout is that of a failed record after Judge.
	Layout   block.Layout
	pipeline *Pipeline
}

// CompileSkips checks those conditions against the fields of the failed records of a layout.
func CompileSkips(onSkip []taskdef.Write, layout *block.Layout, ctx record.Context, own Functions) (*Skips, error) {
	if len(layout.Fields) == 0 {
		onSkip = nil // an input with no title has no columns to check against, and no record
	}
	p, err := Compile(&taskdef.Step{Write: onSkip}, layout.SkipFields(), ctx, own)
	if err != nil {
		return nil, err
	}
	return &Skips{p.layout, p}, nil
}

// Judge adds the verdicts to a record of Layout.SkipRecords.
func (s *Skips) Judge(rec *record.Record) error {
	s.pipeline.widen(rec)
	if _, reject := s.pipeline.process(rec.Values); reject != nil {
		return problem.Errorf("a when of onSkip cannot be tested on record %d: %s. A failed record may hold anything, so test _reason_code first, and restart the task", rec.No, problem.Quote(reject.Reason))
	}
	return nil
}

// Sums adds up a step's `totals` again, over some of its staged records.
type Sums struct{ pipeline *Pipeline }

// NewSums starts the sums of the named fields at zero.
func NewSums(layout *block.Layout, names []string) (*Sums, error) {
	b := builder{Pipeline: &Pipeline{layout: *layout, env: env{ctx: record.Context{}}}, scope: scope{fields: withKinds(layout.Fields, innerKind)}}
	for _, name := range names {
		if err := b.total(taskdef.Text{Value: name}); err != nil {
			return nil, err
		}
	}
	return &Sums{b.Pipeline}, nil
}

// Add counts a record that staging has accepted, and so has numbers where they are needed.
func (s *Sums) Add(rec *record.Record) {
	p := s.pipeline
	p.env.values = rec.Values
	for i := range p.totals {
		v, _ := p.totals[i].run(&p.env)
		p.totals[i].sum.add(v.Text)
	}
}

// Totals returns the sums, keyed as Context.Totals is.
func (s *Sums) Totals() map[string]string {
	s.pipeline.Finish()
	return s.pipeline.env.ctx.Totals()
}
