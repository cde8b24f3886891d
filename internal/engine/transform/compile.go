package transform

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"mdmbatch/internal/store/block"
	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// Compile checks a step against the columns of its input and the names in ctx, which already holds what
// `before` sets. The pipeline reads and writes ctx.
func Compile(step *taskdef.Step, input record.Schema, ctx record.Context, own Functions) (*Pipeline, error) {
	if err := Check(step, own); err != nil {
		return nil, err
	}
	if len(input) == 0 {
		// A file with no title and no record has no columns to check against.
		p := &Pipeline{typing: &typing{}, alwaysTaken: true, env: env{ctx: ctx}}
		for _, name := range step.Totals {
			p.totals = append(p.totals, total{expression: expression{node: constant(record.Integer, "0")}, key: totalKey(name)})
		}
		return p, nil
	}
	// step.sum may start as the integer 0 and then take decimals, which changes the kind of the expressions
	// that read it. So the step is compiled again until no kind changes. That ends, since kinds only widen.
	assigned := map[string]record.Kind{}
	for {
		before := maps.Clone(assigned)
		b := builder{
			Pipeline: &Pipeline{inputs: len(input), env: env{ctx: ctx}},
			scope:    scope{ctx: ctx, functions: own, assigned: assigned, set: map[string]bool{}},
		}
		if err := b.build(step, input); err != nil {
			return nil, err
		}
		if maps.Equal(before, assigned) {
			return b.Pipeline, nil
		}
	}
}

// A builder makes a Pipeline. Its scope's fields change as it goes through `process`.
type builder struct {
	*Pipeline
	scope scope
	// changed holds the positions of the fields that are typed or set.
	changed []int
	rules   int
}

func (b *builder) build(step *taskdef.Step, input record.Schema) (err error) {
	if b.typing, err = newTyping(step.Fields, input); err != nil {
		return err
	}
	b.scope.fields = b.typing.schema
	if len(step.GroupBy) > 0 {
		if b.grouper, b.scope.fields, err = newGrouper(step.GroupBy, b.typing); err != nil {
			return err
		}
	}
	for _, a := range step.Process {
		if err := b.action(a); err != nil {
			return err
		}
	}
	b.arrange(input)
	b.alwaysTaken = len(step.Write) == 0
	verdicts := slices.Repeat([]int{-1}, len(step.Write))
	for i, w := range step.Write {
		if w.When.Value == "" {
			b.alwaysTaken = true
			continue
		}
		x, err := b.scope.compile(w.When, asBoolean)
		if err != nil {
			return err
		}
		verdicts[i] = b.addValue()
		b.whens = append(b.whens, when{x, verdicts[i]})
		b.layout.When = verdicts
	}
	for _, name := range step.Totals {
		if err := b.total(name); err != nil {
			return err
		}
	}
	return nil
}

// addValue makes room for one more value after the fields of a staged record, and returns its position.
func (b *builder) addValue() int {
	b.width++
	return b.width - 1
}

// arrange lays out a staged record: its fields, and then a copy of each column that the step changes, since
// result files show the input as it was read.
func (b *builder) arrange(input record.Schema) {
	b.layout.Fields = withKinds(b.scope.fields, outerKind)
	b.width = len(b.layout.Fields)
	if b.grouper != nil {
		b.layout.Input = input
		b.layout.Grouped = true
		// The list of rows follows the keys. It serves as the rows as read too, unless the step changes them.
		b.layout.Raw = []int{len(b.grouper.keys)}
		if len(b.typing.fields) > 0 || slices.Contains(b.changed, len(b.grouper.keys)) {
			b.layout.Raw[0] = b.addValue()
		}
		return
	}
	for _, f := range b.typing.fields {
		b.changed = append(b.changed, f.path[0])
	}
	if len(b.changed) == 0 {
		return
	}
	b.layout.Input = input
	for column := range input {
		at := column
		if slices.Contains(b.changed, column) {
			b.kept = append(b.kept, column)
			at = b.addValue()
		}
		b.layout.Raw = append(b.layout.Raw, at)
	}
}

