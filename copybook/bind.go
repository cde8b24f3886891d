package copybook

import (
	"slices"
	"strconv"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// A binding ties an item to the field that fills it.
type binding struct {
	*item
	// field is nil for a group, and for an item that nothing fills. An array's is a list.
	field *record.Field
	// path starts at the record or, inside a list, at a slice of the list's one item.
	path    record.Path
	members [][]*binding
	// each fills an array's items from a list; numbered does so from fields such as PHONE_1.
	each     *binding
	numbered []*binding
	// used says that some field fills the item or a part of it.
	used bool
}

// A scope lists fields by the Fold of their own names.
type scope map[string][]candidate

// A candidate is a field, with the folded names of the groups around it.
type candidate struct {
	record.Member
	groups []string
}

// add lists the fields, at any depth of groups. The parts of a dotted name count as groups too.
func (s scope) add(fields record.Schema, groups []string, path record.Path) scope {
	for i := range fields {
		f := &fields[i]
		at := append(slices.Clone(path), i)
		names := slices.Concat(groups, strings.Split(record.Fold(f.Name), "."))
		last := len(names) - 1
		if f.Kind == record.Group {
			s.add(f.Fields, names, at)
		} else {
			s[names[last]] = append(s[names[last]], candidate{record.Member{Name: strings.Join(names, "."), Path: at, Field: f}, names[:last]})
		}
	}
	return s
}

type binder struct {
	*format
	groups map[string]bool
}

// lookup returns the field of a name that shares most groups with the item. A field does not answer if
// it lies in a group that the layout has, but not around this item.
func (b *binder) lookup(s scope, it *item, name string) (found record.Member, err error) {
	var around []string
	for g := it.parent; g != nil; g = g.parent {
		around = append(around, record.Fold(g.name))
	}
	const unfit = -2 // below any best
	best := -1
	for _, c := range s[record.Fold(name)] {
		shared := 0
		for _, g := range c.groups {
			if g != "" && slices.Contains(around, g) {
				shared++
			} else if b.groups[g] {
				shared = unfit
				break
			}
		}
		if shared == best {
			err = problem.Errorf("%s of %s could be the field %s or the field %s. Rename one of them", name, b.name, problem.Quote(found.Name), problem.Quote(c.Name))
		} else if shared > best {
			found = c.Member
			best = shared
			err = nil
		}
	}
	return found, err
}

// maxNumbered is the most items of an array that flat fields can fill.
const maxNumbered = 1000

// bind ties an item to fields whose names end in suffix. Unless it is optional, each named part needs one.
func (b *binder) bind(it *item, s scope, suffix string, optional bool) (*binding, error) {
	if it.occurs == 0 {
		return b.bindOne(it, s, suffix, optional)
	}
	to := &binding{item: it}
	if it.slot < 0 {
		return to, nil
	}
	m, err := b.lookup(s, it, it.name+suffix)
	if err != nil {
		return nil, err
	}
	if m.Field != nil && m.Field.Kind == record.List {
		inner := slices.Clone(m.Field.Fields)
		if !it.group() && inner[0].Kind != record.Group {
			inner[0].Name = it.name
		}
		to.field = m.Field
		to.path = m.Path
		to.used = true
		to.each, err = b.bindOne(it, scope{}.add(inner, nil, nil), "", optional)
		return to, err
	}
	for i := range min(it.occurs, maxNumbered) {
		one, err := b.bindOne(it, s, suffix+"_"+strconv.Itoa(i+1), optional || i > 0)
		if err != nil {
			return nil, problem.Errorf("%s is an array, and the records have no list of that name: %w", it.name, err)
		}
		if !one.used {
			break
		}
		to.numbered = append(to.numbered, one)
		to.used = true
	}
	return to, nil
}

// bindOne is bind for an item that is no array, or for one item of an array.
func (b *binder) bindOne(it *item, s scope, suffix string, optional bool) (*binding, error) {
	to := &binding{item: it}
	for _, area := range it.areas {
		var views []*binding
		for _, member := range area {
			view, err := b.bind(member, s, suffix, optional || len(area) > 1)
			if err != nil {
				return nil, err
			}
			views = append(views, view)
			to.used = to.used || view.used
		}
		// One view of a REDEFINES is enough. If none has a field, binding the first again gives the error.
		if len(area) > 1 && !optional && !slices.ContainsFunc(views, func(v *binding) bool { return v.used }) {
			if _, err := b.bind(area[0], s, suffix, false); err != nil {
				return nil, err
			}
		}
		to.members = append(to.members, views)
	}
	if it.group() || it.slot < 0 {
		return to, nil
	}
	m, err := b.lookup(s, it, it.name+suffix)
	to.field = m.Field
	to.path = m.Path
	to.used = m.Field != nil
	switch {
	case err != nil:
		return nil, err
	case m.Field == nil && !optional && !it.counts:
		return nil, problem.Errorf("%s has %s, and the records have no field %s. Add the field, or make it FILLER", b.name, it.name, it.name+suffix)
	case m.Field != nil && m.Field.Nested():
		return nil, problem.Errorf("the field %s is a list, and in %s it has no OCCURS. Add that, or name another field so", m.Name, b.name)
	}
	return to, nil
}

// filled reports whether the record has a value for any part of the item.
func (b *binding) filled(values []record.Value) bool {
	if b.field != nil {
		v := b.path.Get(values)
		return v.Text != "" || len(v.Items) > 0
	}
	has := func(part *binding) bool { return part.filled(values) }
	anyViewHas := func(views []*binding) bool { return slices.ContainsFunc(views, has) }
	return slices.ContainsFunc(b.numbered, has) || slices.ContainsFunc(b.members, anyViewHas)
}
