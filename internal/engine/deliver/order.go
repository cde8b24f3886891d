package deliver

import (
	"crypto/sha256"
	"encoding/binary"

	"mdmbatch/record"
	"mdmbatch/template"
)

// An order keeps records that are equal in Submitter.orderBy to one at a time, in input order.
type order struct {
	fields []template.Source
	lanes  map[orderKey]*lane
	// failed gives, for a key, the first record that did not succeed.
	failed map[orderKey]int64
	// held counts the records that wait in lanes.
	held waitingRoom

	rec record.Record
	buf []byte
}

// An orderKey is a digest of the fields, so that no key keeps a block in memory.
type orderKey [16]byte

// A lane holds the records that wait behind the one that is under way.
type lane struct {
	key     orderKey
	waiting []*item
}

func newOrder(fields []template.Source) *order {
	return &order{fields: fields, lanes: map[orderKey]*lane{}, failed: map[orderKey]int64{}}
}

func (o *order) key(it *item) orderKey {
	it.Decode(&o.rec)
	o.buf = o.buf[:0]
	for _, f := range o.fields {
		text := f.Text(&o.rec)
		o.buf = append(binary.AppendUvarint(o.buf, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(o.buf)
	return orderKey(sum[:16])
}

// noteFailed notes a record that did not succeed in Stage or in an earlier run.
func (o *order) noteFailed(it *item) {
	if key := o.key(it); o.failed[key] == 0 {
		o.failed[key] = it.No
	}
}

// enter takes a new record. It may go now, or it waits, or the earlier record blocker has failed.
func (o *order) enter(it *item) (blocker int64, mayGo bool) {
	key := o.key(it)
	if blocker = o.failed[key]; blocker != 0 {
		return blocker, false
	}
	if it.lane = o.lanes[key]; it.lane != nil {
		it.lane.waiting = append(it.lane.waiting, o.held.enter(it))
		return 0, false
	}
	it.lane = &lane{key: key}
	o.lanes[key] = it.lane
	return 0, true
}

// advance returns the record whose turn it is after one that succeeded, if any.
func (o *order) advance(it *item) (next *item) {
	l := it.lane
	if len(l.waiting) == 0 {
		delete(o.lanes, l.key)
		return nil
	}
	next = l.waiting[0]
	l.waiting[0] = nil // or the slice would keep the record in memory
	l.waiting = l.waiting[1:]
	o.held.leave(next)
	return next
}

// close returns the records that wait behind one that did not succeed.
func (o *order) close(it *item) []*item {
	l := it.lane
	delete(o.lanes, l.key)
	o.failed[l.key] = it.No
	for _, behind := range l.waiting {
		o.held.leave(behind)
	}
	return l.waiting
}
