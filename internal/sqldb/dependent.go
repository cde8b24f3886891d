package sqldb

import (
	"context"
	"slices"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/internal/store/block"
)

// retrySuspects gives the suspects another chance, now that the rest of the block is in: a child may come
// before its parent, and two spouses refer to each other. It rejects those that still fail.
func (s *badRowSearch) retrySuspects(ctx context.Context, entries []block.Entry) error {
	// The budget keeps the time linear. It counts the records tried, and 10 for each try.
	r := suspectSearch{batch: s.batch, left: slices.Clone(s.suspects), budget: 20000 + 40*len(entries)}
	for _, search := range []func(context.Context) error{r.alone, r.together, r.inPairs, r.alone} {
		if err := search(ctx); err != nil {
			return err
		}
	}
	if len(r.left) < len(s.suspects) {
		ordered, err := s.rewriteInOrder(ctx, entries, r.left)
		if err != nil {
			return err
		}
		if !ordered {
			// The database accepts these records only in another order, which could change which of two
			// wins. So the search starts again, with no second chances.
			s.rowsDependOnEachOther = false
			s.suspects = nil
			return s.run(ctx, s.without(entries, nil))
		}
	}
	for _, candidate := range r.left {
		if err := s.reject(candidate.entry, candidate.fault); err != nil {
			return err
		}
	}
	return nil
}

// rewriteInOrder writes the accepted records again in their own order, so that the later of two still wins.
func (s *badRowSearch) rewriteInOrder(ctx context.Context, entries []block.Entry, stillBad []suspect) (ok bool, err error) {
	if err := s.batch.Reset(ctx); err != nil {
		return false, err
	}
	fault, err := s.batch.Try(ctx, s.without(entries, stillBad))
	return fault == nil, err
}

// without returns the entries that are neither rejected nor among stillBad.
func (s *badRowSearch) without(entries []block.Entry, stillBad []suspect) []block.Entry {
	out := map[int64]bool{}
	for _, r := range s.rejects {
		out[r.No] = true
	}
	for _, candidate := range stillBad {
		out[candidate.entry.No] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e block.Entry) bool { return out[e.No] })
}

// A suspectSearch looks for suspects that the database accepts after all.
type suspectSearch struct {
	batch dialect.Batch
	// left holds those that it has not accepted so far.
	left   []suspect
	budget int
}

func (r *suspectSearch) attempt(ctx context.Context, group ...suspect) (*dialect.Fault, error) {
	entries := make([]block.Entry, len(group))
	for i, candidate := range group {
		entries[i] = candidate.entry
	}
	r.budget -= 10 + len(group)
	return r.batch.Try(ctx, entries)
}

// alone tries each suspect by itself, in rounds for as long as one of them gets in. It goes backwards,
// since the record that a suspect needs lies further on.
func (r *suspectSearch) alone(ctx context.Context) error {
	for before := -1; before != len(r.left) && r.budget > 0; {
		before = len(r.left)
		var still []suspect
		for _, candidate := range slices.Backward(r.left) {
			fault, err := r.attempt(ctx, candidate)
			if err != nil {
				return err
			}
			if fault != nil {
				still = append(still, candidate)
			}
		}
		slices.Reverse(still)
		r.left = still
	}
	return nil
}

// together tries all the suspects at once, and each time leaves out those to whom the fault points. A
// message that names the missing key points to the suspects that got the same message alone.
func (r *suspectSearch) together(ctx context.Context) error {
	group := slices.Clone(r.left)
	var aside []suspect
	for len(group) > 1 && r.budget > 0 {
		fault, err := r.attempt(ctx, group...)
		if err != nil {
			return err
		}
		if fault == nil {
			r.left = aside
			return nil
		}
		var rest []suspect
		for i, candidate := range group {
			if i == fault.At || fault.At == dialect.Late && candidate.fault.Reason == fault.Reason {
				aside = append(aside, candidate)
			} else {
				rest = append(rest, candidate)
			}
		}
		if len(rest) == len(group) {
			return nil
		}
		group = rest
	}
	return nil
}

// inPairs tries the suspects two at a time, neighbours first. It needs no help from the message.
func (r *suspectSearch) inPairs(ctx context.Context) error {
	for distance := 1; distance < len(r.left) && r.budget > 0; distance++ {
		for i := 0; i+distance < len(r.left) && r.budget > 0; i++ {
			fault, err := r.attempt(ctx, r.left[i], r.left[i+distance])
			if err != nil {
				return err
			}
			if fault == nil {
				r.left = slices.Delete(r.left, i+distance, i+distance+1)
				r.left = slices.Delete(r.left, i, i+1)
				// Those two may be what others needed, so the search starts over.
				i, distance = -1, 1
			}
		}
	}
	return nil
}
