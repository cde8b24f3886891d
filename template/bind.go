package template

import (
	"fmt"
)

// A binder flattens a template's pieces into ops.
type binder struct {
	template  *Template
	sources   map[string]Source // by folded name
	omitEmpty bool
	ops       []op
	fixed     []byte // constant text that no op holds yet
	fixedSize int    // constant text in ops
}

func (b *binder) add(pieces []piece) error {
	for _, p := range pieces {
		var err error
		switch {
		case p.kind == placeholder:
			err = b.addValue(p)
		case p.kind == optional:
			err = b.addOptional(p.body)
		case p.kind == comma && b.omitEmpty:
			b.emit(op{kind: writeComma, comma: p.text})
		default:
			b.fixed = append(b.fixed, p.text...)
		}
		if err != nil {
			return err
		}
		if limit := b.template.limit; b.fixedSize+len(b.fixed) > limit {
			return fmt.Errorf("%s with its variables is over the limit of %s. Make them shorter", b.template.label, sizeText(limit))
		}
	}
	return nil
}

func (b *binder) addValue(p piece) error {
	switch source := b.sources[nameKey(p.text)]; source.kind {
	case field:
		b.emit(op{kind: writeField, column: source.path[0], place: p.place, label: source.label})
	case counter:
		b.emit(op{kind: writeCounter, base: source.base})
	case constant:
		value := *source.value
		if _, f := p.place.measure(value); f != nil {
			return fmt.Errorf("<<%s>> in %s cannot be written: %s %s", p.text, b.template.label, source.label, f.reason)
		}
		b.fixed, _ = p.place.append(b.fixed, value)
	}
	return nil
}

func (b *binder) addOptional(body []piece) error {
	if !b.omitEmpty {
		return b.add(body)
	}
	var columns []int
	for _, p := range body {
		if p.kind != placeholder {
			continue
		}
		switch source := b.sources[nameKey(p.text)]; {
		case source.kind == field:
			columns = append(columns, source.path[0])
		case source.kind == counter || source.value.Text != "":
			return b.add(body)
		}
	}
	if len(columns) == 0 {
		return nil
	}
	at := len(b.ops)
	b.emit(op{kind: skipIfEmpty, columns: columns})
	if err := b.add(body); err != nil {
		return err
	}
	b.flush()
	b.ops[at].skip = len(b.ops) - at - 1
	return nil
}

// emit adds an op, which takes over the constant text before it.
func (b *binder) emit(o op) {
	o.before = string(b.fixed)
	b.fixedSize += len(b.fixed)
	b.ops, b.fixed = append(b.ops, o), b.fixed[:0]
}

func (b *binder) flush() {
	if len(b.fixed) > 0 {
		b.emit(op{kind: writeNothing})
	}
}
