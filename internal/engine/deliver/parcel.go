package deliver

import (
	"strconv"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/record"
	"mdmbatch/submitter"
)

type (
	// A parcel is the records that go in one request. It is reserved, sent and paced as one, while
	// outcomes, counts, retries and order stay with each record.
	parcel = submitter.Parcel[*stagedRecord]
	// A result is what became of a parcel.
	result = submitter.Result[*stagedRecord]
)

// A packing says how records are put into requests.
type packing struct {
	// size is the most records in a parcel.
	size int
	// newRender is called once by each of the pool's goroutines. An error of its Render is an *unrenderable.
	newRender func() submitter.Render[*stagedRecord]
}

// repeatable reports whether a record that is sent again has the same request and Idempotency-Key as
// before. In a parcel of several it would have other neighbours.
func (p packing) repeatable() bool { return p.size == 1 }

// An unrenderable names the record for which a parcel's request could not be made.
type unrenderable struct {
	record *stagedRecord
	cause  error
}

func (u *unrenderable) Error() string { return u.cause.Error() }
func (u *unrenderable) Unwrap() error { return u.cause }

// oneRecordEach gives every record a request of its own. Its Idempotency-Key is the step's key, the
// record's number and the pass.
func oneRecordEach(requests *plan.Requests, stepKey string) packing {
	newRender := func() submitter.Render[*stagedRecord] {
		var decoded record.Record
		return func(records []*stagedRecord, req *submitter.Request) error {
			rec := records[0]
			req.Key = append(req.Key[:0], stepKey...)
			req.Key = strconv.AppendInt(append(req.Key, '-'), rec.No, 10)
			req.Key = strconv.AppendInt(append(req.Key, '-'), int64(rec.pass), 10)
			rec.Decode(&decoded)
			if err := requests.Render(req, &decoded); err != nil {
				return &unrenderable{record: rec, cause: err}
			}
			return nil
		}
	}
	return packing{size: 1, newRender: newRender}
}
