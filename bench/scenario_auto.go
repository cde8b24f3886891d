//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// autoSpan is how long a run of auto takes if it has the best number from the start.
	autoSpan = 15 * time.Second
	// fixedSpan is enough for a fixed number, which has nothing to learn.
	fixedSpan = 2 * time.Second
)

func autoSettings() map[string]string { return map[string]string{"Submitter.number": "auto"} }

// runAuto holds auto against the best fixed number. wrk tries the fixed numbers: in
// runs this short, the start of mdmbatch would lower the mark that auto has to reach.
func runAuto(ctx context.Context, r *rig, s *section) error {
	type trial struct{ auto, fixed []*contender }
	var trials []trial
	for _, capacity := range []int{8, 32, 128} {
		var t trial
		m := thrashing(capacity)
		detail := fmt.Sprint(", capacity ", capacity)
		for _, db := range r.databases {
			l := load{db: db, rows: recordsIn(r.span(autoSpan), capacity), model: m, settings: autoSettings()}
			t.auto = append(t.auto, r.mdmbatch(s, detail, l))
		}
		for _, number := range []int{capacity * 3 / 4, capacity, capacity * 3 / 2} {
			t.fixed = append(t.fixed, r.wrk(s, fmt.Sprint(detail, ", fixed at ", number), number, fixedSpan, m))
		}
		trials = append(trials, t)
	}
	if err := s.measure(ctx); err != nil || !r.peers {
		return err
	}
	for _, t := range trials {
		best := slices.MaxFunc(t.fixed, func(a, b *contender) int { return cmp.Compare(a.rate(), b.rate()) })
		for _, c := range t.auto {
			s.compare(c, best, atLeast(0.9))
		}
	}
	return nil
}
