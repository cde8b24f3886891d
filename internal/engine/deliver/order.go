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
	queues map[orderKey]*keyQueue
	// failed gives, for a key, the first record that did not succeed.
	failed map[orderKey]int64
	// held counts the records that wait in the queues.
	held waitingRoom

	decoded record.Record
	buf     []byte
}

// An orderKey is a digest of the fields, so that no key keeps a block in memory.
type orderKey [16]byte

// A keyQueue holds the records of one key that wait behind the one that is under way.
type keyQueue struct {
	key     orderKey
	waiting []*stagedRecord
}

func newOrder(fields []template.Source) *order {
	return &order{fields: fields, queues: map[orderKey]*keyQueue{}, failed: map[orderKey]int64{}}
}

func (o *order) key(rec *stagedRecord) orderKey {
	rec.Decode(&o.decoded)
	o.buf = o.buf[:0]
	for _, f := range o.fields {
		text := f.Text(&o.decoded)
		// The length keeps the fields a, bc apart from ab, c.
		o.buf = binary.AppendUvarint(o.buf, uint64(len(text)))
		o.buf = append(o.buf, text...)
	}
	sum := sha256.Sum256(o.buf)
	return orderKey(sum[:16])
}

// noteFailed notes a record that did not succeed in Stage or in an earlier run.
func (o *order) noteFailed(rec *stagedRecord) {
	if key := o.key(rec); o.failed[key] == 0 {
		o.failed[key] = rec.No
	}
}

// enter takes a new record. If it may not go now, it waits in its queue; but if an earlier record of
// its key has failed, it is not kept, and blocker is the number of that one.
func (o *order) enter(rec *stagedRecord) (blocker int64, mayGo bool) {
	key := o.key(rec)
	blocker = o.failed[key]
	if blocker != 0 {
		return blocker, false
	}
	rec.queue = o.queues[key]
	if rec.queue != nil {
		rec.queue.waiting = append(rec.queue.waiting, o.held.enter(rec))
		return 0, false
	}
	rec.queue = &keyQueue{key: key}
	o.queues[key] = rec.queue
	return 0, true
}

// advance returns the record whose turn it is after one that succeeded, if any.
func (o *order) advance(rec *stagedRecord) (next *stagedRecord) {
	queue := rec.queue
	if len(queue.waiting) == 0 {
		delete(o.queues, queue.key)
		return nil
	}
	next = queue.waiting[0]
	queue.waiting[0] = nil // Otherwise the slice's array would keep the record in memory.
	queue.waiting = queue.waiting[1:]
	o.held.leave(next)
	return next
}

// close returns the records that wait behind one that did not succeed.
func (o *order) close(rec *stagedRecord) []*stagedRecord {
	queue := rec.queue
	delete(o.queues, queue.key)
	o.failed[queue.key] = rec.No
	for _, behind := range queue.waiting {
		o.held.leave(behind)
	}
	return queue.waiting
}
