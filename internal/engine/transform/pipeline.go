// Package transform does what a step of a job file says about its records between the reader and the
// writers: typed fields, groupBy, process, when and totals, and the step's hooks. It does no I/O, and
// its arithmetic is exact.
package transform

import (
	"errors"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
)

// The codes of rejects.
const (
	codeType       = "FIELD_TYPE"
	codeRequired   = "REQUIRED"
	codeRule       = "VALIDATION"
	codeExpression = "EXPRESSION"
)

// A Pipeline transforms the records of one run of a step. It is for one goroutine.
type Pipeline struct {
	layout block.Layout
	// inputs is the number of the input's columns, and width that of a staged record's values.
	inputs, width int
	typing        *typing
	grouper       *grouper
	// kept holds the columns whose text as read lies after the fields.
	kept    []int
	actions []action
	whens   []when
	// alwaysTaken marks a step that has a writer with no `when`, or no writer.
	alwaysTaken bool
	totals      []total

	env  env
	undo []change
}

// An action does one part of `process`. The record goes on while it is Ready.
type action func(values []record.Value) (block.State, *record.Reject)

// A when is the condition of a writer, and the position of its verdict among a staged record's values.
type when struct {
	expression
	at int
}

type total struct {
	expression
	key string
	// pending is the value of the last record, until that is accepted.
	pending string
	sum     sum
}

// A change is what the context held before an assignment.
type change struct {
	key    string
	before record.Scalar
	wasSet bool
}

// Layout says what the values are that Next gives.
func (p *Pipeline) Layout() block.Layout { return p.layout }

// Next fills out's Line and Values with the next record, whatever its state. The function read has the
// contract of input.Reader's Read. The error is io.EOF after the last record; any other fails the step.
func (p *Pipeline) Next(read func(*record.Record) error, out *record.Record) (block.State, *record.Reject, error) {
	p.undo = p.undo[:0]
	var reject *record.Reject
	var err error
	if p.grouper == nil {
		reject, err = p.nextRow(read, out)
	} else {
		reject, err = p.nextGroup(read, out)
	}
	if err != nil || reject != nil {
		return block.Rejected, reject, err
	}
	state, reject := p.process(out.Values)
	if reject != nil {
		p.Undo()
	}
	return state, reject, p.env.fault
}

func (p *Pipeline) nextRow(read func(*record.Record) error, out *record.Record) (*record.Reject, error) {
	out.Values = out.Values[:min(len(out.Values), p.inputs)]
	reject, err := rejectOf(read(out))
	if err != nil {
		return nil, err
	}
	p.widen(out)
	for _, column := range p.kept {
		out.Values[p.layout.Raw[column]] = out.Values[column]
	}
	if reject != nil {
		return reject, nil
	}
	return p.typing.apply(out.Values, placeOf(out.Line, out.No))
}

func (p *Pipeline) nextGroup(read func(*record.Record) error, out *record.Record) (*record.Reject, error) {
	g, err := p.grouper.next(read)
	if err != nil {
		return nil, err
	}
	out.Line, out.Values = g.line, out.Values[:0]
	for _, key := range p.grouper.keys {
		out.Values = append(out.Values, *key.Path.Get(g.first.typed))
	}
	out.Values = append(out.Values, record.Value{Items: g.typed})
	p.widen(out)
	out.Values[p.layout.Raw[0]] = record.Value{Items: g.raw}
	return g.reject, nil
}

func (p *Pipeline) widen(out *record.Record) {
	for len(out.Values) < p.width {
		out.Values = append(out.Values, null)
	}
}

// rejectOf tells a reader's reject from its other errors.
func rejectOf(err error) (*record.Reject, error) {
	if reject, ok := errors.AsType[*record.Reject](err); ok {
		return reject, nil
	}
	return nil, err
}

func (p *Pipeline) process(values []record.Value) (block.State, *record.Reject) {
	p.env.values = values
	for _, act := range p.actions {
		if state, reject := act(values); state != block.Ready {
			return state, reject
		}
	}
	taken := p.alwaysTaken
	for i := range p.whens {
		w := &p.whens[i]
		v, reject := w.run(&p.env)
		if reject != nil {
			return block.Rejected, reject
		}
		if isTrue(v) {
			values[w.at] = record.Value{} // Anything but NULL says that the writer takes the record.
			taken = true
		}
	}
	if !taken {
		return block.Filtered, nil
	}
	for i := range p.totals {
		v, reject := p.totals[i].run(&p.env)
		if reject != nil {
			return block.Rejected, reject
		}
		p.totals[i].pending = v.Text
	}
	return block.Ready, nil
}

// Accept counts in the totals the Ready record that Next gave last.
func (p *Pipeline) Accept(*record.Record) {
	for i := range p.totals {
		p.totals[i].sum.add(p.totals[i].pending)
	}
}

// Undo takes back what the record that Next gave last assigned to job.x and step.x.
func (p *Pipeline) Undo() {
	for i := len(p.undo) - 1; i >= 0; i-- {
		if c := p.undo[i]; c.wasSet {
			p.env.ctx[c.key] = c.before
		} else {
			delete(p.env.ctx, c.key)
		}
	}
	p.undo = p.undo[:0]
}

// Finish puts the totals into the context. Assignments are there already.
func (p *Pipeline) Finish() {
	for i := range p.totals {
		t := &p.totals[i]
		p.env.ctx[t.key] = record.Scalar{Kind: t.Kind, Text: numberText(t.sum.value())}
	}
}
