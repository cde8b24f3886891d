package sqlwriter

import (
	"context"
	"math"
	"strings"

	"mdmbatch/internal/store/block"
	"mdmbatch/usertext"
)

// A batcher writes records inside a transaction.
type batcher interface {
	// try writes all the entries or, with a fault, none. It checks deferred rules too.
	try(ctx context.Context, entries []block.Entry) (*fault, error)
	// reset undoes every try.
	reset(ctx context.Context) error
	close()
}

// The savepoints: one before the block, and one that moves on with each try that succeeds.
const (
	startSQL = "SAVEPOINT mdmbatch_block; SAVEPOINT mdmbatch_try"
	keepSQL  = "RELEASE mdmbatch_try; SAVEPOINT mdmbatch_try"
	undoSQL  = "ROLLBACK TO mdmbatch_try"
	resetSQL = "ROLLBACK TO mdmbatch_block; SAVEPOINT mdmbatch_try"
)

// A fault is an error that the data causes.
type fault struct {
	code, reason string
	// at is the position of the entry that the database was working on, or late.
	at int
}

// late is the position of a fault that is found after all the entries are in.
const late = -1

func noRow(at int, s *sink) *fault {
	if s.table != nil {
		return &fault{"NO_ROW", s.at.Errorf("a conflict clause or a rule of %s dropped the row. To accept that, write it with `sql` and `expectRows: any`", s.table.name).Error(), at}
	}
	return &fault{"NO_ROW", s.at.Errorf("the statement changed no row. To accept that, add `expectRows: any`").Error(), at}
}

// A stride chooses how many records to try at once.
type stride struct {
	// gap is the running mean of the records from one fault to the next, or 0 before the first.
	gap float64
	// clean counts the records since the last fault.
	clean int
}

// size weighs the cost of a try, which is that of about 100 rows, against the rows that a fault wastes.
// It never exceeds the gaps by much, which keeps the time linear however many records are bad.
func (s *stride) size() int {
	switch clean := float64(s.clean); {
	case s.gap == 0:
		return math.MaxInt
	case clean > 4*s.gap:
		return s.clean / 2
	default:
		gap := max(s.gap, clean)
		return max(1, int(min(gap/2, math.Sqrt(200*gap))))
	}
}

func (s *stride) fault() {
	// After a long calm, the faults may well come in a burst.
	gap := float64(min(s.clean+1, 10000))
	if s.gap > 0 {
		gap = (3*s.gap + gap) / 4
	}
	s.gap, s.clean = gap, 0
}

// A sieve writes the records of a block that the database accepts. It rejects a record only for an
// error that the record caused when it was tried alone, after those before it.
type sieve struct {
	batcher
	stride stride
	linked bool
	allow  func() bool

	rejects []Reject
	// suspects failed a late check, which a record further on may satisfy.
	suspects []suspect
}

type suspect struct {
	entry block.Entry
	fault *fault
}

func (s *sieve) run(ctx context.Context, entries []block.Entry) error {
	for rest := entries; len(rest) > 0; {
		done, err := s.advance(ctx, rest[:min(s.stride.size(), len(rest))])
		if err != nil {
			return err
		}
		rest = rest[done:]
	}
	if len(s.suspects) == 0 {
		return nil
	}
	return s.review(ctx, entries)
}

// advance settles the entries up to the first that is at fault, and returns how many that is.
func (s *sieve) advance(ctx context.Context, window []block.Entry) (done int, err error) {
	for n := len(window); len(window) > 0; {
		f, err := s.try(ctx, window[:n])
		switch {
		case err != nil:
			return 0, err
		case f == nil:
			done, s.stride.clean, window = done+n, s.stride.clean+n, window[n:]
			n = (len(window) + 1) / 2
		case n == 1:
			s.stride.fault()
			if f.at == late && s.linked {
				s.suspects = append(s.suspects, suspect{window[0], f})
				return done + 1, nil
			}
			return done + 1, s.reject(window[0], f)
		case f.at == late:
			window, n = window[:n], n/2
		default:
			window, n = window[:f.at+1], max(f.at, 1)
		}
	}
	return done, nil
}

func (s *sieve) reject(e block.Entry, f *fault) error {
	// A reason may quote a whole row, and a marker holds those of a whole block.
	const longest = 1000
	reason := usertext.Clip(f.reason, longest)
	s.rejects = append(s.rejects, Reject{No: e.No, Code: f.code, Reason: strings.ToValidUTF8(reason, "")})
	if s.allow != nil && !s.allow() {
		return ErrSkipLimit
	}
	return nil
}
