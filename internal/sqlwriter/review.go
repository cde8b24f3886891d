package sqlwriter

import (
	"context"
	"slices"

	"mdmbatch/internal/store/block"
)

// review gives the suspects another chance, now that the rest of the block is in: a child may come
// before its parent, and two spouses refer to each other. It rejects those that still fail.
func (s *sieve) review(ctx context.Context, entries []block.Entry) error {
	// The budget keeps the time linear. It counts the records tried, and 10 for each try.
	r := retrial{batcher: s.batcher, left: slices.Clone(s.suspects), budget: 20000 + 40*len(entries)}
	for _, search := range []func(context.Context) error{r.alone, r.together, r.inPairs, r.alone} {
		if err := search(ctx); err != nil {
			return err
		}
	}
	if len(r.left) < len(s.suspects) {
		ordered, err := s.rewrite(ctx, entries, r.left)
		if err != nil {
			return err
		}
		if !ordered {
			// The block holds only out of order. So it is sifted anew, with no second chances.
			s.linked, s.suspects = false, nil
			return s.run(ctx, s.without(entries, nil))
		}
	}
	for _, sus := range r.left {
		if err := s.reject(sus.entry, sus.fault); err != nil {
			return err
		}
	}
	return nil
}

// rewrite writes the accepted records again in their own order, so that the later of two still wins.
func (s *sieve) rewrite(ctx context.Context, entries []block.Entry, guilty []suspect) (ok bool, err error) {
	if err := s.reset(ctx); err != nil {
		return false, err
	}
	f, err := s.try(ctx, s.without(entries, guilty))
	return f == nil, err
}

// without returns the entries that are neither rejected nor among guilty.
func (s *sieve) without(entries []block.Entry, guilty []suspect) []block.Entry {
	out := map[int64]bool{}
	for _, r := range s.rejects {
		out[r.No] = true
	}
	for _, sus := range guilty {
		out[sus.entry.No] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e block.Entry) bool { return out[e.No] })
}

// A retrial looks for suspects that the database accepts after all.
type retrial struct {
	batcher
	left   []suspect
	budget int
}

func (r *retrial) attempt(ctx context.Context, group ...suspect) (*fault, error) {
	entries := make([]block.Entry, len(group))
	for i, sus := range group {
		entries[i] = sus.entry
	}
	r.budget -= 10 + len(group)
	return r.try(ctx, entries)
}

// alone goes backwards, since what a suspect lacks lies further on, and again while that helps.
func (r *retrial) alone(ctx context.Context) error {
	for before := -1; before != len(r.left) && r.budget > 0; {
		before = len(r.left)
		var still []suspect
		for _, sus := range slices.Backward(r.left) {
			f, err := r.attempt(ctx, sus)
			if err != nil {
				return err
			}
			if f != nil {
				still = append(still, sus)
			}
		}
		slices.Reverse(still)
		r.left = still
	}
	return nil
}

// together tries all the suspects at once, and each time leaves out those to whom the fault points:
// PostgreSQL names the key that is missing.
func (r *retrial) together(ctx context.Context) error {
	group, aside := slices.Clone(r.left), []suspect(nil)
	for len(group) > 1 && r.budget > 0 {
		f, err := r.attempt(ctx, group...)
		if err != nil {
			return err
		}
		if f == nil {
			r.left = aside
			return nil
		}
		var rest []suspect
		for i, sus := range group {
			if i == f.at || f.at == late && sus.fault.reason == f.reason {
				aside = append(aside, sus)
			} else {
				rest = append(rest, sus)
			}
		}
		if len(rest) == len(group) {
			return nil
		}
		group = rest
	}
	return nil
}

// inPairs needs no help from the message. It starts with neighbours.
func (r *retrial) inPairs(ctx context.Context) error {
	for distance := 1; distance < len(r.left) && r.budget > 0; distance++ {
		for i := 0; i+distance < len(r.left) && r.budget > 0; i++ {
			f, err := r.attempt(ctx, r.left[i], r.left[i+distance])
			if err != nil {
				return err
			}
			if f == nil {
				r.left = slices.Delete(slices.Delete(r.left, i+distance, i+distance+1), i, i+1)
				i, distance = -1, 1
			}
		}
	}
	return nil
}
