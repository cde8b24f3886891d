package transform

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// The limits of one group, which is held in memory.
const (
	maxGroupRows  = 100_000
	maxGroupBytes = 16 << 20
)

// groupField is the name of the list of a group's rows.
const groupField = "group"

// A grouper gathers runs of rows with equal keys.
type grouper struct {
	at     taskdef.At
	typing *typing
	keys   []record.Member
	// leading marks keys that are the first columns, which a wrong number of fields cannot shift.
	leading bool

	// seen gives the start of every group so far, by the hash of its key.
	seen map[uint64]place
	seed maphash.Seed
	// ahead is the group after the one last returned, as far as it has been read.
	ahead group
	rec   record.Record
	rows  int64
	ended bool
}

type row struct {
	raw, typed []record.Value
	key        string
	line       int64
	at         place
	size       int
	reject     *record.Reject
	// stray marks a bad row whose key cannot be relied on.
	stray bool
}

type group struct {
	// first is the first row with a key to rely on or, failing that, the first row.
	first      row
	line       int64
	raw, typed []record.Value
	size       int
	reject     *record.Reject
}

func newGrouper(by []taskdef.Text, t *typing) (*grouper, record.Schema, error) {
	g := &grouper{at: by[0].At, typing: t, leading: true, seen: map[uint64]place{}, seed: maphash.MakeSeed()}
	var fields record.Schema
	for _, name := range by {
		m, err := scalarColumn(t.schema, name.At, "groupBy", name.Value)
		if err != nil {
			return nil, nil, err
		}
		if record.Fold(m.Name) == record.Fold(groupField) {
			return nil, nil, name.Errorf("groupBy names %s, which is also the name of the list of a group's rows. Rename the column", m.Name)
		}
		if slices.Contains(fields.Names(), m.Name) {
			return nil, nil, name.Errorf("groupBy names %s twice. Remove one", m.Name)
		}
		g.keys = append(g.keys, m)
		g.leading = g.leading && m.Path[0] < len(by)
		fields = append(fields, record.Field{Name: m.Name, Kind: m.Field.Kind})
	}
	return g, append(fields, record.ListOf(groupField, t.schema)), nil
}

// next returns the next group, or io.EOF.
func (g *grouper) next(read func(*record.Record) error) (group, error) {
	current := g.ahead
	g.ahead = group{}
	// strays holds bad rows until the next good one shows which group they lie in.
	var strays []row
	straySize := 0
	for !g.ended {
		r, err := g.row(read)
		if errors.Is(err, io.EOF) {
			g.ended = true
			break
		}
		if err != nil {
			return group{}, err
		}
		same := current.raw != nil && r.key == current.first.key
		if r.stray && !same {
			strays = append(strays, r)
			straySize += r.size
		} else {
			if !same {
				if err := g.start(r); err != nil {
					return group{}, err
				}
			}
			if !same && current.raw != nil {
				g.divide(&current, strays, r)
				return current, nil
			}
			current.add(strays...)
			current.add(r)
			strays, straySize = nil, 0
		}
		if len(current.raw)+len(strays) > maxGroupRows || current.size+straySize > maxGroupBytes {
			return group{}, g.at.Errorf("the group that reaches %s of the input has more than %d rows or %d MiB. Group by more fields, or load the rows and group them in SQL", r.at, maxGroupRows, maxGroupBytes>>20)
		}
	}
	current.add(strays...)
	if current.raw == nil {
		return group{}, io.EOF
	}
	return current, nil
}

// divide ends the current group, and starts the next with r. The bad rows between them go to the next if they
// all have its key. Otherwise they may belong to either, so both groups are rejected.
func (g *grouper) divide(current *group, strays []row, r row) {
	if at := slices.IndexFunc(strays, func(s row) bool { return s.key != r.key }); at >= 0 {
		current.add(strays...)
		g.ahead.reject = &record.Reject{
			Code:   strays[at].reject.Code,
			Reason: fmt.Sprintf("%s may belong to this group, and its key cannot be read: %s", strays[at].at, strays[at].reject.Reason),
		}
	} else {
		g.ahead.add(strays...)
	}
	g.ahead.add(r)
}

// start notes that a group begins with r, and fails if an earlier one had the same key.
func (g *grouper) start(r row) error {
	hash := maphash.String(g.seed, r.key)
	if before, ok := g.seen[hash]; ok {
		var names []string
		for _, key := range g.keys {
			names = append(names, key.Name)
		}
		return g.at.Errorf("the input is not grouped: %s has the key of the group that starts at %s, with other keys between. Sort it by %s", r.at, before, strings.Join(names, ", "))
	}
	g.seen[hash] = r.at
	return nil
}

func (gr *group) add(rows ...row) {
	for _, r := range rows {
		if gr.raw == nil {
			gr.line = r.line
		}
		if gr.raw == nil || gr.first.stray && !r.stray {
			gr.first = r
		}
		gr.raw = append(gr.raw, record.Value{Items: r.raw})
		gr.typed = append(gr.typed, record.Value{Items: r.typed})
		gr.size += r.size
		if r.reject != nil && gr.reject == nil {
			gr.reject = &record.Reject{Code: r.reject.Code, Reason: fmt.Sprintf("%s rejects its whole group: %s", r.at, r.reject.Reason)}
		}
	}
}

func (g *grouper) row(read func(*record.Record) error) (row, error) {
	unreadable, err := rejectOf(read(&g.rec))
	if err != nil {
		return row{}, err
	}
	g.rows++
	r := row{line: g.rec.Line, at: placeOf(g.rec.Line, g.rows)}
	r.raw = deepCopy(g.rec.Values, &r.size)
	r.typed = r.raw
	if len(g.typing.fields) > 0 {
		r.typed = slices.Clone(r.raw)
	}
	r.reject, err = g.typing.apply(r.typed, r.at)
	if unreadable != nil {
		r.reject = unreadable
		r.stray = !g.leading
	} else if err != nil {
		return row{}, err
	}
	key := make([]byte, 0, 64)
	for _, m := range g.keys {
		text := m.Path.Get(r.typed).Text
		if r.reject != nil {
			r.stray = r.stray || strings.TrimSpace(text) == "" || g.mistyped(m.Path, r.raw)
		}
		// 1.50 and 1.5 are the same key.
		if m.Field.Kind == record.Decimal && strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	r.key = string(key)
	return r, nil
}

// mistyped reports whether the column at a path does not fit what `fields` declares for it.
func (g *grouper) mistyped(path record.Path, raw []record.Value) bool {
	for _, f := range g.typing.fields {
		if slices.Equal(f.path, path) {
			_, bad := f.parser.parseValue(path.Get(raw))
			return bad != nil
		}
	}
	return false
}

// deepCopy keeps values that the reader will write over, and adds their text to size.
func deepCopy(values []record.Value, size *int) []record.Value {
	values = slices.Clone(values)
	for i := range values {
		*size += len(values[i].Text) + 1
		values[i].Items = deepCopy(values[i].Items, size)
	}
	return values
}
