package input

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// maxValues is the most values that a JSON line may give, with a NULL for each key that an object lacks.
const maxValues = 250_000

// JSONL is the Type that reads a JSON object from each line. It learns the schema from a first pass over
// Source.File, so that a key or a kind of value that appears late has its place.
func JSONL(ctx context.Context, src Source) (Reader, error) {
	l, err := openText(ctx, src, "jsonl")
	if err != nil {
		return nil, err
	}
	if src.File == nil {
		return nil, problem.Errorf("the input type jsonl reads its file twice, and %s can be read only once. Save it as a file", l.name)
	}
	src.Data = io.NewSectionReader(src.File, 0, src.File.Size())
	first, err := openText(ctx, src, "jsonl")
	if err != nil {
		return nil, err
	}
	r := &jsonlReader{lines: l}
	if err := r.survey(first); err != nil {
		return nil, err
	}
	r.schema = r.root.field().Fields
	return r, nil
}

type jsonlReader struct {
	lines  *lines
	schema record.Schema
	root   shape
	line   jsonLine
	// room is how many more values the record at hand may have.
	room int
	// spellingRoom is how many more bytes keepSpelling may add to it. Each level of nesting may repeat them.
	spellingRoom int
}

// survey reads the whole file once, to learn the shape of its records. A bad line is left for Read to
// reject, unless the file has no good one.
func (r *jsonlReader) survey(l *lines) error {
	var firstFault error
	keys := 0
	for isFirst := true; ; isFirst = false {
		line, err := l.nextFilled()
		if errors.Is(err, io.EOF) {
			if keys == 0 {
				return firstFault
			}
			return nil
		}
		if err != nil {
			return err
		}
		reject := r.line.parse(line)
		switch {
		case reject == nil:
			keys += r.root.learn(r.line.nodes, 0)
		case isFirst && opensDocument(r.line.text):
			return problem.Errorf("%s is JSON that spreads over its lines. Put one whole object on each line, with no [ ] around them", l.name)
		case isFirst && strings.HasPrefix(strings.TrimSpace(r.line.text), "[") && strings.Contains(r.line.text, "{"):
			firstFault = jsonArrayError(l.name)
		case firstFault == nil:
			firstFault = problem.Errorf("%s holds no JSON record: line %d %v", l.name, l.no, problem.Quote(reject.Reason))
		}
		if keys > MaxColumns {
			return problem.Errorf("%s has more than %d different keys by line %d, which is the limit. Where keys are data, such as ids, use an array of objects", l.name, MaxColumns, l.no)
		}
	}
}

// opensDocument reports whether a line is the start of JSON that goes on below it.
func opensDocument(line string) bool {
	line = strings.TrimSpace(line)
	return line == "{" || strings.HasPrefix(line, "[") && !strings.HasSuffix(line, "]")
}

func (r *jsonlReader) Schema() record.Schema { return r.schema }

func (r *jsonlReader) Close() error { return nil }

func (r *jsonlReader) Read(rec *record.Record) error {
	line, err := r.lines.nextFilled()
	if err != nil {
		return err
	}
	rec.Line = r.lines.no
	rec.Values = slices.Grow(rec.Values[:0], len(r.schema))[:len(r.schema)]
	reject := r.line.parse(line)
	if reject == nil {
		r.room = maxValues
		r.spellingRoom = 4 * record.MaxSize
		reject = r.fillGroup(rec.Values, &r.root, 0)
	}
	switch reject {
	case nil:
		return nil
	case unsurveyed:
		return problem.Errorf("%s changed while it was read, at line %d. Run the task when the file is complete", r.lines.name, r.lines.no)
	}
	for i := range rec.Values {
		rec.Values[i] = record.Value{Null: true}
	}
	reject.Reason = fmt.Sprintf("line %d %s", r.lines.no, reject.Reason)
	reject.Text = r.line.text
	return reject
}

// unsurveyed stands for a value that the first pass did not see.
var unsurveyed = new(record.Reject)

func tooManyValues() *record.Reject {
	return &record.Reject{Code: "RECORD_SIZE", Reason: fmt.Sprintf("has more than %d values, which is the limit. Divide the record", maxValues)}
}

// fillGroup gives values those of the object at node i, each at the place that the shape has for its key.
func (r *jsonlReader) fillGroup(values []record.Value, s *shape, i int) *record.Reject {
	for at := range values {
		values[at] = record.Value{Null: true, Origin: record.Absent}
	}
	nodes := r.line.nodes
	for child := i + 1; child < nodes[i].end; child = nodes[child].end {
		at := s.place(nodes[child].key)
		if at < 0 {
			return unsurveyed
		}
		if values[at].Origin != record.Absent {
			return badJSON("has the key %s twice in one object, where letter case does not count and - is _. Remove or rename one", s.members[at].name)
		}
		if reject := r.fill(&values[at], s.members[at], child); reject != nil {
			return reject
		}
	}
	return nil
}

func (r *jsonlReader) fill(v *record.Value, s *shape, i int) *record.Reject {
	n := &r.line.nodes[i]
	*v = record.Value{Null: n.null}
	switch {
	case n.null:
	case !s.holds(n.kind):
		return unsurveyed
	case s.kind == record.Group:
		r.room -= len(s.members)
		if r.room < 0 {
			return tooManyValues()
		}
		v.Items = make([]record.Value, len(s.members))
		if reject := r.fillGroup(v.Items, s, i); reject != nil {
			return reject
		}
		return r.keepSpelling(v, s, i)
	case s.kind == record.List:
		for child := i + 1; child < n.end; child = r.line.nodes[child].end {
			v.Items = append(v.Items, record.Value{})
			if reject := r.fill(&v.Items[len(v.Items)-1], s.members[0], child); reject != nil {
				return reject
			}
		}
	case s.kind == record.Decimal:
		v.Text = withoutExponent(n.text)
	default:
		v.Text = n.text
		// A number is of the kind Text only if its exponent is too great, and then it stays text.
		if s.kind == record.Text && n.kind != record.Text {
			v.Origin = record.JSON
		}
	}
	return nil
}

// keepSpelling gives a group its own JSON, if its members would spell other keys. Most need none, and
// so are staged only once.
func (r *jsonlReader) keepSpelling(v *record.Value, s *shape, i int) *record.Reject {
	if s.spells(r.line.nodes, i) {
		return nil
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(r.line.nodes[i].text)) // The line is well-formed.
	r.spellingRoom -= compact.Len()
	if r.spellingRoom < 0 {
		return &record.Reject{Code: "RECORD_SIZE", Reason: "is too large for the depth to which it nests. Divide the record, or make it flatter"}
	}
	v.Text = compact.String()
	v.Origin = record.JSON
	return nil
}
