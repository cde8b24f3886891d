package datasource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"mdmbatch/input"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// MaxChildren is the most rows that one record may fetch, over all its lists.
const MaxChildren = 50_000

// A batch of rows ends at whichever of these it reaches first.
const (
	batchRows  = 1000
	batchBytes = 2 << 20
)

// A Fetch attaches to each row, as the list Name, the rows of Query that match it.
type Fetch struct {
	Name  string
	Query taskdef.Query
	On    []taskdef.Match
	Fetch []Fetch
}

// Read streams the rows of q with the lists that fetch names. It runs one query for each fetch and batch
// of parents, all in one snapshot.
func (s *Source) Read(ctx context.Context, q taskdef.Query, fetch []Fetch) (input.Reader, error) {
	if len(fetch) == 0 {
		return input.DB(ctx, input.Source{Query: func(ctx context.Context) (*sql.Rows, error) { return s.Query(ctx, q) }})
	}
	snap, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	r := &fetchReader{snapshot: snap}
	if r.root, err = newLevel(snap, Fetch{Query: q, Fetch: fetch}); err == nil {
		err = r.root.cursor.open(r.root.statement, q.Args)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

type fetchReader struct {
	*snapshot
	root *level
}

func (r *fetchReader) Schema() record.Schema { return r.root.schema }

func (r *fetchReader) Read(rec *record.Record) error {
	if next, err := r.root.peek(); err != nil {
		return err
	} else if next == nil {
		return io.EOF
	}
	var t tally
	values, err := r.root.take(&t)
	if err != nil {
		return err
	}
	rec.Line, rec.Values = 0, append(rec.Values[:0], values...)
	if t.overLimit() {
		clear(rec.Values[len(r.root.columns):])
		return &record.Reject{Code: "RECORD_SIZE", Reason: fmt.Sprintf(
			"the row fetches %d rows and has %d bytes with them, and the limits are %d rows and %d MiB. Fetch fewer rows or columns",
			t.rows-1, t.size, MaxChildren, record.MaxSize>>20)}
	}
	if t.reject != nil {
		return t.reject
	}
	return nil
}

// A tally sums up the rows of one record.
type tally struct {
	rows, size int
	reject     *record.Reject
}

func (t *tally) overLimit() bool { return t.rows-1 > MaxChildren || t.size > record.MaxSize }

// A level reads the rows of one query, a batch at a time. The rows of a child come in the order of their
// parents, so a level holds one batch however many children those parents have.
type level struct {
	name      string // empty for the root
	statement string
	args      []taskdef.Arg
	columns   []queryColumn
	schema    record.Schema // the columns, and then a list for each child
	children  []*level
	// keys is empty for the root.
	keys []key

	cursor cursor
	batch  []row
	next   int
}

// A key is a pair of columns that must be equal.
type key struct{ child, parent int }

func newLevel(snap *snapshot, f Fetch) (*level, error) {
	l := &level{name: f.Name, args: f.Query.Args, cursor: snap.newCursor()}
	var err error
	if l.statement, err = f.Query.Statement(); err != nil {
		return nil, err
	}
	if l.schema, l.columns, err = snap.describe(l.statement, l.args); err != nil {
		return nil, err
	}
	for _, f := range f.Fetch {
		if err := l.addChild(snap, f); err != nil {
			return nil, fmt.Errorf("fetch %s: %w", f.Name, err)
		}
	}
	return l, nil
}

func (l *level) addChild(snap *snapshot, f Fetch) error {
	if slices.ContainsFunc(l.schema, func(c record.Field) bool { return record.Fold(c.Name) == record.Fold(f.Name) }) {
		return errors.New("the parent has a column or another fetch of that name. Rename one of them")
	}
	if len(f.On) == 0 {
		return errors.New("nothing says which rows belong to a parent. Add on: {CHILD_COLUMN: PARENT_COLUMN}")
	}
	child, err := newLevel(snap, f)
	if err != nil {
		return err
	}
	for _, m := range f.On {
		var k key
		if k.child, err = child.find(m.Child, "its query"); err != nil {
			return err
		}
		if k.parent, err = l.find(m.Parent, "the parent's query"); err != nil {
			return err
		}
		child.keys = append(child.keys, k)
	}
	child.statement = snap.restrict(child)
	l.children, l.schema = append(l.children, child), append(l.schema, record.ListOf(f.Name, child.schema))
	// A run with no keys shows a fault of the statement before any record is read.
	return child.openFor(l)
}

func (l *level) find(name, query string) (int, error) {
	columns := l.schema[:len(l.columns)]
	at, err := columns.Find(name)
	if err == nil && at < 0 {
		err = fmt.Errorf("%s has no column %s, only %v. Select it, or correct `on`", query, name, columns.Names())
	}
	return at, err
}

// openFor starts the query for the children of the parent's batch.
func (l *level) openFor(parent *level) error {
	keys := make([][]*string, len(l.keys))
	for i, k := range l.keys {
		keys[i] = make([]*string, len(parent.batch))
		for n, row := range parent.batch {
			keys[i][n] = keyText(row.values[k.parent], parent.columns[k.parent], l.columns[k.child])
		}
	}
	args, err := l.cursor.keyArgs(keys)
	if err != nil {
		return err
	}
	l.batch, l.next = l.batch[:0], 0
	return l.cursor.open(l.statement, slices.Concat(l.args, args))
}

// peek returns the next row, or nil after the last.
func (l *level) peek() (*row, error) {
	if l.next == len(l.batch) {
		if err := l.readBatch(); err != nil || len(l.batch) == 0 {
			return nil, err
		}
	}
	return &l.batch[l.next], nil
}

func (l *level) readBatch() (err error) {
	l.next = 0
	if l.batch, err = l.cursor.read(l.batch[:0]); err != nil || len(l.batch) == 0 {
		return err
	}
	for i := 0; i < len(l.batch) && len(l.keys) > 0; i++ {
		r := &l.batch[i]
		if r.parent, err = strconv.Atoi(r.values[0].Text); err != nil {
			return err
		}
		r.size, r.values = r.size-len(r.values[0].Text), r.values[1:]
	}
	for _, child := range l.children {
		if err := child.openFor(l); err != nil {
			return fmt.Errorf("fetch %s: %w", child.name, err)
		}
	}
	return nil
}

// take returns the row that peek has shown, with its lists. Past the limit, children are only counted.
func (l *level) take(t *tally) ([]record.Value, error) {
	at, r := l.next, &l.batch[l.next]
	l.next++
	t.rows, t.size = t.rows+1, t.size+r.size
	if t.reject == nil && r.reject != nil {
		if t.reject = r.reject; l.name != "" {
			t.reject.Reason = "in the list " + l.name + ", " + r.reject.Reason
		}
	}
	values := r.values
	r.values = nil // the batch must not keep the lists alive
	for _, child := range l.children {
		var list record.Value
		for {
			next, err := child.peek()
			if err != nil {
				return nil, fmt.Errorf("fetch %s: %w", child.name, err)
			}
			if next == nil || next.parent != at {
				break
			}
			item, err := child.take(t)
			if err != nil {
				return nil, err
			}
			if !t.overLimit() {
				list.Items = append(list.Items, record.Value{Items: item})
			}
		}
		values = append(values, list)
	}
	return values, nil
}