func (b *builder) action(a taskdef.Action) error {
	for _, set := range a.Set {
		assign := b.setField
		if isVariable(record.Fold(set.Name)) {
			assign = b.setVariable
		}
		if err := assign(set); err != nil {
			return err
		}
	}
	condition, otherwise := a.Filter, block.Filtered
	var broken *record.Reject
	if a.Rule.Value != "" {
		condition, otherwise = a.Rule, block.Rejected
		broken = &record.Reject{Code: codeRule, Reason: cmp.Or(a.Reason, "the rule "+a.Rule.Value+" does not hold")}
		// Failures are counted by code, so each rule has its own.
		b.rules++
		if b.rules > 1 {
			broken.Code += "_" + strconv.Itoa(b.rules)
		}
	}
	if condition.Value == "" {
		return nil
	}
	x, err := b.scope.compile(condition, asBoolean)
	e := &b.env
	b.actions = append(b.actions, func([]record.Value) (block.State, *record.Reject) {
		v, reject := x.run(e)
		switch {
		case reject != nil:
			return block.Rejected, reject
		case isTrue(v):
			return block.Ready, nil
		}
		return otherwise, broken
	})
	return err
}

func (b *builder) setField(a taskdef.Assignment) error {
	x, err := b.scope.compile(a.Expression, nil)
	if err != nil {
		return err
	}
	// Earlier expressions keep the kinds that they saw.
	fields := withKinds(b.scope.fields, sameKind)
	m, err := lookup(fields, a.Name)
	switch {
	case err != nil:
		return a.Expression.Errorf("set: %w", err)
	case m.Field == nil && strings.Contains(a.Name, "."):
		return a.Expression.Errorf("set names %s, which is not job.x, step.x or a column. A new field's name has no dot. The columns are %s", a.Name, problem.Quote(columns(fields)))
	case m.Field == nil:
		fields = append(fields, record.Field{Name: a.Name})
		m = record.Member{Path: record.Path{len(fields) - 1}, Field: &fields[len(fields)-1]}
	case inList(fields, m.Path):
		return a.Expression.Errorf("set names %s, which is part of a list. Set a new field", a.Name)
	}
	if x.Kind != nothing || m.Field.Nested() {
		m.Field.Kind, m.Field.Fields = x.Kind, x.Fields
	}
	b.scope.fields = fields
	b.changed = append(b.changed, m.Path[0])
	e := &b.env
	b.actions = append(b.actions, func(values []record.Value) (block.State, *record.Reject) {
		e.readAbsent = false
		v, reject := x.run(e)
		if reject != nil {
			return block.Rejected, reject
		}
		// upper(NAME) of a line that has no NAME must not erase a stored name, any more than NAME itself does.
		if v.Null && e.readAbsent {
			v.Origin = record.Absent
		}
		store(fields, values, m.Path, v)
		return block.Ready, nil
	})
	return nil
}

func (b *builder) setVariable(a taskdef.Assignment) error {
	key := record.Fold(a.Name)
	x, err := b.scope.compile(a.Expression, func(c *compiler, n node) node {
		held := b.scope.kindOf(key)
		kind, ok := common(held, n.Kind)
		if !ok {
			return c.fail("%s cannot take %s, as it holds %s. Give it a first value of the right kind in before", a.Name, kindName(n.Kind), kindName(held))
		}
		b.scope.assigned[key] = kind
		b.scope.set[key] = true
		if n.number == nil {
			return c.as(n, kind)
		}
		// One NULL would otherwise wipe a running sum without a word.
		return scalar(kind, func(e *env) record.Value {
			v := n.eval(e)
			if v.Null {
				e.fail(a.Name + " would become NULL, as a value in its arithmetic is empty. Write (FIELD ?? 0)")
			}
			return v
		})
	})
	p := b.Pipeline
	b.actions = append(b.actions, func([]record.Value) (block.State, *record.Reject) {
		v, reject := x.run(&p.env)
		if reject != nil {
			return block.Rejected, reject
		}
		before, wasSet := p.env.ctx[key]
		p.undo = append(p.undo, change{key, before, wasSet})
		p.env.ctx[key] = record.Scalar{Kind: outerKind(x.Kind), Text: v.Text, Null: v.Null}
		return block.Ready, nil
	})
	return err
}

func totalKey(name taskdef.Text) string { return record.TotalsPrefix + record.Fold(name.Value) }

// total adds up a field or, after groupBy, a column of the rows.
func (b *builder) total(name taskdef.Text) error {
	c := compiler{scope: &b.scope}
	var n node
	m, err := scalarColumn(b.scope.fields, name.At, "totals", name.Value)
	if err == nil {
		n = c.addable(field(m))
	} else {
		if !b.layout.Grouped {
			return err
		}
		rows := c.compile(&ast.IdentifierNode{Value: groupField})
		n = sumOf(&c, []node{c.member(rows, []string{name.Value})})
	}
	if c.err != nil {
		return name.Errorf("totals: %w", c.err)
	}
	b.totals = append(b.totals, total{expression: expression{n, "totals"}, key: totalKey(name)})
	return nil
}
